// `ac` with AVX-512: as in ac.c, but gathers walk 64 tiles at once, which hides most of a large table's cache misses.
#include "automaton/states.h"
#include "host/cpu/masks.h"
#include "host/cpu/walk.h"

#ifdef __x86_64__
enum {
    WIDTH = 16,
    VECTORS = 4,
    LANES = WIDTH * VECTORS,
    TILE = WIDE_ROUND / LANES
};

typedef uint32_t lanes __attribute__((vector_size(4 * WIDTH)));

// By place in the tile. The places past its end are those of the warm-up.
typedef struct round_states {
    alignas(64) uint32_t at[TILE + WARM_UP + 1][LANES];
    uint16_t hits[VECTORS][TILE + WARM_UP]; // a bit for each lane
} round_states;

// The classes of four bytes in each of a vector's tiles.
TARGET_AVX512 SPECIALIZED lanes four_classes(const uint8_t *classes, const uint8_t *text, size_t vector, uint32_t at) {
    lanes places =
        ((lanes){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + WIDTH * (uint32_t)vector) * TILE + at;
    places &= WIDE_ROUND - 1; // the last tile's warm-up is of no use, and must stay in the text
    __m512i bytes = _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xffff, (__m512i)places, text, 1);
    __m512i low = _mm512_permutex2var_epi8(_mm512_loadu_si512(classes), bytes, _mm512_loadu_si512(classes + 64));
    __m512i high =
        _mm512_permutex2var_epi8(_mm512_loadu_si512(classes + 128), bytes, _mm512_loadu_si512(classes + 192));
    return (lanes)_mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), low, high);
}

TARGET_AVX512 SPECIALIZED __mmask16 with_flag(lanes states, uint32_t flag) {
    return _mm512_test_epi32_mask((__m512i)states, _mm512_set1_epi32((int)flag));
}

// As state_next. A compact state's lanes take one test in each turn.
TARGET_AVX512 SPECIALIZED lanes step(const uint32_t *cells, lanes states, lanes classes) {
    __mmask16 left = 0xffff;
    for (__mmask16 compact; (compact = left & with_flag(states, STATE_COMPACT));) {
        lanes test = states & STATE_INDEX;
        __m512i tested = _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), compact, (__m512i)test, cells, 4);
        __mmask16 passed = _mm512_mask_cmpeq_epi32_mask(compact, tested, (__m512i)classes);
        __m512i next = _mm512_mask_blend_epi32(passed, (__m512i)(test + 2), (__m512i)(test + 1));
        states = (lanes)_mm512_mask_i32gather_epi32((__m512i)states, compact, next, cells, 4);
        left &= (__mmask16)~passed;
    }
    return (lanes)_mm512_mask_i32gather_epi32((__m512i)states, left, (__m512i)((states & STATE_INDEX) + classes), cells,
                                              4);
}

// Walks every tile from place `from` down to `to`, both multiples of 4.
TARGET_AVX512 SPECIALIZED void walk_tiles(const automaton *source, const uint8_t *text, uint32_t from, uint32_t to,
                                          round_states *states) {
    const uint32_t *cells = source->tables[TABLE_DFA].data;
    lanes now[VECTORS], classes[VECTORS];
    memcpy(now, states->at[from], sizeof now);
    for (uint32_t at = from; at > to;) {
#pragma GCC unroll 4
        for (size_t i = 0; i < VECTORS; i++)
            classes[i] = four_classes(source->classes, text, i, at - 4);
        for (uint32_t last = at - 4; at > last;) {
            at--;
#pragma GCC unroll 4
            for (size_t i = 0; i < VECTORS; i++) {
                now[i] = step(cells, now[i], classes[i] >> 24);
                classes[i] <<= 8;
                memcpy(states->at[at] + WIDTH * i, &now[i], sizeof now[i]);
                states->hits[i][at] = with_flag(now[i], STATE_HIT);
            }
        }
    }
}

// Walks a tile again from its true first state, until the two walks meet. Gives the steps that it took.
static int64_t mend_tile(const automaton *source, const uint8_t *text, size_t lane, round_states *states) {
    uint32_t state = states->at[0][lane + 1];
    int64_t at = TILE;
    while (state != states->at[at][lane]) {
        uint16_t *hits = &states->hits[lane / WIDTH][at];
        *hits ^= (uint16_t)((state ^ states->at[at][lane]) / STATE_HIT << lane % WIDTH);
        states->at[at][lane] = state;
        if (!at--)
            return TILE;
        state = state_next(source->tables[TABLE_DFA].data, state, source->classes[text[lane * TILE + at]]);
    }
    return TILE - at;
}

// Puts the hits among a tile's first `count` places before `first`, and gives the new first.
TARGET_AVX512 SPECIALIZED hit *prepend_hits(const uint32_t *cells, const round_states *states, size_t lane,
                                            int64_t count, int64_t base, hit *first) {
    const __m512i bit = _mm512_set1_epi16((int16_t)(1U << lane % WIDTH));
    uint32_t places[TILE + 4], *end = places;
    for (uint32_t at = 0; at < count; at += 64) {
        const uint16_t *hits = states->hits[lane / WIDTH] + at;
        uint64_t found = _mm512_test_epi16_mask(_mm512_loadu_si512(hits), bit) |
                         (uint64_t)_mm512_test_epi16_mask(_mm512_loadu_si512(hits + 32), bit) << 32;
        end = append_set_bits(end, _bzhi_u64(found, (uint32_t)(count - at)), at);
    }
    first -= end - places;
    for (ptrdiff_t i = 0; i < end - places; i++)
        first[i] = (hit){(uint32_t)base + places[i], state_entry(cells, states->at[places[i]][lane])};
    return first;
}

TARGET_AVX512 hit *ac_wide_round(const automaton *source, const uint8_t *text, int64_t base, int64_t owned,
                                 uint32_t *state, hit *first, kws_stats *stats) {
    round_states states;
    for (size_t lane = 0; lane < LANES; lane++)
        states.at[TILE + WARM_UP][lane] = *state;
    walk_tiles(source, text + base, TILE + WARM_UP, TILE, &states);
    states.at[TILE][LANES - 1] = *state;
    walk_tiles(source, text + base, TILE, 0, &states);
    int64_t halo = (int64_t)LANES * WARM_UP;
    for (size_t lane = LANES; lane-- > 0;) {
        int64_t start = base + (int64_t)lane * TILE;
        if (lane + 1 < LANES && states.at[0][lane + 1] != states.at[TILE][lane])
            halo += mend_tile(source, text + base, lane, &states);
        first = prepend_hits(source->tables[TABLE_DFA].data, &states, lane, MIN(owned - start, TILE), start, first);
    }
    *state = states.at[0][0];
    stats->tiles += LANES;
    stats->halo_bytes += halo;
    stats->transitions += WIDE_ROUND + halo;
    return first;
}
#endif
