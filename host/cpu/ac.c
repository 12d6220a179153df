// `ac`: walks the DFA backwards over several tiles at once, so that their loads overlap.
//
// A tile's true first state is the last state of the tile after it, which is not known yet. So it starts from a guess
// and a short warm-up. Afterwards it is walked again from the true state until the two walks meet, which is nearly
// always at once. However long the longest entry is, only the end of a slice pays for a full halo.
#include "automaton/states.h"
#include "host/cpu/masks.h"
#include "host/cpu/walk.h"

enum {
    LANES = 8,
    TILE = 328, // the tiles' states fill a third of the first-level cache, and fall in different sets of it
    SHORTEST_TILE = 2 * WARM_UP,
};

typedef struct walker {
    const uint32_t *cells;
    const uint8_t *classes;
    bool dense; // no state is compact
} walker;

SPECIALIZED uint32_t step(walker dfa, uint32_t state, uint8_t byte) {
    if (dfa.dense)
        return dfa.cells[(state & STATE_INDEX) + dfa.classes[byte]];
    state = state_next(dfa.cells, state, dfa.classes[byte]);
    __builtin_prefetch(dfa.cells + (state & STATE_INDEX)); // the branches of compact states hold up the other lanes
    return state;
}

// Fills in the state at each position of LANES tiles, given the state just past them. Gives the steps it took again.
SPECIALIZED int64_t walk_tiles(walker dfa, const uint8_t *text, ptrdiff_t tile, uint32_t after, uint32_t *states) {
    uint32_t lanes[LANES];
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = after; // the right guess in a run of one byte, where walks are slowest to meet
    for (ptrdiff_t at = tile + WARM_UP - 1; at >= tile; at--)
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES - 1; lane++)
            lanes[lane] = step(dfa, lanes[lane], text[lane * tile + at]);
    for (ptrdiff_t at = tile - 1; at >= 0; at--)
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++)
            states[lane * tile + at] = lanes[lane] = step(dfa, lanes[lane], text[lane * tile + at]);

    int64_t repeated = 0;
    for (ptrdiff_t edge = (LANES - 1) * tile; edge > 0; edge -= tile)
        for (ptrdiff_t at = edge - 1; at >= edge - tile; at--) {
            uint32_t state = step(dfa, states[at + 1], text[at]);
            repeated++;
            if (state == states[at])
                break;
            states[at] = state;
        }
    return repeated;
}

// Fills in the states of as many bytes before `end` as suit one round, and gives their number.
SPECIALIZED int64_t walk_round(walker dfa, const uint8_t *text, int64_t end, uint32_t after, uint32_t *states,
                               kws_stats *stats) {
    int64_t tile = MIN(end / LANES, TILE), size = tile * LANES;
    if (tile < SHORTEST_TILE) {
        for (int64_t at = end - 1; at >= 0; at--)
            states[at] = after = step(dfa, after, text[at]);
        stats->tiles++;
        stats->transitions += end;
        return end;
    }
    int64_t halo = (int64_t)(LANES - 1) * WARM_UP;
    if (tile == TILE) // a constant leaves the registers to the lanes
        halo += walk_tiles(dfa, text + end - size, TILE, after, states);
    else
        halo += walk_tiles(dfa, text + end - size, tile, after, states);
    stats->tiles += LANES;
    stats->halo_bytes += halo;
    stats->transitions += size + halo;
    return size;
}

// Puts the hits among `count` states before `first`, and gives the new first.
SPECIALIZED hit *prepend_hits(cpu_level level, const uint32_t *cells, uint32_t *states, int64_t count, int64_t base,
                              hit *first) {
    uint32_t places[LANES * TILE + 4], *end = places;
    memset(states + count, 0, (size_t)(round_up(count, 64) - count) * sizeof *states);
    for (uint32_t at = 0; at < count; at += 64)
        end = append_set_bits(end, top_bits(level, states + at), at);
    first -= end - places;
    for (ptrdiff_t i = 0; i < end - places; i++)
        first[i] = (hit){(uint32_t)base + places[i], state_entry(cells, states[places[i]])};
    return first;
}

SPECIALIZED hit_list scan(const automaton *source, cpu_level level, text_slice slice, hit *room, kws_stats *stats) {
    const uint32_t *cells = source->tables[TABLE_DFA].data;
    const uint8_t *text = slice.text + slice.from;
    int64_t owned = slice.to - slice.from, halo = MIN(slice.size - slice.to, source->longest - 1);
    hit *first = room + owned;
    uint32_t state = source->dfa.root;
    stats->halo_bytes += halo;
    for (int64_t end = owned + halo; end > 0;) {
#ifdef __x86_64__
        if (level == CPU_AVX512 && end >= WIDE_ROUND) {
            end -= WIDE_ROUND;
            first = ac_wide_round(source, text, end, owned, &state, first, stats);
            owned = MIN(owned, end);
            continue;
        }
#endif
        uint32_t states[LANES * TILE + 64];
        if (source->dfa.dense_cells == source->dfa.cells)
            end -= walk_round((walker){cells, source->classes, true}, text, end, state, states, stats);
        else
            end -= walk_round((walker){cells, source->classes, false}, text, end, state, states, stats);
        state = states[0];
        if (end < owned) {
            first = prepend_hits(level, cells, states, owned - end, end, first);
            owned = end;
        }
    }
    return (hit_list){first, (size_t)(room + (slice.to - slice.from) - first)};
}

static hit_list scan_portable(const automaton *source, text_slice slice, hit *room, kws_stats *stats) {
    return scan(source, CPU_PORTABLE, slice, room, stats);
}

TARGET_AVX2 static hit_list scan_avx2(const automaton *source, text_slice slice, hit *room, kws_stats *stats) {
    return scan(source, CPU_AVX2, slice, room, stats);
}

TARGET_AVX512 static hit_list scan_avx512(const automaton *source, text_slice slice, hit *room, kws_stats *stats) {
    return scan(source, CPU_AVX512, slice, room, stats);
}

hit_list ac_scan(const automaton *source, cpu_level level, text_slice slice, hit *room, kws_stats *stats) {
    return FOR_LEVEL(level, scan_portable, scan_avx2, scan_avx512)(source, slice, room, stats);
}
