// Confirms candidates as lookup_longest does, but many at a time: each round takes every search one edge further.
// So the cache misses of different searches overlap, and no branch depends on how deep one goes.
#include "automaton/lookup.h"
#include "host/cpu/filter.h"
#include "host/cpu/masks.h"

enum {
    BATCH = 256,
    WIDEST_BATCH = 1 << 19, // in positions
    FEW = 3,                // candidates that are faster alone
    SPARE_WORK = 32768      // lets a slice start with a few of the longest entries
};

// A search is one word, since loads and stores are what it costs. From the top it holds the node that it has reached,
// its position from the batch's first, its candidate in the batch, and the length of the node's edges.
enum {
    NODE_SHIFT = 32,
    POSITION_SHIFT = 12,
    CANDIDATE_SHIFT = 4,
    STEP_MASK = 15
};
static_assert(WIDEST_BATCH + KWS_MAX_KEYWORD_BYTES + 8 < 1 << (NODE_SHIFT - POSITION_SHIFT), "a position must fit");

// Each candidate has two results, as entry + 1 or 0: its longest entry so far, and a longer one to compare.
enum {
    TO_COMPARE = BATCH,
    NOWHERE = 2 * BATCH
};

typedef struct batch {
    const automaton *source;
    const uint8_t *text; // from the first candidate on
    int64_t size;
    uint32_t work;
    size_t count; // of searches
    uint64_t searches[BATCH];
    uint64_t edges[BATCH];  // the bytes that each search looks for next
    uint32_t places[BATCH]; // and where
    uint32_t results[NOWHERE + 1];
} batch;

