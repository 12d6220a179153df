// The sample part of a filter. A sample that is in the Bloom filter passes the `stride` positions that end at it.
#include "host/cpu/marks.h"
#include "host/cpu/masks.h"

static void mark_portable(const filter *source, const uint8_t *text, size_t size, uint8_t *marks) {
    const gram_shape shape = source->plan.grams;
    const uint32_t *words = (const uint32_t *)source->words;
    for (size_t at = 0; at < size; at += shape.stride) {
        const uint8_t *sample = text + at + shape.stride - 1;
        uint32_t hash = sample_hash(&shape, load_word(sample), load_word(sample + 8));
        uint64_t passes = (~words[hash >> (32 - shape.bits)] & sample_bits(hash)) == 0;
        memcpy(marks + at, &(uint64_t){~(passes * 0x0101010101010101)}, 8);
    }
}

#ifdef __x86_64__
// Four bytes of eight samples. At a stride of 8, the first four samples are in the even lanes.
TARGET_AVX2 SPECIALIZED __m256i load_lanes(size_t stride, const uint8_t *text) {
    __m256i first = _mm256_loadu_si256((const void *)text);
    return stride == 4 ? first : _mm256_blend_epi32(first, _mm256_loadu_si256((const void *)(text + 28)), 0xaa);
}

TARGET_AVX2 SPECIALIZED void hash_avx2(const gram_shape *shape, size_t stride, size_t parts, const uint8_t *text,
                                       size_t count, uint32_t *places, uint32_t *bits) {
    static const uint32_t factors[] = {GRAM_LOW_FACTOR, GRAM_HIGH_FACTOR, SAMPLE_LOW_FACTOR, SAMPLE_HIGH_FACTOR};
    const uint32_t masks[] = {(uint32_t)shape->mask, (uint32_t)(shape->mask >> 32), (uint32_t)shape->later_mask,
                              (uint32_t)(shape->later_mask >> 32)};
    const uint32_t shift = 32 - shape->bits;
    for (size_t i = 0; i < count; i += 8) {
        lanes32 hash = {};
#pragma GCC unroll 4
        for (size_t part = 0; part < parts; part++)
            hash += ((lanes32)load_lanes(stride, text + i * stride + 4 * part) & masks[part]) * factors[part];
        _mm256_store_si256((void *)(places + i), (__m256i)(hash >> shift));
        _mm256_store_si256((void *)(bits + i), (__m256i)SAMPLE_BITS(hash * SAMPLE_BITS_FACTOR));
    }
}

// The words at eight places. Broadcasts and blends are faster than a gather, on AMD's processors by far.
TARGET_AVX2 SPECIALIZED __m256i eight_words(const uint32_t *words, const uint32_t *places) {
    __m256i pairs[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        pairs[i] = _mm256_blend_epi32(_mm256_set1_epi32((int)words[places[2 * i]]),
                                      _mm256_set1_epi32((int)words[places[2 * i + 1]]), 0xaa);
    return _mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0xcc),
                              _mm256_blend_epi32(pairs[2], pairs[3], 0xcc), 0xf0);
}

TARGET_AVX2 SPECIALIZED void mark_at_stride(const filter *source, size_t stride, const uint8_t *text, size_t size,
                                            uint8_t *marks) {
    enum {
        BATCH = 128
    };
    const gram_shape *shape = &source->plan.grams;
    for (size_t base = 0; base < size; base += BATCH * stride) {
        alignas(32) uint32_t places[BATCH], bits[BATCH];
        size_t count = MIN((size - base) / stride, BATCH);
        if (shape->later_mask)
            hash_avx2(shape, stride, 4, text + base + stride - 1, count, places, bits);
        else
            hash_avx2(shape, stride, 2, text + base + stride - 1, count, places, bits);
        for (size_t i = 0; i < count; i += 8) {
            size_t at = base + i * stride;
            __builtin_prefetch(text + at + PREFETCH_DISTANCE);
            __m256i missing =
                ~eight_words((const uint32_t *)source->words, places + i) & _mm256_load_si256((const void *)(bits + i));
            __m256i found = ~(_mm256_cmpeq_epi32(missing, _mm256_setzero_si256()) & _mm256_set1_epi8(1));
            _mm256_storeu_si256((void *)(marks + at), stride == 4 ? found : _mm256_shuffle_epi32(found, 0xa0));
            if (stride == 8)
                _mm256_storeu_si256((void *)(marks + at + 32), _mm256_shuffle_epi32(found, 0xf5));
        }
    }
}

TARGET_AVX2 static void mark_avx2(const filter *source, const uint8_t *text, size_t size, uint8_t *marks) {
    if (source->plan.grams.stride == 4)
        mark_at_stride(source, 4, text, size, marks);
    else
        mark_at_stride(source, 8, text, size, marks);
}
#endif

void mark_samples(const filter *source, cpu_level level, const uint8_t *text, size_t size, uint8_t *marks) {
    FROM_AVX2(level, mark_portable, mark_avx2)(source, text, size, marks);
}
