// Stepping through a state table whose first cells are in shared memory.
#pragma once

#include "automaton/states.h"
#include "device/engines.cuh"

struct state_table {
    const uint32_t *cells;
    const uint8_t *classes;
    uint32_t hot_cells;

    // Lanes in dense states start their loads before those in compact states start their tests, so the two overlap.
    template <bool COMPACT>
    DEVICE uint32_t next(uint32_t state, uint32_t byte) const {
        uint32_t byte_class = classes[byte], index = (state & ~STATE_HIT) + byte_class, next = 0;
        bool compact = COMPACT && state & STATE_COMPACT;
        if (index < hot_cells)
            next = shared_words()[index];
        else if (!compact)
            asm volatile("ld.global.nc.u32 %0, [%1];" : "=r"(next) : "l"(cells + index));
        return compact ? state_next(cells, state, byte_class) : next;
    }
};
