// The gram part of a filter. The word that a gram picks is shifted to its place and merged with its neighbours'.
#include "host/cpu/marks.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

SPECIALIZED void mark_words(const filter *source, size_t stride, const uint8_t *text, size_t size, uint8_t *marks) {
    const gram_shape shape = source->plan.grams;
    uint64_t carry = 0;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t here = carry;
        carry = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i += stride) {
            uint64_t word = source->words[gram_place(&shape, load_word(text + at + i))];
            here |= word << 8 * i;
            carry |= word >> 1 >> (63 - 8 * i);
        }
        memcpy(marks + at, &here, 8);
    }
}

static void mark_portable(const filter *source, const uint8_t *text, size_t size, uint8_t *marks) {
    if (source->plan.grams.stride == 1)
        mark_words(source, 1, text, size, marks);
    else if (source->plan.grams.stride == 2)
        mark_words(source, 2, text, size, marks);
    else
        mark_words(source, 4, text, size, marks);
}

#ifdef __x86_64__
// Hashes the grams of each 32 bytes. Those of the positions 4 * i + phase go to places[phase * 8 + i].
TARGET_AVX2 SPECIALIZED void hash_avx2(const gram_shape *shape, size_t stride, bool wide, const uint8_t *text,
                                       size_t size, uint32_t *places) {
    const __m256i low_mask = _mm256_set1_epi32((int)shape->mask),
                  high_mask = _mm256_set1_epi32((int)(shape->mask >> 32));
    const __m256i shift = _mm256_set1_epi32((int)(32 - shape->bits));
    for (size_t at = 0; at < size; at += 32)
#pragma GCC unroll 4
        for (size_t phase = 0; phase < 4; phase += stride) {
            __m256i low = _mm256_loadu_si256((const void *)(text + at + phase)) & low_mask;
            __m256i hash = _mm256_mullo_epi32(low, _mm256_set1_epi32((int)GRAM_LOW_FACTOR));
            if (wide) {
                __m256i high = _mm256_loadu_si256((const void *)(text + at + phase + 4)) & high_mask;
                hash = _mm256_add_epi32(hash, _mm256_mullo_epi32(high, _mm256_set1_epi32((int)GRAM_HIGH_FACTOR)));
            }
            _mm256_storeu_si256((void *)(places + at + 8 * phase), _mm256_srlv_epi32(hash, shift));
        }
}

// The words at four places. Broadcasts and blends are faster than a gather, on AMD's processors by far.
TARGET_AVX2 SPECIALIZED __m256i four_words(const uint64_t *words, const uint64_t pairs[4], size_t half) {
    __m256i each[4];
    for (size_t i = 0; i < 4; i++)
        each[i] = _mm256_set1_epi64x((int64_t)words[(uint32_t)(pairs[i] >> 32 * half)]);
    return _mm256_blend_epi32(_mm256_blend_epi32(each[0], each[1], 0x0c), _mm256_blend_epi32(each[2], each[3], 0xc0),
                              0xf0);
}

// Merges the words of 32 positions into their marks. Gives what spills over, for the next 32, in its first lane.
TARGET_AVX2 SPECIALIZED __m256i merge_avx2(const uint64_t *words, size_t stride, const uint32_t *places, __m256i carry,
                                           uint8_t *marks) {
    __m256i here = _mm256_setzero_si256(), spilt = here;
#pragma GCC unroll 4
    for (size_t phase = 0; phase < 4; phase += stride) {
        uint64_t pairs[4]; // loads are the bottleneck, so each takes two places
        for (size_t i = 0; i < 4; i++)
            pairs[i] = load_word((const uint8_t *)(places + 8 * phase + 2 * i));
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            __m256i found = four_words(words, pairs, half);
            int shift = (int)(8 * (phase + 4 * half));
            here |= shift ? _mm256_slli_epi64(found, shift) : found;
            if (shift)
                spilt |= _mm256_srli_epi64(found, 64 - shift);
            __asm__("" : "+x"(here), "+x"(spilt)); // or the compiler puts off the merging, and runs out of registers
        }
    }
    spilt = _mm256_permute4x64_epi64(spilt, 0x93);
    _mm256_storeu_si256((void *)marks, here | _mm256_blend_epi32(spilt, carry, 0x03));
    return spilt;
}

TARGET_AVX2 SPECIALIZED void mark_vectors(const filter *source, size_t stride, const uint8_t *text, size_t size,
                                          uint8_t *marks) {
    enum {
        BATCH = 512
    };
    const gram_shape *shape = &source->plan.grams;
    __m256i carry = _mm256_setzero_si256();
    for (size_t base = 0; base < size; base += BATCH) {
        alignas(32) uint32_t places[BATCH];
        size_t count = MIN(size - base, BATCH);
        if (shape->mask >> 32)
            hash_avx2(shape, stride, true, text + base, count, places);
        else
            hash_avx2(shape, stride, false, text + base, count, places);
        for (size_t at = 0; at < count; at += 32) {
            __builtin_prefetch(text + base + at + PREFETCH_DISTANCE);
            carry = merge_avx2(source->words, stride, places + at, carry, marks + base + at);
        }
    }
}

TARGET_AVX2 static void mark_avx2(const filter *source, const uint8_t *text, size_t size, uint8_t *marks) {
    if (source->plan.grams.stride == 1)
        mark_vectors(source, 1, text, size, marks);
    else if (source->plan.grams.stride == 2)
        mark_vectors(source, 2, text, size, marks);
    else
        mark_vectors(source, 4, text, size, marks);
}
#endif

void mark_grams(const filter *source, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks) {
    size += 32; // the last positions' later grams
    FROM_AVX2(level, mark_portable, mark_avx2)(source, text - source->plan.grams.lead, size, marks);
}
