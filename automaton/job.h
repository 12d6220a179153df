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

// The outputs are in the rows' memory, and mean what they do in kwscan.h. Only those of `kind` are used.
typedef struct scan_job {
    job_kind kind;
    kws_rows rows;
    kws_offsets offsets;

    kws_events room;   // JOB_EVENTS: columns with room for `count` events
    int64_t *total;    // gets the true number of events
    int64_t first_row; // is added to each event's row

    kws_bounded bounded;

    const kws_rule *rule; // JOB_CONTAINS
    uint8_t *bits;

    int64_t *counts;
} scan_job;
