// The sieve of the GPU's `filter` engine: small enough for shared memory, it rules out most positions and no match.
//
// Real lists mix lengths, and one short entry would ruin a single q-gram filter. So each entry goes to one of three
// parts, and a part with no entries costs nothing:
//   bytes  a flag for each entry of one byte.
//   grams  shift-and over hashed 3-grams. Entries of one length share a run of bits, one for each of their grams.
//          A short list tests only every second position, with a run for either way that an entry can lie.
//   bloom  a Bloom filter on up to 16 bytes of the long entries, tested at every first, second or fourth position.
#pragma once

#include "automaton/automaton.h"
#include "automaton/text.h"

enum {
    SIEVE_POSITIONS = 32, // that one test judges
    SIEVE_WORDS = 12,     // of text that it reads
    GRAM_EDGE_BITS = 5    // how much of its first byte a gram holds, at a stride of 2
};

typedef struct sieve_shape {
    uint32_t case_bits;                           // set in all text before it is hashed
    uint32_t gram_words, bloom_words, byte_words; // the parts' sizes, in the order that they are stored
    uint32_t gram_stride, gram_factor, gram_shift;
    // The bits of each run that stand for an entry's last gram, and for its first if it starts with or after that.
    uint32_t gram_last_bits, gram_first_bits[2];
    uint32_t bloom_stride;
    uint32_t bloom_factors[4]; // for each word of the window; trailing zero bits drop the bytes past its end
} sieve_shape;

BEGIN_C

// Plans a sieve of at most `budget` bytes, which is 64 KiB or more, for an automaton that has entries.
// The caller frees `*words`.
kws_status sieve_build(const automaton *source, size_t budget, sieve_shape *shape, uint32_t **words, kws_error *error);

END_C

SHARED uint32_t sieve_size(const sieve_shape *shape) {
    return shape->gram_words + shape->bloom_words + shape->byte_words;
}

// The low word of high:low shifted right by `shift` modulo 32.
SHARED uint32_t funnel(uint32_t low, uint32_t high, uint32_t shift) {
#ifdef __CUDA_ARCH__
    return __funnelshift_r(low, high, shift);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> (shift & 31));
#endif
}

SHARED uint32_t high_product(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
    return __umulhi(a, b);
#else
    return (uint32_t)((uint64_t)a * b >> 32);
#endif
}

SHARED uint32_t four_bytes(const uint32_t *text, int at) {
    return at % 4 ? funnel(text[at / 4], text[at / 4 + 1], 8 * (at % 4)) : text[at / 4];
}

SHARED uint32_t gram_index(const sieve_shape *shape, uint32_t bytes, int stride) {
    return (stride == 2 ? bytes & (0xffffff00 | ((1 << GRAM_EDGE_BITS) - 1)) : bytes) * shape->gram_factor >>
           shape->gram_shift;
}

// A window's place in the Bloom filter: a word, and three rotations of it.
typedef struct bloom_place {
    uint32_t index, turns[3];
} bloom_place;

SHARED bloom_place bloom_locate(const sieve_shape *shape, const uint32_t *text, int at, int window_words) {
    uint32_t hash = 0;
    UNROLL
    for (int i = 0; i < window_words; i++)
        hash += four_bytes(text, at + 4 * i) * shape->bloom_factors[i];
    uint32_t mixed = high_product(hash, 0x2c1b3c6dU);
    bloom_place place = {high_product(hash, shape->bloom_words), {mixed, mixed >> 5, mixed >> 10}};
    return place;
}

SHARED uint32_t test_bytes(const uint8_t *flags, const uint32_t *text) {
    uint32_t passed = 0;
    UNROLL
    for (int at = SIEVE_POSITIONS - 1; at >= 0; at--)
        passed = 2 * passed + flags[byte_of(text[at / 4], at % 4)];
    return passed;
}

// Runs are followed from their last gram to their first. A gram answers for the `stride` positions from its own on.
SHARED uint32_t test_grams(const sieve_shape *shape, const uint32_t *grams, const uint32_t *text, int stride) {
    uint32_t passed = 0, alive = UINT32_MAX; // grams further on than these are taken to pass
    UNROLL
    for (int at = SIEVE_POSITIONS + 2 + stride; at >= 0; at -= stride) {
        alive = (2 * alive | shape->gram_last_bits) & grams[gram_index(shape, four_bytes(text, at), stride)];
        UNROLL
        for (int phase = 0; phase < stride; phase++)
            if (at < SIEVE_POSITIONS && alive & shape->gram_first_bits[phase])
                passed |= 1U << (at + phase) % SIEVE_POSITIONS;
    }
    return passed;
}

// One window answers for the `stride` positions up to its own: each has its bit in the rotated words.
SHARED uint32_t test_bloom(const sieve_shape *shape, const uint32_t *bloom, const uint32_t *text, int stride,
                           int window_words) {
    uint32_t passed = 0;
    UNROLL
    for (int at = stride - 1; at < SIEVE_POSITIONS; at += stride) {
        bloom_place place = bloom_locate(shape, text, at, window_words);
        uint32_t word = bloom[place.index];
        uint32_t all = funnel(word, word, place.turns[0]) & funnel(word, word, place.turns[1]) &
                       funnel(word, word, place.turns[2]);
        passed = funnel(passed, all, stride);
    }
    return passed;
}

SHARED uint32_t test_bloom_at_stride(const sieve_shape *shape, const uint32_t *bloom, const uint32_t *text,
                                     int window_words) {
    if (shape->bloom_stride == 4)
        return test_bloom(shape, bloom, text, 4, window_words);
    if (shape->bloom_stride == 2)
        return test_bloom(shape, bloom, text, 2, window_words);
    return test_bloom(shape, bloom, text, 1, window_words);
}

// A bit for each of the first SIEVE_POSITIONS bytes of `text` where an entry may start. It changes `text`.
SHARED uint32_t sieve_test(const sieve_shape *shape, const uint32_t *words, uint32_t text[SIEVE_WORDS]) {
    const uint32_t *bloom = words + shape->gram_words;
    uint32_t passed = shape->byte_words ? test_bytes((const uint8_t *)(bloom + shape->bloom_words), text) : 0;
    UNROLL
    for (int i = 0; i < SIEVE_WORDS; i++)
        text[i] |= shape->case_bits;
    if (shape->gram_stride == 2)
        passed |= test_grams(shape, words, text, 2);
    else if (shape->gram_stride)
        passed |= test_grams(shape, words, text, 1);
    if (shape->bloom_factors[3])
        passed |= test_bloom_at_stride(shape, bloom, text, 4);
    else if (shape->bloom_factors[2])
        passed |= test_bloom_at_stride(shape, bloom, text, 3);
    else if (shape->bloom_words)
        passed |= test_bloom_at_stride(shape, bloom, text, 2);
    return passed;
}
