// Walking the DFA by each character's skeleton (automaton/skeleton.h) in place of its bytes.
#pragma once

#include "device/steps.cuh"
#include "device/tiles.cuh"

struct skeleton_setup {
    const matcher *tables;
    const step_tables *steps;
    const uint32_t *cells; // `cells` is null for a dictionary that is too large to have a DFA
    uint32_t root, hot_cells, longest;
};

DEVICE uint32_t code_at(const span_set &spans, int64_t at) {
    uint32_t code;
    utf8_decode(spans.text + at, spans.text + spans.size, &code);
    return code;
}

DEVICE uint32_t steps_at(const span_set &spans, const skeleton_setup &setup, int64_t at) {
    return read_steps(setup.steps, at < 0 ? 0 : text_word(spans.text, spans.size, at));
}

// As steps_at, but MANY_STEPS only where there are many.
DEVICE uint32_t true_steps_at(const span_set &spans, const skeleton_setup &setup, int64_t at) {
    uint32_t steps = steps_at(spans, setup, at);
    return steps == MANY_STEPS ? pack_steps(setup.tables, code_at(spans, at)) : steps;
}

// Walks any characters at all. With `staged`, it takes a tile as walk_tile does.
static __device__ __noinline__ walked_tile walk_slowly(const span_set &spans, const skeleton_setup &setup, int64_t from,
                                                       uint32_t length, uint32_t state, uint32_t *staged) {
    uint4 marks = {};
    for (int64_t at = from + length - 1; at >= from; at--) {
        uint32_t steps = steps_at(spans, setup, at), left = steps >> STEPS_SHIFT;
        uint8_t classes[LONGEST_SKELETON];
        if (steps == MANY_STEPS)
            left = skeleton_classes(setup.tables, code_at(spans, at), classes);
        for (state &= ~STATE_HIT; left--;)
            state = state_next(setup.cells, state, steps == MANY_STEPS ? classes[left] : steps >> 8 * left & 255);
        marks = {__funnelshift_l(state, marks.x, 1), __funnelshift_l(marks.x, marks.y, 1),
                 __funnelshift_l(marks.y, marks.z, 1), __funnelshift_l(marks.z, marks.w, 1)};
        if (staged)
            staged[at - from] = state;
    }
    return {marks, state};
}

// Each byte takes one step at most, so the walk has no branch: a character's steps are spread over its bytes.
template <bool COMPACT>
struct skeleton_walker {
    static constexpr bool FOLDS = true;
    static constexpr uint32_t longest_halo = TILE_BYTES;
    const span_set &spans;
    const skeleton_setup &setup;
    const uint32_t *cells;
    uint32_t root;
    uint32_t hot, pairs; // addresses in shared memory

    // A byte that takes no step is no hit. The loads are predicated by hand, as the compiler would branch around them.
    DEVICE uint32_t next(uint32_t state, uint32_t byte_class) const {
        state &= ~STATE_HIT;
        if (COMPACT && byte_class != NO_STEP && state & STATE_COMPACT)
            return state_next(cells, state, byte_class);
        uint32_t index = state + byte_class;
        asm("{ .reg .pred steps, near, far;"
            "  setp.ne.u32 steps, %1, %2;"
            "  setp.lt.and.u32 near|far, %3, %4, steps;"
            "  @near ld.shared.u32 %0, [%5];"
            "  @far ld.global.nc.u32 %0, [%6]; }"
            : "+r"(state)
            : "r"(byte_class), "n"(NO_STEP), "r"(index), "r"(setup.hot_cells), "r"(hot + 4 * index),
              "l"(cells + index));
        return state;
    }

