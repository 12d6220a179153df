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

// A bit for each of 64 positions that is not ruled out.
typedef struct candidate_mask {
    uint64_t bits;
    uint32_t at;
} candidate_mask;

// Lists the masks that are not empty, in room for one more than all, and gives their number. `marks` holds what the
// grams say about each position, or is NULL. Where the nibbles pass a position, its marks are cleared.
size_t list_masks(const nibble_filter *nibbles, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks,
                  candidate_mask *masks);
