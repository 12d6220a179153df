// The nibble part of a filter, merged with the grams' marks into masks of candidates.
#include "host/cpu/marks.h"
#include "host/cpu/masks.h"

SPECIALIZED candidate_mask *append_mask(candidate_mask *next, uint64_t ruled_out, size_t at) {
    next->bits = ~ruled_out;
    next->at = (uint32_t)at;
    return next + (ruled_out != UINT64_MAX);
}

static size_t list_portable(const nibble_filter *nibbles, const uint8_t *text, size_t size, uint8_t *marks,
                            candidate_mask *masks) {
    candidate_mask *next = masks;
    for (size_t at = 0; at < size; at += 64) {
        uint8_t found[64];
        memset(found, nibbles->count ? 0 : ALL_RULED_OUT, sizeof found);
        for (const nibble_test *test = nibbles->tests; test < nibbles->tests + nibbles->count; test++)
            for (size_t i = 0; i < 64; i++)
                found[i] |= test->marks[text[at + test->offset + i] >> test->shift & 15];
        for (size_t i = 0; marks && i < 64; i++)
            found[i] = marks[at + i] &= found[i] == ALL_RULED_OUT ? ALL_RULED_OUT : 0;
        next = append_mask(next, equal_bytes_portable(found, ALL_RULED_OUT), at);
    }
    return (size_t)(next - masks);
}

#ifdef __x86_64__
TARGET_AVX2 SPECIALIZED void test_avx2(const nibble_test *test, const uint8_t *text, __m256i found[4]) {
    __m256i by_value = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)test->marks));
    __m256i shift = _mm256_set1_epi32((int)test->shift);
    for (size_t i = 0; i < 4; i++) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text + test->offset + 32 * i));
        found[i] |= _mm256_shuffle_epi8(by_value, _mm256_srlv_epi32(bytes, shift) & _mm256_set1_epi8(15));
    }
}

TARGET_AVX2 SPECIALIZED size_t list_avx2(const nibble_filter *nibbles, uint32_t count, const uint8_t *text, size_t size,
                                         uint8_t *marks, candidate_mask *masks) {
    const __m256i none = _mm256_set1_epi8((char)ALL_RULED_OUT);
    candidate_mask *next = masks;
    for (size_t at = 0; at < size; at += MARK_BLOCK) {
        __m256i found[4] = {0};
        uint64_t ruled_out[4];
        if (!marks) {
            __builtin_prefetch(text + at + PREFETCH_DISTANCE);
            __builtin_prefetch(text + at + PREFETCH_DISTANCE + 64);
        }
        for (uint32_t i = 0; i < count; i++)
            test_avx2(&nibbles->tests[i], text + at, found);
        for (size_t i = 0; i < 4; i++) {
            __m256i all = marks ? _mm256_loadu_si256((const void *)(marks + at + 32 * i)) : found[i];
            if (marks && count) {
                all &= _mm256_cmpeq_epi8(found[i], none);
                _mm256_storeu_si256((void *)(marks + at + 32 * i), all);
            }
            ruled_out[i] = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(all, none));
        }
        next = append_mask(next, ruled_out[0] | ruled_out[1] << 32, at);
        next = append_mask(next, ruled_out[2] | ruled_out[3] << 32, at + 64);
    }
    return (size_t)(next - masks);
}

TARGET_AVX2 static size_t list_by_parts_avx2(const nibble_filter *nibbles, const uint8_t *text, size_t size,
                                             uint8_t *marks, candidate_mask *masks) {
    if (!marks)
        return list_avx2(nibbles, nibbles->count, text, size, NULL, masks);
    if (!nibbles->count)
        return list_avx2(nibbles, 0, text, size, marks, masks);
    return list_avx2(nibbles, nibbles->count, text, size, marks, masks);
}

// With the table in all four lanes, a permutation needs no mask for the bits above the nibble.
TARGET_AVX512 static size_t list_avx512(const nibble_filter *nibbles, const uint8_t *text, size_t size, uint8_t *marks,
                                        candidate_mask *masks) {
    const __m512i none = _mm512_set1_epi8((char)ALL_RULED_OUT);
    const nibble_test *end = nibbles->tests + nibbles->count;
    candidate_mask *next = masks;
    for (size_t at = 0; at < size; at += MARK_BLOCK) {
        __m512i found[2] = {0};
        for (const nibble_test *test = nibbles->tests; test < end; test++) {
            __m512i by_value = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)test->marks));
            for (size_t i = 0; i < 2; i++) {
                __m512i bytes = _mm512_loadu_si512(text + at + test->offset + 64 * i);
                found[i] |=
                    _mm512_permutexvar_epi8(_mm512_srlv_epi32(bytes, _mm512_set1_epi32((int)test->shift)), by_value);
            }
        }
        for (size_t i = 0; i < 2; i++) {
            if (marks) {
                found[i] = _mm512_maskz_loadu_epi8(_mm512_cmpeq_epi8_mask(found[i], none), marks + at + 64 * i);
                _mm512_storeu_si512(marks + at + 64 * i, found[i]);
            } else {
                __builtin_prefetch(text + at + PREFETCH_DISTANCE + 64 * i);
            }
            next = append_mask(next, _mm512_cmpeq_epi8_mask(found[i], none), at + 64 * i);
        }
    }
    return (size_t)(next - masks);
}
#endif

size_t list_masks(const nibble_filter *nibbles, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks,
                  candidate_mask *masks) {
#ifdef __x86_64__
    if (level == CPU_AVX512 && nibbles->count)
        return list_avx512(nibbles, text, size, marks, masks);
    if (level != CPU_PORTABLE)
        return list_by_parts_avx2(nibbles, text, size, marks, masks);
#endif
    (void)level;
    return list_portable(nibbles, text, size, marks, masks);
}
