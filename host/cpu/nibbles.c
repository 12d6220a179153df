// The nibble part of a filter.
#include "host/cpu/marks.h"
#include "host/cpu/masks.h"

static void test_portable(const nibble_filter *nibbles, const uint8_t *text, size_t size, uint64_t *passed) {
    for (size_t at = 0; at < size; at += 64) {
        uint8_t found[64] = {};
        for (uint32_t t = 0; t < nibbles->count; t++) {
            const nibble_test *test = &nibbles->tests[t];
            for (size_t i = 0; i < 64; i++)
                found[i] |= test->marks[text[at + test->offset + i] >> (t < nibbles->low_count ? 0 : 4) & 15];
        }
        *passed++ = ~equal_bytes_portable(found, ALL_RULED_OUT);
    }
}

#ifdef __x86_64__
SPECIALIZED void prefetch_block(const uint8_t *text) {
    __builtin_prefetch(text + PREFETCH_DISTANCE);
    __builtin_prefetch(text + PREFETCH_DISTANCE + 64);
}

TARGET_AVX2 SPECIALIZED void shuffle_avx2(const nibble_test *test, bool high, const uint8_t *text, __m256i found[4]) {
    __m256i by_value = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)test->marks));
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text + test->offset + 32 * i));
        found[i] |= _mm256_shuffle_epi8(by_value, (high ? _mm256_srli_epi16(bytes, 4) : bytes) & _mm256_set1_epi8(15));
    }
}

TARGET_AVX2 static void test_avx2(const nibble_filter *nibbles, const uint8_t *text, size_t size, uint64_t *passed) {
    const __m256i none = _mm256_set1_epi8((char)ALL_RULED_OUT), zero = _mm256_setzero_si256();
    const nibble_test *high = nibbles->tests + nibbles->low_count, *end = nibbles->tests + nibbles->count;
    for (size_t at = 0; at < size; at += MARK_BLOCK) {
        __m256i found[4] = {zero, zero, zero, zero};
        prefetch_block(text + at);
        for (const nibble_test *test = nibbles->tests; test < high; test++)
            shuffle_avx2(test, false, text + at, found);
        for (const nibble_test *test = high; test < end; test++)
            shuffle_avx2(test, true, text + at, found);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i += 2)
            *passed++ = ~(equal_vectors_avx2(found[i], none) | equal_vectors_avx2(found[i + 1], none) << 32);
    }
}

// With the table in all four lanes, a permutation needs no mask for the bits above the nibble.
TARGET_AVX512 SPECIALIZED void shuffle_avx512(const nibble_test *test, bool high, const uint8_t *text,
                                              __m512i found[2]) {
    __m512i by_value = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)test->marks));
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        __m512i bytes = _mm512_loadu_si512(text + test->offset + 64 * i);
        found[i] |= _mm512_permutexvar_epi8(high ? _mm512_srli_epi16(bytes, 4) : bytes, by_value);
    }
}

TARGET_AVX512 static void test_avx512(const nibble_filter *nibbles, const uint8_t *text, size_t size,
                                      uint64_t *passed) {
    const __m512i none = _mm512_set1_epi8((char)ALL_RULED_OUT), zero = _mm512_setzero_si512();
    const nibble_test *high = nibbles->tests + nibbles->low_count, *end = nibbles->tests + nibbles->count;
    for (size_t at = 0; at < size; at += MARK_BLOCK) {
        __m512i found[2] = {zero, zero};
        prefetch_block(text + at);
        for (const nibble_test *test = nibbles->tests; test < high; test++)
            shuffle_avx512(test, false, text + at, found);
        for (const nibble_test *test = high; test < end; test++)
            shuffle_avx512(test, true, text + at, found);
        *passed++ = _mm512_cmpneq_epi8_mask(found[0], none);
        *passed++ = _mm512_cmpneq_epi8_mask(found[1], none);
    }
}
#endif

void test_nibbles(const nibble_filter *nibbles, cpu_level level, const uint8_t *text, size_t size, uint64_t *passed) {
    FOR_LEVEL(level, test_portable, test_avx2, test_avx512)(nibbles, text, size, passed);
}
