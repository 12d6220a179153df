// Runs an engine over the skeleton of a slice, and brings the hits back to the text's own positions.
#pragma once

#include "automaton/buffer.h"
#include "automaton/matcher.h"
#include "host/cpu/engine.h"

// Scratch memory. All zeros is ready for use.
typedef struct skeleton_scratch {
    buffer bytes;
    buffer origins; // a uint16_t for each byte: where its character starts in the slice
    buffer hits;
} skeleton_scratch;

enum {
    SKELETON_SLICE = 32768 // the most positions in one slice
};

// As engine_scan. The hits last until the next slice.
kws_status scan_skeleton(skeleton_scratch *self, const matcher *tables, cpu_engine *engine, text_slice slice,
                         hit_list *found, kws_error *error);
void skeleton_scratch_free(skeleton_scratch *self);
