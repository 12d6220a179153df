// Turns accepted hits into a job's results.
#pragma once

#include "automaton/buffer.h"
#include "automaton/job.h"
#include "host/cpu/accept.h"
#include "host/cpu/characters.h"
#include "host/cpu/tally.h"
#include "host/event_list.h"
#include "host/rule_judge.h"

// Where the events of a JOB_EVENTS job go. With no `list`, they go to the job's `room`.
typedef struct event_outlet {
    event_list *list;
    kws_receiver receive; // if set, it is given the list whenever that holds a batch, and the list is emptied
    void *context;
} event_outlet;

// All zeros is ready for sink_open. Its memory is kept from job to job.
typedef struct sink {
    const scan_job *job;
    const automaton *chains;
    event_outlet outlet;
    kws_stats *stats;
    character_cursor characters;
    int64_t total; // the job's events so far

    chain_tally tally;   // of the whole job for JOB_COUNT_BY_KEYWORD, and otherwise of one row
    int64_t tallied_row; // whose events the tally and the judge have, if they have any

    rule_judge judge;
} sink;

// Clears the job's outputs. `chains` has the links that hits of several entries follow.
kws_status sink_open(sink *self, const scan_job *job, const automaton *chains, event_outlet outlet, kws_stats *stats,
                     kws_error *error);
// Takes the next hits, which are ordered as their events are.
kws_status sink_take(sink *self, const row_hit *hits, size_t count, kws_error *error);
// Completes the outputs. It is not called after a failure.
kws_status sink_close(sink *self, kws_error *error);
void sink_free(sink *self);

// Whether more hits in this row would change nothing.
static inline bool sink_has_settled(const sink *self, int64_t row) {
    return self->job->kind == JOB_CONTAINS && !self->job->rule && bit_at(self->job->bits, row);
}

// The first position from `position` on that lies in a row which is still to be scanned, or `size`.
static inline int64_t sink_next_open(const sink *self, row_cursor *cursor, int64_t position, int64_t size) {
    for (; position < size; position = cursor->end) {
        row_cursor_seek(cursor, position);
        if (cursor->start < cursor->end && !sink_has_settled(self, cursor->row))
            return MAX(position, cursor->start);
    }
    return size;
}

// Moves a slice on to the next text that is still to be scanned, or gives false. It gets at most `most` positions.
bool sink_next_slice(const sink *self, row_cursor *cursor, int64_t most, text_slice *slice);
