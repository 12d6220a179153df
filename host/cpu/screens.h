// The two ways in which a CPU finds the factors of regular expressions that are not literal.
#pragma once

#include "automaton/regex/regex.h"
#include "host/cpu/engine.h"
#include "host/cpu/features.h"

enum {
    SCREEN_LANES = 8, // walks that are interleaved, so that each one's loads wait beside the others'
    LANE_BYTES = 520, // not a power of two, which would put the lanes in the same sets of the cache
    SCREEN_BLOCK = SCREEN_LANES * LANE_BYTES,
    SCREEN_SLICE = 8 * SCREEN_BLOCK
};

// Each needs room for a hit at every position of the slice, and gives their number.

// A hit is the last byte of a factor, and its entry names a list of expressions. Text from `floor` on may be read.
size_t walk_screen(const regex_screen *screen, const uint32_t *words, cpu_level level, text_slice slice, int64_t floor,
                   hit *hits);
// A hit may be in a factor, and its entry has a bit for each bucket. It needs a level above CPU_PORTABLE to be quick.
size_t skip_through(const regex_skipper *skipper, cpu_level level, text_slice slice, hit *hits);
