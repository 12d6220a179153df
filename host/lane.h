// A lane is one thread's means to scan a batch of host rows, on either device.
#pragma once

#include "host/batch.h"
#include "host/cpu/cpu.h"
#include "host/device_plan.h"
#include "host/gpu/staged.h"
#include "host/views.h"

// What the lanes of a scanner share.
typedef struct scan_setup {
    const kws_dictionary *dictionary;
    kws_scanner_options options;
    device_plan *plan;
} scan_setup;

// Set the first two fields and zero the rest. Each device's scanner is made when it is first needed.
typedef struct lane {
    const scan_setup *setup;
    bool is_helper; // runs on a thread other than the caller's
    gathered_views gathered;
    cpu_scanner *cpu;
    staged_scanner gpu;
    int64_t bytes, rows, gpu_bytes;
    int64_t events;        // that went to outlets
    double outlet_seconds; // what those took over them, which says nothing about either device
} lane;

// Scans a checked batch of `job`: on the GPU with `tables`, or on the CPU if they are null or the plan falls back.
// JOB_EVENTS sends its events to `outlet`, and JOB_COUNT_BY_KEYWORD adds to `counts`.
kws_status lane_scan(lane *self, const scan_job *job, batch part, const gpu_matcher *tables, const event_outlet *outlet,
                     kws_error *error);

// Scans rows that are on the GPU already, for results on the host. There is no falling back.
kws_status lane_scan_uploaded(lane *self, const scan_job *job, const event_outlet *outlet, kws_error *error);

// Adds the lane's totals to `stats`.
void lane_add_stats(const lane *self, kws_stats *stats);
void lane_free(lane *self);