    // The pairs that start in a word's four bytes.
    DEVICE uint32_t read_pairs(const uint32_t *words) const {
        uint32_t read[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            asm("ld.shared.u8 %0, [%1];"
                : "=r"(read[i])
                : "r"(__dp2a_lo(1 | PAIR_ROW << 16, four_bytes(words, i), pairs)));
        return __byte_perm(__byte_perm(read[0], read[1], 0x40), __byte_perm(read[2], read[3], 0x40), 0x5410);
    }

    // Puts the steps of the character at `at` in place of its LOOK_FURTHER, and takes those that fall past the eight.
    // Gives a bit for each byte inside the character that now takes a step.
    DEVICE uint32_t look_further(uint32_t *state, const uint32_t *words, uint32_t at, uint64_t *classes) const {
        uint32_t bytes = at < 4 ? funnel(words[0], words[1], 8 * at) : funnel(words[1], words[2], 8 * at);
        uint32_t steps = __ldg(setup.steps->steps + step_index(bytes)), count = steps >> STEPS_SHIFT;
        if (count > 2 + utf8_is_continuation(bytes >> 16)) {
            *state = STATE_DEAD;
            steps = NO_STEPS;
        }
        *classes ^= (uint64_t)((steps ^ (0xffff00 | LOOK_FURTHER)) & NO_STEPS) << 8 * at;
        if (at + count > 8)
            *state = next(next(*state, byte_of(steps, 2)), at == 7 ? byte_of(steps, 1) : NO_STEP);
        return (bits_below(count) & ~1) << at;
    }

    DEVICE uint32_t walk(uint32_t *state, const uint32_t *words, int, uint32_t *states) const {
        constexpr uint64_t EACH = 0x0101010101010101;
        uint64_t classes = read_pairs(words) | (uint64_t)read_pairs(words + 1) << 32;
        uint64_t further = ((classes & 0x7f * EACH) + 2 * EACH) & classes & ~(classes << 7) & 0x80 * EACH;
        uint32_t inner = 0, found = 0;
        for (; further; further &= further - 1)
            inner |= look_further(state, words, __ffsll(further) / 8 - 1, &classes);
#pragma unroll
        for (int i = 7; i >= 0; i--) {
            states[i] = *state = next(*state, byte_of(classes >> i / 4 * 32, i % 4));
            found = __funnelshift_l(*state, found, 1);
        }
        return found & ~inner;
    }

    DEVICE walked_tile walk_again(int64_t tile, uint32_t state, uint32_t *staged) const {
        return walk_slowly(spans, setup, tile, TILE_BYTES, state, staged);
    }
};

// At least how many steps the lane's four bytes of a tile take. A reset makes all after it irrelevant, so counts as
// many.
static __device__ __noinline__ uint32_t count_steps(const span_set &spans, const skeleton_setup &setup, int64_t tile) {
    uint32_t count = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint32_t steps = true_steps_at(spans, setup, tile + 4 * lane_id() + i);
        count += steps == RESET ? LONGEST_ENTRY : steps >> STEPS_SHIFT;
    }
    return count;
}

DEVICE bool chunk_has_steps(const span_set &spans, const skeleton_setup &setup, int64_t end) {
    int64_t tile = end - CHUNK_BYTES;
    while (tile < end && !__any_sync(ALL_LANES, count_steps(spans, setup, tile)))
        tile += TILE_BYTES;
    return tile < end;
}

// The exact state at a chunk's end. Folding drops characters, so the text that decides it may go on for any length.
// A chunk with no steps has no hits, and gives STATE_DEAD: that spares a long run of blanks many searches for its end.
template <class Walker>
DEVICE uint32_t state_after_chunk(const Walker &walker, int64_t end) {
    const span_set &spans = walker.spans;
    const skeleton_setup &setup = walker.setup;
    int64_t tile = end;
    uint32_t through = 0, enough, state = setup.root;
    for (;; tile += TILE_BYTES) {
        through = from_lane(through, WARP - 1) + warp_prefix_sum(count_steps(spans, setup, tile));
        if ((enough = __ballot_sync(ALL_LANES, through >= setup.longest)))
            break;
        if (tile == end && !chunk_has_steps(spans, setup, end))
            return STATE_DEAD;
    }
    int64_t last = tile;
    for (uint32_t length = round_up(4 * __ffs(enough), 16); tile >= end; tile -= TILE_BYTES, length = TILE_BYTES) {
        if (tile < last && !__any_sync(ALL_LANES, count_steps(spans, setup, tile)))
            continue;
        uint32_t earlier = warm_up(walker, spans, tile, length, state);
        state = earlier != STATE_DEAD ? earlier : walk_slowly(spans, setup, tile, length, state, nullptr).state;
    }
    return state;
}
