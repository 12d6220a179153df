// Scanning a batch of host rows on a GPU: up through a stage, through the kernels, and the results back.
#pragma once

#include "automaton/buffer.h"
#include "device/gpu.h"
#include "host/gpu/stage.h"
#include "host/outlet.h"

// One thread's stream and memory. All zeros is one that has not been used.
typedef struct staged_scanner {
    gpu_stage stage;
    gpu_scanner *scanner;
    gpu_buffer rows, results;
    buffer landing; // for results that cannot go straight into the caller's arrays
    int refusals;   // of room for events
    kws_stats stats;
} staged_scanner;

// What every batch of a scanner is scanned with.
typedef struct staged_setup {
    const gpu_matcher *tables;
    const kws_scanner_options *options;
    int64_t keyword_count;
    int64_t most_batch_bytes; // that the card has room for, which bounds the room for events too
} staged_setup;

// The rows are on the GPU already, or have been checked and span less than 2 GiB. JOB_EVENTS sends its events to
// `outlet`, and JOB_COUNT_BY_KEYWORD adds to `counts`, but only if it succeeds.
kws_status staged_scan(staged_scanner *self, const staged_setup *setup, const scan_job *job, const event_outlet *outlet,
                       kws_error *error);
void staged_scanner_free(staged_scanner *self, int device_index);
