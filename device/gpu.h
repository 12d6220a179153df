// Scanning on a GPU, for rows that are in its memory. Only builds with CUDA have these functions.
// Each works on the calling thread's current device: see gpu_enter in runtime.h.
#pragma once

#include "automaton/regex/regex.h"

// A matcher's tables on one GPU, for one engine, shared by any number of scanners.
typedef struct gpu_matcher gpu_matcher;
// Scratch memory for one stream. It grows to fit the largest job so far.
typedef struct gpu_scanner gpu_scanner;

BEGIN_C

// The tables of `source` that must be built before it is uploaded for `engine`, as bits by table_id.
uint32_t gpu_tables_needed(const automaton *source, kws_engine engine);
// `regex` must outlive it, and the tables of its literals must be built too.
kws_status gpu_matcher_new(const matcher *source, const regex_set *regex, kws_engine engine, gpu_matcher **made,
                           kws_error *error);
void gpu_matcher_free(gpu_matcher *self);

// Takes `stream`, `count_work` and `batch_bytes` from the options.
kws_status gpu_scanner_new(const gpu_matcher *tables, const kws_scanner_options *options, gpu_scanner **made,
                           kws_error *error);
void gpu_scanner_free(gpu_scanner *self);

// Queues a job. The rows' offsets are checked on the card, and gpu_wait reports any fault in them.
// A JOB_EVENTS job writes the events from number `first_event` on, so that a long list can be fetched in parts.
kws_status gpu_scan(gpu_scanner *self, const scan_job *job, int64_t first_event, kws_error *error);

// Waits for the stream, and adds `engine_bytes`, the work counters and `kernel_seconds` since the last wait to `stats`.
kws_status gpu_wait(gpu_scanner *self, kws_stats *stats, kws_error *error);

// As kws_split_lines.
kws_status gpu_split_lines(gpu_scanner *self, const void *bytes, int64_t size, kws_rows *rows, kws_error *error);

END_C
