// Segmented Aho-Corasick. A thread owns the matches that start in its 128-byte tile, and a warp takes a chunk of tiles.
//
// It walks the tile backwards through the DFA of the reversed entries, after warming up on a halo of the bytes that
// follow. Lmax - 1 bytes of halo are always enough, and a few nearly always are. So a thread takes a few, then checks
// its state against the one in which the next tile's walk ended, and the warp walks again if any differ.
//
// A walker says what the text does to the DFA:
//   uint32_t walk(uint32_t *state, const uint32_t *words, int count, uint32_t states[8])
//       takes the first `count` of eight bytes, and gives a bit for each one that is a hit
//   cells, root, longest_halo
// One that FOLDS always takes eight bytes and reads three more. It goes to STATE_DEAD on a character that only its
// `walk_again` can take.
#pragma once

#include "device/states.cuh"

constexpr int DFA_SHARED_KB = 96; // the shallowest states; what shared memory leaves is cache for the others
constexpr uint32_t HALO_STEP = 16, HITS_A_LANE = 8;

static inline uint32_t hot_dfa_cells(const gpu_automaton *self) {
    return MIN(self->tables.dfa.dense_cells, MIN((uint32_t)DFA_SHARED_KB << 10, self->shared_budget) / 4);
}

// The size of a warp's staging. The tiles past a short span own no hits, so they share one tile's room.
DEVICE uint32_t staged_words(const span_set &spans) {
    return MIN(spans.span_bytes + TILE_BYTES, CHUNK_BYTES);
}

// The state at `at`, from the one `halo` bytes later.
template <class Walker>
DEVICE uint32_t warm_up(const Walker &walker, const span_set &spans, int64_t at, uint32_t halo, uint32_t state) {
    for (int32_t from = (halo - 1) & ~15; from >= 0; from -= 16) {
        uint32_t words[8], states[8];
        load_text<1 + Walker::FOLDS>(spans, at + from, words);
        walker.walk(&state, words + 2, halo - from - 8, states);
        walker.walk(&state, words, halo - from, states);
    }
    return state;
}

struct walked_tile {
    uint4 marks;    // a bit for each hit
    uint32_t state; // at the tile's start
};

// `staged` gets the states around the hits.
template <class Walker>
DEVICE walked_tile walk_tile(const Walker &walker, const span_set &spans, int64_t tile, uint32_t state,
                             uint32_t *staged) {
    uint4 marks = {};
    uint32_t ahead[8], words[9];
    if (Walker::FOLDS)
        load_text<1>(spans, tile + TILE_BYTES, words);
    load_text<2>(spans, tile + TILE_BYTES - 32, ahead);
#pragma unroll 1
    for (int from = TILE_BYTES - 32; from >= 0; from -= 32) {
        uint32_t found = 0;
        words[8] = Walker::FOLDS ? words[0] : 0;
        memcpy(words, ahead, sizeof ahead);
        if (from)
            load_text<2>(spans, tile + from - 32, ahead);
#pragma unroll
        for (int at = 24; at >= 0; at -= 8) {
            uint32_t states[8];
            found = found << 8 | walker.walk(&state, words + at / 4, 8, states);
            if (found & 255) { // a whole sector: the cache would fetch the rest of a part
                __stcg((uint4 *)(staged + from + at), {states[0], states[1], states[2], states[3]});
                __stcg((uint4 *)(staged + from + at) + 1, {states[4], states[5], states[6], states[7]});
            }
        }
        marks = {found, marks.x, marks.y, marks.z};
    }
    return {marks, state};
}

// The place of set bit number `rank`, from 0, among 128.
DEVICE uint32_t select_bit(uint4 bits, uint32_t rank) {
    uint32_t place = 0;
    auto skip = [&](uint32_t count, uint32_t width) {
        bool past = rank >= count;
        rank -= past ? count : 0;
        place += past ? width : 0;
        return past;
    };
    if (skip(__popc(bits.x) + __popc(bits.y), 64))
        bits.x = bits.z, bits.y = bits.w;
    uint32_t word = skip(__popc(bits.x), 32) ? bits.y : bits.x;
#pragma unroll
    for (uint32_t width = 16; width; width /= 2)
        if (skip(__popc(word & bits_below(width)), width))
            word >>= width;
    return place;
}

