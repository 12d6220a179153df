// `contains` where most rows match in their first few bytes, as they do for a whole language's words. An engine would
// find every later hit too, so each row's first positions are looked up one by one, and only the rows that this
// leaves open are scanned.
#pragma once

#include "automaton/buffer.h"
#include "automaton/job.h"
#include "automaton/matcher.h"
#include "automaton/shuffle_set.h"
#include "host/cpu/duel.h"
#include "host/cpu/engine.h"

// One thread's. All zeros is ready for use.
typedef struct head_prober {
    duel by_heads;
    bool most_rows_match; // in the last job
    bool knows_first_bytes;
    shuffle_set starts, keywords; // the bytes that start a keyword, and those that are one
    buffer text, offsets, bits;
} head_prober;

// Whether a job can be done by heads. Then heads_are_due says whether it should, and heads_record how it went.
bool heads_apply(const matcher *tables, const scan_job *job);
bool heads_are_due(const head_prober *self, const scan_job *job);
void heads_record(head_prober *self, const scan_job *job, bool by_heads, double seconds);

// Sets the bits of the rows that match early, and gives a job over a copy of the others.
kws_status probe_heads(head_prober *self, const matcher *tables, cpu_engine *engine, const scan_job *job,
                       scan_job *rest, kws_error *error);
// Once `rest` has run, adds its results to the job's.
void merge_rest(const scan_job *job, const scan_job *rest);
void head_prober_free(head_prober *self);
