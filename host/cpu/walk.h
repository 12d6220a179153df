// The two engines that walk a state table. Each needs room for a hit at every position of the slice, and one more.
#pragma once

#include "host/cpu/engine.h"
#include "host/cpu/features.h"

// Needs TABLE_DFA.
hit_list ac_scan(const automaton *source, cpu_level level, text_slice slice, hit *room, kws_stats *stats);
enum {
    WARM_UP = 8,      // bytes that `ac` walks before a tile, to guess its first state
    WIDE_ROUND = 8192 // bytes
};

// A part of `ac`, for AVX-512. Walks the WIDE_ROUND bytes at `text + base` from the state after them, which it replaces
// by their first. Puts the hits before position `owned` before `first`, and gives the new first.
hit *ac_wide_round(const automaton *source, const uint8_t *text, int64_t base, int64_t owned, uint32_t *state,
                   hit *first, kws_stats *stats);

// Needs TABLE_TRIE.
hit_list pfac_scan(const automaton *source, text_slice slice, hit *room, kws_stats *stats);
