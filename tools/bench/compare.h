// `kwscan bench`: every engine on every device, on the user's own keywords and rows.
#pragma once

#include <stdio.h>

#include "tools/bench/sample.h"

typedef struct comparison {
    const kws_dictionary *dictionary;
    double compile_seconds; // what making the dictionary took
    const sample *rows;
    int64_t size;                // the rows are repeated to at least this many bytes
    const char *job;             // find, bounded, count or contains; NULL is find
    kws_scanner_options scanner; // `auto`, as the device or the engine, stands for all of them
} comparison;

// Writes a line of TSV for each engine and device as it goes, and fails if two of them disagree.
kws_status compare_engines(const comparison *request, FILE *out, kws_error *error);
