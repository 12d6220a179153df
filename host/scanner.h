// What the command and the binding need from a scanner, beyond kwscan.h.
#pragma once

#include "host/device_plan.h"
#include "host/outlet.h"

// As kws_scanner_new, for one of several scanners that share a job, and so a plan. The plan outlives them.
kws_status scanner_new_with_plan(const kws_dictionary *dictionary, const kws_scanner_options *options,
                                 device_plan *plan, kws_scanner **scanner, kws_error *error);

// The unit of offsets may change between calls.
kws_offsets scanner_offsets(const kws_scanner *scanner);
void scanner_set_offsets(kws_scanner *scanner, kws_offsets offsets);

// As crew_copying_threads.
int scanner_copying_threads(kws_scanner *scanner, int64_t bytes);

// For a scanner of KWS_DEVICE_CUDA: from now on, rows on the GPU give their results on the host, as host rows do.
void scanner_bring_results_to_host(kws_scanner *scanner);

// Sends every event of host rows to `outlet`, with rows counted from `first_row` and offsets in the given unit.
kws_status scanner_find(kws_scanner *scanner, const kws_rows *rows, int64_t first_row, kws_offsets offsets,
                        const event_outlet *outlet, kws_error *error);

// Runs `job` on one or more chunks of rows, with the threads sharing them all. Each chunk's outputs follow those of the
// one before, and its bits start a new byte. Rows on a GPU must be one chunk.
kws_status scanner_scan_chunks(kws_scanner *scanner, scan_job job, const kws_rows *chunks, int64_t count,
                               const event_outlet *outlet, kws_error *error);

// Adds `part` to `total`.
void add_stats(kws_stats *total, const kws_stats *part);
