// A set of bytes, laid out so that byte shuffles can test many at once.
#pragma once

#include "automaton/base.h"

// All zeros is empty.
typedef struct shuffle_set {
    uint8_t bits[2][16];
} shuffle_set;

static inline void shuffle_set_add(shuffle_set *self, uint8_t byte) {
    self->bits[byte >> 7][byte & 15] |= (uint8_t)(1U << (byte >> 4 & 7));
}

static inline bool shuffle_set_has(const shuffle_set *self, uint8_t byte) {
    return self->bits[byte >> 7][byte & 15] >> (byte >> 4 & 7) & 1;
}

// With `caseless`, a small letter brings its capital.
static inline void shuffle_set_add_cases(shuffle_set *self, uint8_t byte, bool caseless) {
    shuffle_set_add(self, byte);
    if (caseless && byte >= 'a' && byte <= 'z')
        shuffle_set_add(self, byte ^ 0x20);
}
