// The tables of the CPU's `filter` engine. A filter rules out most positions and no match; lookup.h confirms the rest.
//
// Entries are sorted into eight buckets by length, and each position gets a byte of marks: a bit for each bucket that
// is ruled out there. A filter has nibbles, one of the other two parts, or both:
//   nibbles  for a few entries: byte shuffles look up four bits of the text at chosen offsets.
//   grams    for any number: a hash of the text at every first, second or fourth position picks a word that holds the
//            marks of the eight positions before it.
//   samples  for long entries, in one bucket: a gram of up to 16 bytes at every fourth or eighth position is looked up
//            in a Bloom filter, which holds each entry's first four or eight grams.
// A Bloom filter on the entries' prefixes follows grams and samples. A wide stride needs long entries, so the nibbles
// take the few that are too short. Where few bytes of the text start an entry, as with capitalized names or text in
// another script, only those positions are tested.
#pragma once

#include "automaton/automaton.h"
#include "automaton/shuffle_set.h"
#include "automaton/text.h"

enum {
    // Kind 0 has only nibbles. In grams and in samples, each kind has twice the stride of the one before.
    FIRST_GRAM_KIND = 1,
    FIRST_SAMPLE_KIND = 4,
    FILTER_KINDS = TABLE_LAST_FILTER - TABLE_FILTER + 1,
    FILTER_BUCKETS = 8,
    ALL_RULED_OUT = 0xff,
    MOST_NIBBLE_TESTS = 12,
    NIBBLE_OFFSETS = 32,
    GRAM_OFFSETS = 8,
    LONGEST_PREFIX = 16 // longer entries are filtered as if they ended there
};

#define GRAM_LOW_FACTOR 0x9e3779b1U
#define GRAM_HIGH_FACTOR 0x85ebca77U
#define SAMPLE_LOW_FACTOR 0xc2b2ae3dU
#define SAMPLE_HIGH_FACTOR 0x27d4eb2fU
#define SAMPLE_BITS_FACTOR 0x165667b1U
// A sample's three bits in its word. This is a macro so that it takes vectors too.
#define SAMPLE_BITS(mixed) (1U << ((mixed) >> 27) | 1U << ((mixed) >> 22 & 31) | 1U << ((mixed) >> 17 & 31))

typedef struct nibble_test {
    uint8_t marks[16]; // by the value of the four bits
    uint32_t offset;
} nibble_test;

typedef struct nibble_filter {
    uint32_t count, low_count; // the tests of low nibbles come first
    nibble_test tests[MOST_NIBBLE_TESTS];
} nibble_filter;

typedef struct gram_shape {
    uint64_t mask;       // the bits of eight bytes that make a gram
    uint64_t later_mask; // and of the next eight, in a sample
    uint32_t sampled;
    uint32_t stride;                        // 0 with nibbles alone
    uint32_t lead;                          // an entry's first gram starts this many bytes before it: 0 or 1
    uint32_t bits;                          // of an index
    uint8_t bucket_lengths[FILTER_BUCKETS]; // each bucket's shortest entry, ascending; the nibbles take shorter ones
} gram_shape;

// TABLE_FILTER_PLANS holds one of these for each kind. Times are estimates, in nanoseconds on a core with AVX2.
typedef struct filter_plan {
    float cost, least_cost; // for each byte, with the false candidates expected and with none; 0 if there is no plan
    float build_cost;
    gram_shape grams;
    nibble_filter nibbles;
} filter_plan;

// The bits of 16 bytes that make a prefix.
typedef struct prefix_mask {
    uint64_t low, high;
} prefix_mask;

// The table TABLE_FILTER + kind. Its words are the grams' or the samples', and then the prefixes'.
typedef struct filter {
    filter_plan plan;
    shuffle_set first_bytes;       // of the entries that the nibbles don't take
    uint32_t bloom_bits;           // of a bit's index
    prefix_mask prefix_masks[256]; // by marks; empty, so that all passes, where buckets of several lengths remain
    uint64_t words[];
} filter;

static inline uint32_t gram_hash(const gram_shape *shape, uint64_t bytes) {
    bytes &= shape->mask;
    return (uint32_t)bytes * GRAM_LOW_FACTOR + (uint32_t)(bytes >> 32) * GRAM_HIGH_FACTOR;
}

static inline uint32_t gram_place(const gram_shape *shape, uint64_t bytes) {
    return gram_hash(shape, bytes) >> (32 - shape->bits);
}

static inline uint32_t sample_hash(const gram_shape *shape, uint64_t bytes, uint64_t later) {
    later &= shape->later_mask;
    return gram_hash(shape, bytes) + (uint32_t)later * SAMPLE_LOW_FACTOR + (uint32_t)(later >> 32) * SAMPLE_HIGH_FACTOR;
}

static inline uint32_t sample_bits(uint32_t hash) {
    return SAMPLE_BITS(hash * SAMPLE_BITS_FACTOR);
}

// Samples have words of 32 bits.
static inline size_t gram_words(const gram_shape *shape) {
    return (size_t)1 << (shape->bits - shape->sampled);
}

static inline const uint64_t *filter_bloom(const filter *self) {
    return self->words + gram_words(&self->plan.grams);
}

static inline uint64_t prefix_bit(prefix_mask mask, uint64_t low, uint64_t high, uint32_t bits) {
    return ((low & mask.low) * 0x9e3779b97f4a7c15 + (high & mask.high) * 0xc2b2ae3d27d4eb4f) >> (64 - bits);
}
