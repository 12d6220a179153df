#include "host/cpu/filter.h"

#include "host/cpu/marks.h"

enum {
    CHUNK = 4096 // positions whose marks and candidates are listed at once
};

// Keeps the places whose prefix is in the Bloom filter. The loop waits on loads, so it has no branch to hold them up.
SPECIALIZED hit *test_prefixes(const filter *source, const uint8_t *text, const uint8_t *marks, const uint32_t *places,
                               const uint32_t *end, uint32_t base, hit *next) {
    const uint64_t *bloom = filter_bloom(source);
    const uint32_t bits = source->bloom_bits;
    for (; places < end; places++) {
        size_t at = *places;
        uint64_t bit =
            prefix_bit(source->prefix_masks[marks[at]], load_word(text + at), load_word(text + at + 8), bits);
        next->at = base + (uint32_t)at;
        next += bloom[bit / 64] >> bit % 64 & 1;
    }
    return next;
}

// Appends the candidates among `count` positions of text that has a margin on both sides.
SPECIALIZED hit *filter_chunk(const filter *source, cpu_level level, const uint8_t *text, uint32_t count, uint32_t base,
                              hit *next) {
    _Alignas(64) uint8_t delayed_marks[CHUNK + MARK_REACH];
    uint8_t *marks = source->plan.grams.stride ? delayed_marks + GRAM_DELAY : NULL;
    size_t size = (size_t)round_up(count, MARK_BLOCK);
    if (marks)
        mark_grams(source, level, text, size, delayed_marks);
    uint32_t places[CHUNK + 4], *end = list_places(&source->plan.nibbles, level, text, size, marks, places);
    while (end > places && end[-1] >= count)
        end--;
    if (marks)
        return test_prefixes(source, text, marks, places, end, base, next);
    for (const uint32_t *place = places; place < end; place++)
        (next++)->at = base + *place;
    return next;
}

SPECIALIZED size_t filter_slice(const filter *source, cpu_level level, text_slice slice, hit *candidates) {
    hit *next = candidates;
    for (int64_t from = slice.from, count = 0; from < slice.to; from += count) {
        const uint8_t *text = slice.text + from;
        bool lacks_lead = from == slice.from && source->plan.grams.lead;
        int64_t with_margin = (slice.size - from - MARK_REACH) / MARK_BLOCK * MARK_BLOCK;
        uint8_t padded[1 + 2 * MARK_BLOCK + MARK_REACH];
        count = MIN(slice.to - from, MIN(with_margin, CHUNK));
        if (lacks_lead || count <= 0) { // the grams at an entry's edges pass whatever lies beyond, zeros too
            count = MIN(slice.to - from, (int64_t)2 * MARK_BLOCK);
            memset(padded, 0, sizeof padded);
            text = memcpy(padded + 1, text, MIN((size_t)(slice.size - from), sizeof padded - 1));
        }
        next = filter_chunk(source, level, text, (uint32_t)count, (uint32_t)(from - slice.from), next);
    }
    return (size_t)(next - candidates);
}

static size_t filter_portable(const filter *source, text_slice slice, hit *candidates) {
    return filter_slice(source, CPU_PORTABLE, slice, candidates);
}

TARGET_AVX2 static size_t filter_simd(const filter *source, cpu_level level, text_slice slice, hit *candidates) {
    return filter_slice(source, level, slice, candidates);
}

size_t filter_candidates(const filter *source, cpu_level level, text_slice slice, hit *candidates) {
    if (level == CPU_PORTABLE)
        return filter_portable(source, slice, candidates);
    return filter_simd(source, level, slice, candidates);
}
