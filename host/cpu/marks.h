// The inner loops of `filter`, which turn text into marks. See automaton/filter.h.
#pragma once

#include "automaton/filter.h"
#include "host/cpu/features.h"

enum {
    MARK_BLOCK = 128, // positions are taken in whole blocks
    MARK_REACH = 64,  // how far past the last block the text is read, and marks are written
    MARK_DELAY = GRAM_OFFSETS - 1,
    PREFETCH_DISTANCE = 2048
};

static inline uint64_t load_word(const uint8_t *bytes) {
    return text_word(bytes, 8, 0);
}

// Writes the marks of position p at marks[p + MARK_DELAY]. It also reads the byte before the text.
void mark_grams(const filter *source, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks);
// Writes the marks of position p at marks[p].
void mark_samples(const filter *source, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks);
// Writes a bit for each position: whether it passes the tests, of which there is at least one.
void test_nibbles(const nibble_filter *nibbles, cpu_level level, const uint8_t *text, size_t size, uint64_t *passed);
