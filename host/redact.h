// Redaction: each run of overlapping matches gives way to one replacement. Matches that only touch are two runs.
#pragma once

#include "automaton/buffer.h"
#include "host/event_list.h"

#define LABEL_FIELD "{label}"

// Is called as the list of runs grows, and sets how many of the first it is done with. The last may still grow.
typedef struct run_drain {
    kws_status (*take)(void *context, int64_t *taken, kws_error *error);
    void *context;
} run_drain;

// Replaces the contents of `runs` with an event for each run in host rows, in order and in bytes. Its keyword is that
// of the run's longest match, the first of them if several tie. Memory grows with the runs, not with the matches.
// With a `drain`, only those that it has not taken are kept.
kws_status find_runs(kws_scanner *scanner, const kws_rows *rows, const run_drain *drain, event_list *runs,
                     kws_error *error);

// Appends `replacement`, with the label of `keyword_id` for each "{label}" in it.
// With `as_text`, a label's bytes that are not UTF-8 become \xNN, so that an Arrow string stays valid.
kws_status append_replacement(buffer *text, const char *replacement, const kws_dictionary *dictionary,
                              int32_t keyword_id, bool as_text, kws_error *error);
