// Stepping through a state table whose first cells are in shared memory.
#pragma once

#include "automaton/states.h"
#include "device/engines.cuh"

struct state_table {
    const uint32_t *cells;
    const uint8_t *classes;
    uint32_t hot_cells;

    template <bool COMPACT>
    DEVICE uint32_t next(uint32_t state, uint32_t byte_class) const {
        uint32_t index = (state & ~STATE_HIT) + byte_class;
        if (COMPACT && state & STATE_COMPACT)
            return state_next(cells, state, byte_class);
        return index < hot_cells ? shared_words()[index] : __ldg(cells + index);
    }
};
