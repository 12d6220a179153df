// The inner loops of `filter`, which turn text into marks and marks into candidates. See automaton/filter.h.
#pragma once

#include "automaton/filter.h"
#include "host/cpu/features.h"

enum {
    MARK_BLOCK = 128, // positions are taken in whole blocks
    MARK_REACH = 64,  // how far past the last block the text is read, and gram marks are written
    GRAM_DELAY = GRAM_OFFSETS - 1,
    PREFETCH_DISTANCE = 2048
};

static inline uint64_t load_word(const uint8_t *bytes) {
    return text_word(bytes, 8, 0);
}

// Writes the marks of position p at marks[p + GRAM_DELAY]. It also reads the byte before the text.
void mark_grams(const filter *source, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks);

// Lists the positions that are not ruled out, in room for four more than all, and gives the list's end. `marks` holds
// what the grams say about each position, or is NULL. Where the nibbles pass a position, its marks are cleared.
uint32_t *list_places(const nibble_filter *nibbles, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks,
                      uint32_t *places);
