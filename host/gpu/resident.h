// Scanning rows that are already on a GPU, on the caller's stream.
#pragma once

#include "device/gpu.h"
#include "device/runtime.h"

// Set the first two fields and zero the rest. CUDA is not touched until the first scan.
typedef struct resident_scanner {
    const kws_dictionary *dictionary;
    const kws_scanner_options *options;
    gpu_scanner *scanner;
    gpu_buffer events; // those of resident_find, after their total
    kws_stats stats;
} resident_scanner;

// Only queues the job.
kws_status resident_scan(resident_scanner *self, const scan_job *job, kws_error *error);
// As kws_find, kws_split_lines and kws_scanner_wait.
kws_status resident_find(resident_scanner *self, const scan_job *job, kws_events *events, kws_error *error);
kws_status resident_split_lines(resident_scanner *self, const void *bytes, int64_t size, kws_rows *rows,
                                kws_error *error);
kws_status resident_wait(resident_scanner *self, kws_error *error);
void resident_scanner_free(resident_scanner *self);
