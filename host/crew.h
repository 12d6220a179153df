// Scanning host rows in batches, on as many threads as the work repays.
//
// The caller's thread is one of them. The others live only as long as the call, so there are none to lose in a fork.
#pragma once

#include "host/event_queue.h"
#include "host/lane.h"

typedef struct crew_member {
    alignas(64) lane lane;
    bool warm[2];     // has scanned on the CPU, and on the GPU
    buffer histogram; // a helper's own counts by keyword
    pthread_t thread;
    struct crew_run *run;
} crew_member;

typedef struct crew {
    scan_setup setup;
    bool owns_plan;       // and so tells it what work to expect
    crew_member caller;   // the calling thread
    crew_member *helpers; // most_threads - 1 of them, once a call needs any
    int most_threads;     // 0 until a call is large enough to ask
    event_queue queue;
    double events_a_byte; // in the latest batch
    int64_t bytes_seen;   // in batches
} crew;

// With `plan` null, the crew makes its own. A crew must not be moved, and is freed even if this fails.
kws_status crew_init(crew *self, const kws_dictionary *dictionary, const kws_scanner_options *options,
                     device_plan *plan, kws_error *error);
void crew_free(crew *self);

// The jobs, at least one, are of one kind, and the threads share them all. JOB_EVENTS sends its events to `outlet`, in
// order and on the calling thread. The others overwrite their outputs; counts by keyword are one array for all.
kws_status crew_scan(crew *self, const scan_job *jobs, int64_t count, const event_outlet *outlet, kws_error *error);

// How many threads it pays to copy or fill `bytes` with, and no more than run_parts takes.
int crew_copying_threads(crew *self, int64_t bytes);

void crew_add_stats(const crew *self, kws_stats *stats);
