// One scan, as the CPU and the GPU both take it.
#pragma once

#include "automaton/base.h"

typedef enum job_kind {
    JOB_EVENTS,
    JOB_BOUNDED,
    JOB_CONTAINS,
    JOB_COUNT_BY_ROW,
    JOB_COUNT_BY_KEYWORD
} job_kind;

// What a job needs to know of its events. An engine may always give all of them instead.
typedef enum event_detail {
    DETAIL_ALL,
    DETAIL_LONGEST, // at each start, only the longest event with the lowest id
    DETAIL_COUNTS   // each row's keywords in any order; see event_weight
} event_detail;

// With DETAIL_COUNTS, one event whose start is this stands for as many as its end says.
#define COUNTED_EVENTS (-1)

SHARED int32_t event_weight(const kws_events *events, int64_t index) {
    return events->start[index] == COUNTED_EVENTS ? events->end[index] : 1;
}

// The outputs are in the rows' memory, and mean what they do in kwscan.h. Only those of `kind` are used.
typedef struct scan_job {
    job_kind kind;
    kws_rows rows;
    kws_offsets offsets;

    kws_events room;   // JOB_EVENTS: columns with room for `count` events
    int64_t *total;    // gets the true number of events
    int64_t first_row; // is added to each event's row
    event_detail detail;

    kws_bounded bounded;

    const kws_rule *rule; // JOB_CONTAINS
    uint8_t *bits;

    int64_t *counts;
} scan_job;
