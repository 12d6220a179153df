// `kwscan bench`: every engine on every device, on the user's own keywords and rows.
#pragma once

#include <stdio.h>

#include "tools/bench/measure.h"

typedef struct comparison {
    const kws_dictionary *dictionary;
    const sample *rows;
    int64_t size; // the rows are repeated to at least this many bytes
    bench_job job;
    kws_scanner_options scanner; // `auto`, as the device or the engine, stands for all of them
} comparison;

// Writes a line of TSV for each engine and device as it goes, and fails if two of them disagree.
kws_status compare_engines(const comparison *request, FILE *out, kws_error *error);