// Copies ROUNDS hits for each lane, with all their loads in flight at once.
template <int ROUNDS>
DEVICE void copy_hits(const engine_run &run, const uint32_t *cells, const uint32_t *staged, uint32_t chunk, size_t slot,
                      uint32_t first, uint32_t total, uint4 marks, uint32_t before, uint32_t through) {
    uint32_t found[ROUNDS];
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t hit = MIN(first + i * WARP + lane_id(), total - 1), tile = first_lane_above(through, hit);
        uint4 bits = {from_lane(marks.x, tile), from_lane(marks.y, tile), from_lane(marks.z, tile),
                      from_lane(marks.w, tile)};
        uint32_t offset = tile * TILE_BYTES + select_bit(bits, hit - from_lane(before, tile));
        found[i] = __ldcg(staged + offset);
        __stcs(run.hits.offsets + slot + hit, (uint16_t)(chunk + offset));
    }
#pragma unroll
    for (int i = 0; i < ROUNDS; i++)
        found[i] = state_entry(cells, found[i]);
#pragma unroll
    for (int i = 0; i < ROUNDS; i++)
        __stcs(run.hits.entries + slot + MIN(first + i * WARP + lane_id(), total - 1), found[i]);
}

// Puts a chunk's hits in front of the span's later ones, with a lane for each hit so that the writes coalesce.
DEVICE void list_hits(const engine_run &run, const uint32_t *cells, uint32_t span, uint32_t chunk, uint4 marks,
                      const uint32_t *staged, hit_range *range) {
    uint32_t own = __popc(marks.x) + __popc(marks.y) + __popc(marks.z) + __popc(marks.w);
    if (!__any_sync(ALL_LANES, own))
        return;
    uint32_t through = warp_prefix_sum(own), total = from_lane(through, WARP - 1);
    range->begin -= total;
    size_t slot = run.spans.first_slot(span) + range->begin;
    __syncwarp();
    if (total <= WARP) {
        copy_hits<1>(run, cells, staged, chunk, slot, 0, total, marks, through - own, through);
    } else {
        for (uint32_t first = 0; first < total; first += HITS_A_LANE * WARP)
            copy_hits<HITS_A_LANE>(run, cells, staged, chunk, slot, first, total, marks, through - own, through);
        __syncwarp();
        // The staged states of dense text are too many to stay in cache, and are not worth writing back.
        for (uint32_t line = lane_id() * 32; line < staged_words(run.spans); line += WARP * 32)
            asm volatile("discard.global.L2 [%0], 128;" ::"l"(staged + line) : "memory");
    }
    __syncwarp();
}

// A warp's walk over chunks, from later ones to earlier ones.
template <class Walker>
struct chunk_walk {
    const engine_run &run;
    const Walker &walker;
    uint32_t halo = HALO_STEP; // it grows when it proves too short for this text
    uint32_t carried = 0;      // the state at the end of the next chunk to walk, or STATE_DEAD to take the full halo

    // Lists the hits of the chunk at `chunk` that start before `length`.
    DEVICE void take(uint32_t span, int32_t chunk, int32_t length, hit_range *range) {
        uint32_t *staged = run.staging + (size_t)first_span() * staged_words(run.spans);
        uint32_t *own = staged + MIN(lane_id() * TILE_BYTES, run.spans.span_bytes);
        int32_t offset = chunk + lane_id() * TILE_BYTES, left = length - offset;
        int64_t tile = run.spans.start(span) + offset;
        uint32_t warm = carried == STATE_DEAD ? walker.longest_halo : MIN(halo, walker.longest_halo), walks = 0;
        uint32_t state = warm_up(walker, run.spans, tile + TILE_BYTES, warm, walker.root);
        if (Walker::FOLDS && state == STATE_DEAD)
            state = walker.root;
        if (lane_id() == WARP - 1 && carried != STATE_DEAD)
            state = carried;
        walked_tile last;
        for (bool again = true; again; walks++) {
            last = walk_tile(walker, run.spans, tile, state, own);
            if constexpr (Walker::FOLDS)
                if (last.state == STATE_DEAD)
                    last = walker.walk_again(tile, state, own);
            uint32_t proven = __shfl_down_sync(ALL_LANES, last.state, 1);
            bool wrong = lane_id() < WARP - 1 && proven != state;
            state = wrong ? proven : state;
            again = __any_sync(ALL_LANES, wrong);
            if (again)
                halo = MIN(halo + HALO_STEP, TILE_BYTES);
        }
        carried = from_lane(last.state, 0);
        uint4 marks = {last.marks.x & bits_below(left), last.marks.y & bits_below(left - 32),
                       last.marks.z & bits_below(left - 64), last.marks.w & bits_below(left - 96)};
        list_hits(run, walker.cells, span, chunk, marks, staged, range);
        if (run.count_work) {
            warp_add(&run.counters->tiles, left > 0);
            warp_add(&run.counters->transitions, walks * TILE_BYTES + warm);
            warp_add(&run.counters->halo_bytes, warm);
        }
    }
};
