// The nibble part of a filter, merged with the grams' marks into a list of candidates.
#include "host/cpu/marks.h"
#include "host/cpu/masks.h"

static uint32_t *list_portable(const nibble_filter *nibbles, const uint8_t *text, size_t size, uint8_t *marks,
                               uint32_t *places) {
    for (size_t at = 0; at < size; at += 64) {
        uint8_t found[64];
        memset(found, nibbles->count ? 0 : ALL_RULED_OUT, sizeof found);
        for (uint32_t t = 0; t < nibbles->count; t++) {
            const nibble_test *test = &nibbles->tests[t];
            for (size_t i = 0; i < 64; i++)
                found[i] |= test->marks[text[at + test->offset + i] >> (t < nibbles->low_count ? 0 : 4) & 15];
        }
        for (size_t i = 0; marks && i < 64; i++)
            found[i] = marks[at + i] &= found[i] == ALL_RULED_OUT ? ALL_RULED_OUT : 0;
        uint64_t passed = ~equal_bytes_portable(found, ALL_RULED_OUT);
        if (passed)
            places = append_set_bits(places, passed, (uint32_t)at);
    }
    return places;
}

#ifdef __x86_64__
SPECIALIZED void prefetch_block(const uint8_t *text) {
    __builtin_prefetch(text + PREFETCH_DISTANCE);
    __builtin_prefetch(text + PREFETCH_DISTANCE + 64);
}

// Appends the positions of a block that are not ruled out. There is at least one.
SPECIALIZED uint32_t *append_block(uint32_t *places, uint64_t first_half, uint64_t second_half, size_t at) {
    places = append_set_bits(places, ~first_half, (uint32_t)at);
    return append_set_bits(places, ~second_half, (uint32_t)at + 64);
}

TARGET_AVX2 SPECIALIZED void test_avx2(const nibble_test *test, bool high, const uint8_t *text, __m256i found[4]) {
    __m256i by_value = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)test->marks));
    for (size_t i = 0; i < 4; i++) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text + test->offset + 32 * i));
        found[i] |= _mm256_shuffle_epi8(by_value, (high ? _mm256_srli_epi16(bytes, 4) : bytes) & _mm256_set1_epi8(15));
    }
}

TARGET_AVX2 SPECIALIZED uint32_t *list_avx2(const nibble_filter *nibbles, const uint8_t *text, size_t size,
                                            uint8_t *marks, uint32_t *places) {
    const __m256i none = _mm256_set1_epi8((char)ALL_RULED_OUT);
    const uint32_t count = nibbles ? nibbles->count : 0, low_count = nibbles ? nibbles->low_count : 0;
    for (size_t at = 0; at < size; at += MARK_BLOCK) {
        __m256i found[4] = {0};
        if (!marks)
            prefetch_block(text + at);
        for (uint32_t i = 0; i < low_count; i++)
            test_avx2(&nibbles->tests[i], false, text + at, found);
        for (uint32_t i = low_count; i < count; i++)
            test_avx2(&nibbles->tests[i], true, text + at, found);
        for (size_t i = 0; marks && i < 4; i++)
            found[i] = _mm256_loadu_si256((const void *)(marks + at + 32 * i)) &
                       (nibbles ? _mm256_cmpeq_epi8(found[i], none) : none);
        if (_mm256_testc_si256(found[0] & found[1] & found[2] & found[3], none))
            continue;
        uint64_t ruled_out[4];
        for (size_t i = 0; i < 4; i++) {
            if (marks && nibbles)
                _mm256_storeu_si256((void *)(marks + at + 32 * i), found[i]);
            ruled_out[i] = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(found[i], none));
        }
        places = append_block(places, ruled_out[0] | ruled_out[1] << 32, ruled_out[2] | ruled_out[3] << 32, at);
    }
    return places;
}

TARGET_AVX2 static uint32_t *list_by_parts_avx2(const nibble_filter *nibbles, const uint8_t *text, size_t size,
                                                uint8_t *marks, uint32_t *places) {
    if (!marks)
        return list_avx2(nibbles, text, size, NULL, places);
    return nibbles->count ? list_avx2(nibbles, text, size, marks, places) : list_avx2(NULL, text, size, marks, places);
}

// With the table in all four lanes, a permutation needs no mask for the bits above the nibble.
TARGET_AVX512 SPECIALIZED void test_avx512(const nibble_test *test, bool high, const uint8_t *text, __m512i found[2]) {
    __m512i by_value = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)test->marks));
    for (size_t i = 0; i < 2; i++) {
        __m512i bytes = _mm512_loadu_si512(text + test->offset + 64 * i);
        found[i] |= _mm512_permutexvar_epi8(high ? _mm512_srli_epi16(bytes, 4) : bytes, by_value);
    }
}

TARGET_AVX512 static uint32_t *list_avx512(const nibble_filter *nibbles, const uint8_t *text, size_t size,
                                           uint8_t *marks, uint32_t *places) {
    const __m512i none = _mm512_set1_epi8((char)ALL_RULED_OUT);
    const uint32_t count = nibbles->count, low_count = nibbles->low_count;
    for (size_t at = 0; at < size; at += MARK_BLOCK) {
        __m512i found[2] = {0};
        if (!marks)
            prefetch_block(text + at);
        for (uint32_t i = 0; i < low_count; i++)
            test_avx512(&nibbles->tests[i], false, text + at, found);
        for (uint32_t i = low_count; i < count; i++)
            test_avx512(&nibbles->tests[i], true, text + at, found);
        for (size_t i = 0; marks && i < 2; i++)
            found[i] = _mm512_maskz_loadu_epi8(_mm512_cmpeq_epi8_mask(found[i], none), marks + at + 64 * i);
        if (!_mm512_cmpneq_epi8_mask(found[0] & found[1], none))
            continue;
        for (size_t i = 0; marks && i < 2; i++)
            _mm512_storeu_si512(marks + at + 64 * i, found[i]);
        places =
            append_block(places, _mm512_cmpeq_epi8_mask(found[0], none), _mm512_cmpeq_epi8_mask(found[1], none), at);
    }
    return places;
}
#endif

uint32_t *list_places(const nibble_filter *nibbles, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks,
                      uint32_t *places) {
#ifdef __x86_64__
    if (level == CPU_AVX512 && nibbles->count)
        return list_avx512(nibbles, text, size, marks, places);
    if (level != CPU_PORTABLE)
        return list_by_parts_avx2(nibbles, text, size, marks, places);
#endif
    (void)level;
    return list_portable(nibbles, text, size, marks, places);
}
