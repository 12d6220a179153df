// What the planners and the builder of filter.h's tables share.
#pragma once

#include "automaton/build.h"
#include "automaton/filter.h"

enum {
    MOST_NIBBLE_ENTRIES = 96,
    MOST_UNKNOWN_BITS = 10 // a gram that reaches past an entry is stored for every value of up to this many bits
};

// What is known about the entries, and so guessed about the text, which is taken to be in their language.
typedef struct entry_profile {
    uint32_t counts[LONGEST_PREFIX + 1]; // of distinct entries by length, with the longer ones under the last
    float bytes[256];                    // the chance of each byte
} entry_profile;

// Fills in tests for the entries that are shorter than `limit`, of which there are at most MOST_NIBBLE_ENTRIES.
// Gives the chance that a position passes them.
float plan_nibbles(const automaton *source, const entry_profile *profile, uint32_t limit, nibble_filter *made);

// The cost for each byte of `count` nibble tests, and of a candidate that reaches the lookup table.
static inline float nibble_cost(uint32_t count) {
    return 0.01F * (float)count;
}
#define LOOKUP_COST 10.0F

static inline uint32_t filtered_length(const automaton *source, uint32_t entry) {
    return MIN(automaton_links(source)[entry].length, LONGEST_PREFIX);
}

static inline void count_lengths(const automaton *source, uint32_t counts[LONGEST_PREFIX + 1]) {
    memset(counts, 0, (LONGEST_PREFIX + 1) * sizeof *counts);
    for (uint32_t place = 0; place < source->distinct_count; place++)
        counts[filtered_length(source, sorted_entry(source, place))]++;
}

// What grams and prefixes leave out, so that letters of both cases are alike.
static inline uint64_t case_bits(const automaton *source) {
    return source->caseless ? 0x2020202020202020 : 0;
}

// The bits of a gram that lie outside an entry of this length. Offset 0 is the entry's first gram.
static inline uint64_t unknown_bits(const gram_shape *shape, uint32_t length, uint32_t offset) {
    int known = (int)length + (int)shape->lead - (int)offset;
    uint64_t after = known <= 0 ? UINT64_MAX : known < 8 ? UINT64_MAX << 8 * known : 0;
    return shape->mask & (offset < shape->lead ? after | 0xff : after);
}
