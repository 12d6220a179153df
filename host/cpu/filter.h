// `filter`: lists candidates, and confirms them in the lookup table.
#pragma once

#include "automaton/filter.h"
#include "host/cpu/engine.h"
#include "host/cpu/features.h"

// Puts the positions where an entry may start in `candidates`, and gives their number.
// It needs room for every position of the slice, and one more.
size_t filter_candidates(const filter *source, cpu_level level, text_slice slice, hit *candidates);

// Keeps the candidates that are hits, and sets their entries. Needs TABLE_LOOKUP.
// Gives false, and no result, as soon as it has used more than `work` probes and comparisons for each position so far.
bool confirm_candidates(const automaton *source, cpu_level level, text_slice slice, uint32_t work, hit *candidates,
                        size_t *count);
