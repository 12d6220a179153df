// Times the public API on a rig's rows, from the call until the results are in the rows' memory.
#pragma once

#include "tools/bench/rig.h"

// In the order of the choices of `kwscan bench --job`, which has the first four.
typedef enum bench_job {
    BENCH_FIND,
    BENCH_BOUNDED, // at a capacity of 4
    BENCH_COUNT,   // by row
    BENCH_CONTAINS,
    BENCH_HISTOGRAM, // by keyword
    BENCH_JOBS
} bench_job;

enum {
    USUAL_RUNS = 5,
    MOST_RUNS = 1001,
    ENGINE_COUNT = KWS_ENGINE_FILTER + 1
};

extern const char *const job_names[BENCH_JOBS];
extern const char *const engine_names[ENGINE_COUNT];

typedef struct trial {
    const kws_dictionary *dictionary;
    kws_scanner_options scanner; // `count_work` adds one untimed run that counts
    bench_job job;
    int runs;
    double patience; // if not 0, runs stop once they have taken this many seconds
} trial;

typedef struct outcome {
    double seconds; // the median
    int runs;
    int64_t bytes;
    digest results;    // its total is the events or, for `contains`, the rows that have any
    kws_engine engine; // the one that scanned the most
    kws_stats work;    // of one call
} outcome;

kws_status measure(rig *where, const trial *plan, outcome *measured, kws_error *error);

// Times any step as `measure` does, and sets `seconds` and `runs`.
typedef kws_status (*timed_step)(void *context, kws_error *error);
kws_status time_runs(timed_step step, void *context, const trial *plan, outcome *measured, kws_error *error);

// Tables are built on first use, so compiling is over only when a new scanner has scanned a few rows. This does that.
kws_status first_scan(const rig *where, const trial *plan, kws_error *error);

static inline double gb_per_second(const outcome *self) {
    return self->bytes / self->seconds / 1e9;
}