SPECIALIZED void aim_searches(batch *self, bool caseless) {
    const lookup_slot *slots = self->source->tables[TABLE_LOOKUP].data;
    const uint32_t slot_count = self->source->lookup.slots;
    const uint8_t *text = self->text;
    const int64_t size = self->size;
    const size_t count = self->count;
    for (size_t i = 0; i < count; i++) {
        uint32_t at = (uint32_t)self->searches[i] >> POSITION_SHIFT;
        if (RARELY((int64_t)at + 8 > size) && at + (self->searches[i] & STEP_MASK) > (uint64_t)size)
            self->searches[i] |= UINT64_MAX << NODE_SHIFT; // no slot has this parent
        self->edges[i] = text_word(text, size, at);
    }
    for (size_t i = 0; i < count; i++) { // a loop of its own, so that it is vectorized
        uint64_t search = self->searches[i], word = caseless ? lower_ascii(self->edges[i]) : self->edges[i];
        uint64_t unused_bits = 64 - 8 * (search & STEP_MASK);
        self->edges[i] = word << unused_bits >> unused_bits;
        self->places[i] = lookup_home(self->edges[i], (uint32_t)(search >> NODE_SHIFT), slot_count);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(slots + self->places[i]);
}

// A store that depends on a condition goes to NOWHERE if that is false. As a branch, it would be mispredicted.
static inline uint32_t column_if(bool condition, uint32_t column) {
    return NOWHERE + ((column - NOWHERE) & opaque(-(uint32_t)condition));
}

// All ones if the slot is the edge's, and otherwise 0.
static inline uint32_t holds_edge(const lookup_slot *slot, uint64_t bytes, uint64_t search) {
    return -(uint32_t)(((slot->bytes ^ bytes) | (slot->parent ^ search >> NODE_SHIFT)) == 0);
}

SPECIALIZED void follow_edges(batch *self) {
    const lookup_slot *slots = self->source->tables[TABLE_LOOKUP].data;
    const uint32_t slot_count = self->source->lookup.slots;
    size_t kept = 0;
    for (size_t i = 0, count = self->count; i < count; i++) {
        uint64_t search = self->searches[i];
        uint32_t place = self->places[i], found = holds_edge(slots + place, self->edges[i], search);
        while (__builtin_expect(~found & slots[place].value & LOOKUP_PASSED, 0)) {
            place = place + 1 == slot_count ? 0 : place + 1;
            found = holds_edge(slots + place, self->edges[i], search);
        }
        uint32_t value = slots[place].value & found, step = value >> LOOKUP_STEP_SHIFT,
                 result = value & LOOKUP_ENTRY_MASK;
        uint32_t column = (uint8_t)(search >> CANDIDATE_SHIFT) + (step + 1) / (LOOKUP_COMPARE + 1) * TO_COMPARE;
        self->results[column_if(result != 0, column)] = result;
        uint32_t moved = ((uint32_t)search & ~STEP_MASK) + ((search & STEP_MASK) << POSITION_SHIFT) + step;
        self->searches[kept] = (uint64_t)(LOOKUP_NODE + place) << NODE_SHIFT | moved;
        kept += opaque(step - 1 < 8);
    }
    self->count = kept;
}

#ifdef __x86_64__
// The same, for eight searches at once.
TARGET_AVX512 static void follow_edges_avx512(batch *self) {
    typedef uint64_t lanes __attribute__((vector_size(64)));
    const lookup_slot *slots = self->source->tables[TABLE_LOOKUP].data;
    const __m512i zero = _mm512_setzero_si512();
    size_t kept = 0;
    for (size_t i = 0, count = self->count; i < count; i += 8) {
        lanes search = (lanes)_mm512_loadu_si512(self->searches + i), edge = (lanes)_mm512_loadu_si512(self->edges + i);
        lanes place = (lanes)_mm512_cvtepu32_epi64(_mm256_loadu_si256((const void *)(self->places + i))), value = {};
        for (__mmask8 seeking = (__mmask8)_bzhi_u32(0xff, (uint32_t)MIN(count - i, 8));;) {
            lanes bytes = (lanes)_mm512_mask_i64gather_epi64(zero, seeking, (__m512i)(2 * place), &slots->bytes, 8);
            lanes rest = (lanes)_mm512_mask_i64gather_epi64(zero, seeking, (__m512i)(2 * place), &slots->parent, 8);
            __m512i differing = (__m512i)((bytes ^ edge) | (rest ^ search >> NODE_SHIFT) << 32);
            __mmask8 found = _mm512_mask_cmpeq_epi64_mask(seeking, differing, zero);
            value = (lanes)_mm512_mask_mov_epi64((__m512i)value, found, (__m512i)(rest >> 32));
            seeking = _mm512_mask_cmpneq_epi64_mask(seeking & ~found, (__m512i)(rest >> 32 & LOOKUP_PASSED), zero);
            if (!seeking)
                break;
            lanes next = (place + 1) & (lanes)(place + 1 != self->source->lookup.slots);
            place = (lanes)_mm512_mask_mov_epi64((__m512i)place, seeking, (__m512i)next);
        }
        lanes step = value >> LOOKUP_STEP_SHIFT, result = value & LOOKUP_ENTRY_MASK;
        lanes column = (search >> CANDIDATE_SHIFT & (BATCH - 1)) + (step + 1) / (LOOKUP_COMPARE + 1) * TO_COMPARE;
        _mm512_mask_i64scatter_epi32(self->results, _mm512_mask_cmpneq_epi64_mask(0xff, (__m512i)result, zero),
                                     (__m512i)column, _mm512_cvtepi64_epi32((__m512i)result), 4);
        lanes moved = (search & (UINT32_MAX - STEP_MASK)) + ((search & STEP_MASK) << POSITION_SHIFT) + step;
        __mmask8 going_on = _mm512_mask_cmpeq_epi64_mask(0xff, (__m512i)((step - 1) >> 3), zero);
        _mm512_storeu_si512(
            self->searches + kept,
            _mm512_maskz_compress_epi64(going_on, (__m512i)((LOOKUP_NODE + place) << NODE_SHIFT | moved)));
        kept += (size_t)__builtin_popcount(going_on);
    }
    self->count = kept;
}
#endif

// As entry_matches, but without a branch for most entries.
SPECIALIZED bool matches_at(batch *self, uint32_t entry, int64_t at) {
    const automaton *source = self->source;
    uint32_t length = automaton_links(source)[entry].length;
    if (length <= 16 && at + 16 <= self->size) {
        const uint64_t *words = entry_words(source, entry);
        uint32_t last = (length - 1) / 8;
        uint64_t first = low_bytes(lookup_word(source, self->text, self->size, at), MIN(length, 8));
        uint64_t rest =
            low_bytes(lookup_word(source, self->text, self->size, at + (int64_t)8 * last), length - 8 * last);
        return ((first ^ words[0]) | (rest ^ words[last])) == 0;
    }
    return entry_matches(source, entry, 0, self->text, self->size, at, &self->work);
}

SPECIALIZED void compare_entries(batch *self, const hit *candidates, uint32_t count, uint64_t most_work) {
    const uint32_t *longer = self->results + TO_COMPARE;
    uint32_t *chosen = self->places, chosen_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        chosen[chosen_count] = i;
        chosen_count += longer[i] != 0;
    }
    for (uint32_t i = 0; i < chosen_count; i++)
        __builtin_prefetch(entry_words(self->source, longer[chosen[i]] - 1));
    for (uint32_t i = 0; i < chosen_count && self->work <= most_work; i++) {
        uint32_t which = chosen[i];
        self->results[column_if(matches_at(self, longer[which] - 1, candidates[which].at - candidates->at), which)] =
            longer[which];
    }
}

