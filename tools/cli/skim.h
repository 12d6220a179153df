// Finding the lines that match without finding all the others. Where matches are few, splitting a chunk into lines
// costs as much as scanning it, so it is scanned as one row, and only the lines around its matches are looked for.
#pragma once

#include "host/cpu/expressions.h"
#include "host/pipeline/pipeline.h"

// Whether lines scanned as one row give the events that they give one by one.
bool can_skim(const kws_dictionary *dictionary);

// `offsets` must outlive the result.
kws_rows as_one_row(const record_chunk *chunk, int32_t offsets[2]);

typedef struct line_span {
    int32_t start, end; // with the line end
} line_span;

// For one thread. Start it as all zeros.
typedef struct skimmer {
    buffer lines; // a line_span for each line that matches
    int pause;    // how many chunks to leave alone, since one had too many matches
    cpu_expressions *expressions;
    kws_stats stats;
} skimmer;

// Fills `lines` and sets `done`, unless the chunk has so many matches that it is better indexed.
kws_status skim_lines(skimmer *self, const record_chunk *chunk, bool *done, kws_error *error);
// The same for a dictionary that expressions_can_skim. It runs on the CPU, whatever the chunk's scanner does.
kws_status skim_lines_by_expressions(skimmer *self, const kws_dictionary *dictionary, const record_chunk *chunk,
                                     bool *done, kws_error *error);
void skimmer_free(skimmer *self);
