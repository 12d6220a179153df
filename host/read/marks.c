// Marking the bytes that a format's rules look at, 64 at a time.
#include <string.h>

#include "host/read/reader.h"

#ifdef __x86_64__
#include <immintrin.h>

TARGET_AVX2 static void mark_avx2(mark_rule rule, const char *bytes, int64_t words, uint64_t *marks) {
    __m256i first = _mm256_set1_epi8((char)rule.first), second = _mm256_set1_epi8((char)rule.second);
    __m256i third = _mm256_set1_epi8((char)rule.third), third_mask = _mm256_set1_epi8((char)rule.third_mask);
    for (int64_t half = 0; half < 2 * words; half++) {
        __m256i text = _mm256_loadu_si256((const __m256i *)bytes + half);
        __m256i found = _mm256_cmpeq_epi8(text, first) | _mm256_cmpeq_epi8(text, second) |
                        _mm256_cmpeq_epi8(text & third_mask, third);
        int bits = _mm256_movemask_epi8(found);
        memcpy((char *)marks + 4 * half, &bits, 4);
    }
}
#endif

static void mark_portably(mark_rule rule, const char *bytes, int64_t words, uint64_t *marks) {
    for (int64_t word = 0; word < words; word++) {
        uint32_t fours[16];
        memcpy(fours, bytes + 64 * word, sizeof fours);
        uint64_t bits = 0;
        for (int i = 0; i < 16; i++)
            bits |= (uint64_t)mark_four(rule, fours[i]) << 4 * i;
        marks[word] = bits;
    }
}

kws_status mark_text(const record_format *format, [[maybe_unused]] cpu_level level, const char *bytes, int64_t size,
                     buffer *marks, marked_text *text, kws_error *error) {
    int64_t words = mark_words(size);
    TRY(buffer_reserve(marks, (size_t)(words + 1) * sizeof(uint64_t), error));
    uint64_t *bits = marks->data;
    void (*mark)(mark_rule, const char *, int64_t, uint64_t *) = mark_portably;
#ifdef __x86_64__
    if (level >= CPU_AVX2)
        mark = mark_avx2;
#endif
    mark(format_marks(format), bytes, words, bits);
    bits[words - 1] = mark_end(bits[words - 1], size);
    bits[words] = 0; // the last window reaches into it
    *text = (marked_text){(const uint8_t *)bytes, bits, (int32_t)size};
    return KWS_OK;
}
