// TABLE_WORDS: a Bloom filter of the entries' first tokens, for lists that match only whole words. A token is a run of
// ASCII word bytes, or any one other byte, and only its first eight bytes count.
#pragma once

#include "automaton/automaton.h"

typedef struct word_filter {
    uint64_t masks[9];       // the bits of a token that count, by its length
    uint32_t bits;           // of a bit's index
    uint8_t lowest, highest; // every token that is not a word is in this range, if `has_others`
    bool has_others;
    uint64_t words[];
} word_filter;

static inline uint64_t token_bit(uint64_t token, uint32_t bits) {
    return token * 0x9e3779b97f4a7c15 >> (64 - bits);
}
