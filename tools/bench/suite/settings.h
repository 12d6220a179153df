// What one run of the suite is asked to do.
#pragma once

#include "tools/bench/suite/peers.h"
#include "tools/bench/suite/workload.h"

// A device, and where its rows are.
typedef enum venue {
    VENUE_CPU,
    VENUE_CUDA,
    VENUE_CUDA_HOST,
    VENUE_COUNT
} venue;

enum {
    JOB_COMPILE = BENCH_JOBS, // the suite's own job
    SUITE_JOBS,
    MOST_RUNNERS = ENGINE_COUNT + 4 // runners are the engines, then the peers
};

typedef struct settings {
    catalog workloads;
    uint32_t venues, jobs, runners; // as bits
    int64_t size;                   // 0 for each venue's own
    int64_t threads, runs, batch_bytes;
    double patience;
    bool count_work;
    const char *out;
} settings;

// Starts CUDA, unless only the CPU is asked for.
kws_status settings_parse(settings *self, int argc, char **argv, kws_error *error);

const char *venue_name(int index);
const char *job_name(int index);
// Null past the last.
const char *runner_name(int index);
// Null for an engine.
const peer *runner_peer(int index);

static inline bool has_bit(uint32_t bits, int index) {
    return index >= 0 && (bits >> index & 1);
}
