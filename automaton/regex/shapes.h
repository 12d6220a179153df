// Sets of characters as flat text shows them: as bytes, and with a guess at how common they are.
#pragma once

#include "automaton/regex/sets.h"

enum {
    FEW_MEMBERS = 10
};

typedef struct byte_set {
    uint64_t bits[4];
} byte_set;

typedef struct char_shape {
    // If its characters are all as long, that is `size`, and `bytes` has each of their bytes. Otherwise `size` is 0,
    // and it has only their first.
    byte_set bytes[4];
    uint32_t size;
    uint32_t member_count; // more than FEW_MEMBERS if they are not listed
    uint32_t members[FEW_MEMBERS];
    float chance; // that a character of some text is in it
} char_shape;

char_shape shape_of(const set_store *sets, uint32_t id);

// Guesses that hold roughly for prose, logs and code. They only affect speed.
float code_chance(uint32_t code);
float code_chance_after(uint32_t code, uint32_t before);
float bytes_chance(const byte_set *bytes);
// The chance that a set follows the one before it, which is null at a factor's start.
float chance_after(const char_shape *shape, const char_shape *before);

// A character's bytes in text, lowest first, and their number.
static inline uint32_t code_bytes(uint32_t code, uint32_t *bytes) {
    *bytes = code - UTF8_INVALID;
    return code < UTF8_INVALID ? utf8_pack(code, bytes) : 1;
}

static inline bool holds_byte(const byte_set *self, uint32_t byte) {
    return self->bits[byte / 64] >> byte % 64 & 1;
}

static inline void add_byte(byte_set *self, uint32_t byte) {
    self->bits[byte / 64] |= (uint64_t)1 << byte % 64;
}
