// One thread of the pipeline.
#pragma once

#include "host/cpu/features.h"
#include "host/pipeline/order.h"

enum {
    CPU_CHUNK = 256 << 10 // stays in a core's own cache
};

typedef struct worker {
    pipeline *pipeline;
    struct worker *next;
    int number; // from 0, the caller's
    pthread_t thread;
    kws_scanner *scanner;
    void *scratch;
    cpu_level level;
    input_batch batch;
    record_index index;
    int64_t chunk_bytes, gpu_bytes;
    double read_seconds;

    // Of the chunk in hand.
    open_source *source;
    slot *slot;
    bool has_turn;
    int64_t written;
} worker;

// Takes the chunk in hand through its steps. It is called without the lock.
kws_status scan_chunk(worker *self, kws_error *error);
