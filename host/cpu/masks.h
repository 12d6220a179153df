// Tests of 64 values at once, giving a bit for each. `level` must be a constant, in a function of that level.
#pragma once

#include <string.h>

#include "automaton/shuffle_set.h"
#include "host/cpu/features.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef uint32_t lanes32 __attribute__((vector_size(32)));

TARGET_AVX2 static inline uint64_t equal_vectors_avx2(__m256i left, __m256i right) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(left, right));
}

TARGET_AVX2 static inline uint64_t equal_bytes_avx2(const uint8_t *bytes, uint8_t value) {
    __m256i wanted = _mm256_set1_epi8((char)value);
    return equal_vectors_avx2(_mm256_loadu_si256((const void *)bytes), wanted) |
           equal_vectors_avx2(_mm256_loadu_si256((const void *)(bytes + 32)), wanted) << 32;
}

TARGET_AVX2 static inline uint64_t bytes_between_avx2(const uint8_t *bytes, uint8_t low, uint8_t high) {
    uint64_t mask = 0;
    for (size_t i = 0; i < 64; i += 32) {
        __m256i above = _mm256_sub_epi8(_mm256_loadu_si256((const void *)(bytes + i)), _mm256_set1_epi8((char)low));
        mask |= equal_vectors_avx2(_mm256_min_epu8(above, _mm256_set1_epi8((char)(high - low))), above) << i;
    }
    return mask;
}

// A shuffle gives 0 for a byte with its top bit set, so each half of the set answers only for its own bytes.
TARGET_AVX2 static inline uint64_t bytes_in_set_avx2(const uint8_t *bytes, const shuffle_set *set) {
    const __m256i low = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set->bits[0]));
    const __m256i high = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set->bits[1]));
    const __m256i each_bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
    uint64_t mask = 0;
    for (size_t i = 0; i < 64; i += 32) {
        __m256i some = _mm256_loadu_si256((const void *)(bytes + i));
        __m256i bits = _mm256_shuffle_epi8(low, some) | _mm256_shuffle_epi8(high, some ^ _mm256_set1_epi8(-128));
        __m256i bit = _mm256_shuffle_epi8(each_bit, _mm256_srli_epi16(some, 4) & _mm256_set1_epi8(7));
        mask |= equal_vectors_avx2(bits & bit, bit) << i;
    }
    return mask;
}

TARGET_AVX2 static inline uint64_t top_bits_avx2(const uint32_t *values) {
    uint64_t mask = 0;
    for (size_t i = 0; i < 64; i += 8)
        mask |= (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_loadu_si256((const void *)(values + i)))) << i;
    return mask;
}

TARGET_AVX2 static inline uint64_t zero_words_avx2(const uint64_t *words) {
    uint64_t mask = 0;
    for (size_t i = 0; i < 64; i += 4) {
        __m256i zeros = _mm256_cmpeq_epi64(_mm256_loadu_si256((const void *)(words + i)), _mm256_setzero_si256());
        mask |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(zeros)) << i;
    }
    return mask;
}

TARGET_AVX512 static inline uint64_t equal_bytes_avx512(const uint8_t *bytes, uint8_t value) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8((char)value));
}
#endif

// 64 bytes that are each 0 or 1, as bits. A product gathers eight of them in its top byte.
static inline uint64_t gather_bits(const uint8_t *bits) {
    uint64_t mask = 0;
    for (size_t i = 0; i < 64; i += 8) {
        uint64_t word;
        memcpy(&word, bits + i, 8);
        mask |= word * 0x0102040810204080 >> 56 << i;
    }
    return mask;
}

static inline uint64_t equal_bytes_portable(const uint8_t *bytes, uint8_t value) {
    uint8_t bits[64];
    for (size_t i = 0; i < 64; i++)
        bits[i] = bytes[i] == value;
    return gather_bits(bits);
}

// Which of 64 bytes equal `value`, lowest bit first.
SPECIALIZED uint64_t equal_bytes([[maybe_unused]] cpu_level level, const uint8_t *bytes, uint8_t value) {
#ifdef __x86_64__
    if (level == CPU_AVX512)
        return equal_bytes_avx512(bytes, value);
    if (level == CPU_AVX2)
        return equal_bytes_avx2(bytes, value);
#endif
    return equal_bytes_portable(bytes, value);
}

// Which of 64 bytes are from `low` to `high`, lowest bit first.
SPECIALIZED uint64_t bytes_between([[maybe_unused]] cpu_level level, const uint8_t *bytes, uint8_t low, uint8_t high) {
#ifdef __x86_64__
    if (level != CPU_PORTABLE)
        return bytes_between_avx2(bytes, low, high);
#endif
    uint8_t bits[64];
    for (size_t i = 0; i < 64; i++)
        bits[i] = (uint8_t)(bytes[i] - low) <= (uint8_t)(high - low);
    return gather_bits(bits);
}

SPECIALIZED uint64_t bytes_in_set([[maybe_unused]] cpu_level level, const uint8_t *bytes, const shuffle_set *set) {
#ifdef __x86_64__
    if (level != CPU_PORTABLE)
        return bytes_in_set_avx2(bytes, set);
#endif
    uint8_t bits[64];
    for (size_t i = 0; i < 64; i++)
        bits[i] = shuffle_set_has(set, bytes[i]);
    return gather_bits(bits);
}

// Those for which is_ascii_word holds.
SPECIALIZED uint64_t word_bytes(cpu_level level, const uint8_t *bytes) {
    return bytes_between(level, bytes, 'a', 'z') | bytes_between(level, bytes, 'A', 'Z') |
           bytes_between(level, bytes, '0', '9') | equal_bytes(level, bytes, '_');
}

// The 64 bytes at `at`, in a copy with zeros if the text ends sooner.
static inline const uint8_t *whole_block(const uint8_t *text, int64_t size, int64_t at, uint8_t copy[64]) {
    if (at + 64 <= size)
        return text + at;
    memset(copy, 0, 64);
    return at < size ? memcpy(copy, text + at, (size_t)(size - at)) : copy;
}

// The top bit of each of 64 values, lowest bit first.
SPECIALIZED uint64_t top_bits([[maybe_unused]] cpu_level level, const uint32_t *values) {
#ifdef __x86_64__
    if (level != CPU_PORTABLE)
        return top_bits_avx2(values);
#endif
    uint8_t bits[64];
    for (size_t i = 0; i < 64; i++)
        bits[i] = (uint8_t)(values[i] >> 31);
    return gather_bits(bits);
}

// Which of 64 words are not zero, lowest bit first.
SPECIALIZED uint64_t nonzero_words([[maybe_unused]] cpu_level level, const uint64_t *words) {
#ifdef __x86_64__
    if (level != CPU_PORTABLE)
        return ~zero_words_avx2(words);
#endif
    uint64_t mask = 0;
    for (size_t i = 0; i < 64; i++)
        mask |= (uint64_t)(words[i] != 0) << i;
    return mask;
}

// Appends `base` plus the place of each set bit, and gives the new end. It may write up to four values past that:
// a loop that runs once for most masks costs less than one that stops at the right bit.
SPECIALIZED uint32_t *append_set_bits(uint32_t *list, uint64_t mask, uint32_t base) {
    volatile uint32_t *next = list; // or GCC would pack the values into a vector, which is slower
    uint32_t *end = list + __builtin_popcountll(mask);
    do {
        for (int i = 0; i < 4; i++) {
            next[i] = base + (uint32_t)__builtin_ctzll(mask | (uint64_t)1 << 63);
            mask &= mask - 1;
        }
        next += 4;
    } while (mask);
    return end;
}
