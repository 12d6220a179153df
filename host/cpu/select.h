// The driver for dictionaries that are not plain: it confirms the engine's hits, drops what allowed phrases cover,
// picks the leftmost matches if asked to, and gives the sink events, or chains that are all events.
#pragma once

#include "host/cpu/bystanders.h"
#include "host/cpu/duel.h"
#include "host/cpu/expressions.h"
#include "host/cpu/sink.h"
#include "host/cpu/skeletons.h"
#include "host/cpu/windows.h"

// Scratch memory. All zeros is ready for use.
typedef struct select_scratch {
    bystanders bystanders;
    skeleton_scratch skeleton;
    buffer marks, saved, merged, words, events;
    uint8_t *verdicts; // see sure_chains.h; null where they do not apply
    duel by_words;
    window_screen screen;
} select_scratch;

// Scans the rows of an open sink's job, of which there is at least one. `expressions` may be null.
kws_status select_events(select_scratch *scratch, const matcher *tables, cpu_engine *engine,
                         cpu_expressions *expressions, sink *results, kws_error *error);
void select_scratch_free(select_scratch *scratch);
