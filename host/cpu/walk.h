// The two engines that walk a state table. Each needs room for a hit at every position of the slice, and one more.
#pragma once

#include "host/cpu/engine.h"
#include "host/cpu/features.h"

// Needs TABLE_DFA.
hit_list ac_scan(const automaton *source, cpu_level level, text_slice slice, hit *room, kws_stats *stats);
// Needs TABLE_TRIE.
hit_list pfac_scan(const automaton *source, text_slice slice, hit *room, kws_stats *stats);
