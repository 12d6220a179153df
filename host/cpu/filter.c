#include "host/cpu/filter.h"

#include "host/cpu/marks.h"
#include "host/cpu/masks.h"

enum {
    PROBES_A_PLACE = 10, // of a vector loop, that take as long as one position tested alone
    SPARSE_GRAMS = 4,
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

// Lists the set bits among the first `count`. Empty words are passed over without a branch for each.
SPECIALIZED uint32_t *list_bits(cpu_level level, uint64_t bits[CHUNK / 64], uint32_t count, uint32_t *places) {
    if (count < CHUNK) {
        bits[count / 64] &= ((uint64_t)1 << count % 64) - 1;
        memset(bits + count / 64 + 1, 0, (CHUNK / 64 - 1 - count / 64) * sizeof *bits);
    }
    for (uint64_t words = nonzero_words(level, bits); words; words &= words - 1) {
        uint32_t word = (uint32_t)__builtin_ctzll(words);
        places = append_set_bits(places, bits[word], 64 * word);
    }
    return places;
}

// Writes the marks of a chunk by its few positions that hold a first byte, or gives false if they are too many.
SPECIALIZED bool mark_sparsely(const filter *source, cpu_level level, const uint8_t *text, uint32_t count,
                               uint32_t *places, uint8_t *marks) {
    const gram_shape shape = source->plan.grams;
    uint64_t starts[CHUNK / 64];
    uint32_t size = (uint32_t)round_up(count, MARK_BLOCK), found = 0;
    for (uint32_t at = 0; at < size; at += 64) {
        __builtin_prefetch(text + at + PREFETCH_DISTANCE);
        starts[at / 64] = bytes_in_set(level, text + at, &source->first_bytes);
        found += (uint32_t)__builtin_popcountll(starts[at / 64]);
    }
    if (found * PROBES_A_PLACE * shape.stride > size)
        return false;
    memset(marks, ALL_RULED_OUT, size);
    for (const uint32_t *place = places, *end = list_bits(level, starts, count, places); place < end; place++) {
        uint64_t ruled_out = shape.sampled ? ALL_RULED_OUT ^ 1 : 0;
        for (uint32_t offset = 0; offset < SPARSE_GRAMS && !shape.sampled; offset++)
            ruled_out |= source->words[gram_place(&shape, load_word(text + *place + offset - shape.lead))] >>
                         8 * (GRAM_OFFSETS - 1 - offset);
        marks[*place] = (uint8_t)ruled_out;
    }
    return true;
}

// Appends the candidates among `count` positions of text that has a margin on both sides.
SPECIALIZED hit *filter_chunk(const filter *source, cpu_level level, const uint8_t *text, uint32_t count, uint32_t base,
                              int *sparse_tries, hit *next) {
    const filter_plan *plan = &source->plan;
    size_t size = (size_t)round_up(count, MARK_BLOCK);
    uint64_t passed[CHUNK / 64];
    uint32_t places[CHUNK + 4], *end = places;
    alignas(64) uint8_t room[CHUNK + MARK_REACH];
    uint8_t *marks = plan->grams.sampled ? room : room + MARK_DELAY;
    bool is_sparse =
        plan->grams.stride && *sparse_tries > 0 && mark_sparsely(source, level, text, count, places, marks);
    *sparse_tries = is_sparse ? 2 : *sparse_tries - 1;
    if (plan->grams.stride && !is_sparse)
        (plan->grams.sampled ? mark_samples : mark_grams)(source, level, text, size, room);
    if (plan->nibbles.count) {
        test_nibbles(&plan->nibbles, level, text, size, passed);
        end = list_bits(level, passed, count, places);
    }
    if (!plan->grams.stride) {
        for (const uint32_t *place = places; place < end; place++)
            (next++)->at = base + *place;
        return next;
    }
    for (const uint32_t *place = places; place < end; place++)
        marks[*place] = 0;
    for (size_t at = 0; at < size; at += 64)
        passed[at / 64] = ~equal_bytes(level, marks + at, ALL_RULED_OUT);
    return test_prefixes(source, text, marks, places, list_bits(level, passed, count, places), base, next);
}

SPECIALIZED size_t filter_slice(const filter *source, cpu_level level, text_slice slice, hit *candidates) {
    hit *next = candidates;
    int sparse_tries = 1; // a slice gives up at its first dense chunk, or at the second after a sparse one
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
        next = filter_chunk(source, level, text, (uint32_t)count, (uint32_t)(from - slice.from), &sparse_tries, next);
    }
    return (size_t)(next - candidates);
}

static size_t filter_portable(const filter *source, text_slice slice, hit *candidates) {
    return filter_slice(source, CPU_PORTABLE, slice, candidates);
}

TARGET_AVX2 static size_t filter_avx2(const filter *source, text_slice slice, hit *candidates) {
    return filter_slice(source, CPU_AVX2, slice, candidates);
}

TARGET_AVX512 static size_t filter_avx512(const filter *source, text_slice slice, hit *candidates) {
    return filter_slice(source, CPU_AVX512, slice, candidates);
}

size_t filter_candidates(const filter *source, cpu_level level, text_slice slice, hit *candidates) {
    return FOR_LEVEL(level, filter_portable, filter_avx2, filter_avx512)(source, slice, candidates);
}