// Sets each candidate's first result, or stops once the work is past `most_work`.
SPECIALIZED void search_batch(batch *self, [[maybe_unused]] cpu_level level, const hit *candidates, uint32_t count,
                              uint64_t most_work) {
    if (count <= FEW) {
        for (uint32_t i = 0; i < count; i++)
            self->results[i] =
                lookup_longest(self->source, self->text, self->size, candidates[i].at - candidates->at, &self->work) +
                1;
        return;
    }
    uint64_t root = (uint64_t)LOOKUP_ROOT << NODE_SHIFT | self->source->lookup.first_step;
    for (uint32_t i = 0; i < count; i++) {
        self->searches[i] = root | (candidates[i].at - candidates->at) << POSITION_SHIFT | i << CANDIDATE_SHIFT;
        self->results[i] = self->results[TO_COMPARE + i] = 0;
    }
    for (self->count = count; self->count && self->work <= most_work;) {
        self->work += (uint32_t)self->count;
        if (self->source->caseless)
            aim_searches(self, true);
        else
            aim_searches(self, false);
#ifdef __x86_64__
        if (level == CPU_AVX512) {
            follow_edges_avx512(self);
            continue;
        }
#endif
        follow_edges(self);
    }
    compare_entries(self, candidates, count, most_work);
}

SPECIALIZED bool confirm(const automaton *source, cpu_level level, text_slice slice, uint32_t work, hit *candidates,
                         size_t *count) {
    batch self;
    self.source = source;
    uint64_t used = 0;
    hit *kept = candidates;
    uint32_t size = 0;
    for (const hit *first = candidates, *end = candidates + *count; first < end; first += size) {
        for (size = (uint32_t)MIN(end - first, BATCH); first[size - 1].at - first->at > WIDEST_BATCH;)
            size /= 2;
        self.text = slice.text + slice.from + first->at;
        self.size = slice.size - slice.from - first->at;
        uint64_t allowed = (uint64_t)work * (first[size - 1].at + 1) + SPARE_WORK - used;
        self.work = 0;
        search_batch(&self, level, first, size, allowed);
        if (self.work > allowed)
            return false;
        used += self.work;
        for (uint32_t i = 0; i < size; i++) {
            kept->at = first[i].at;
            kept->entry = self.results[i] - 1;
            kept += self.results[i] != 0;
        }
    }
    *count = (size_t)(kept - candidates);
    return true;
}

static bool confirm_portable(const automaton *source, text_slice slice, uint32_t work, hit *candidates, size_t *count) {
    return confirm(source, CPU_PORTABLE, slice, work, candidates, count);
}

TARGET_AVX2 static bool confirm_avx2(const automaton *source, text_slice slice, uint32_t work, hit *candidates,
                                     size_t *count) {
    return confirm(source, CPU_AVX2, slice, work, candidates, count);
}

TARGET_AVX512 static bool confirm_avx512(const automaton *source, text_slice slice, uint32_t work, hit *candidates,
                                         size_t *count) {
    return confirm(source, CPU_AVX512, slice, work, candidates, count);
}

bool confirm_candidates(const automaton *source, cpu_level level, text_slice slice, uint32_t work, hit *candidates,
                        size_t *count) {
    return FOR_LEVEL(level, confirm_portable, confirm_avx2, confirm_avx512)(source, slice, work, candidates, count);
}
