// Candidates in text that needs folding (automaton/skeleton.h).
//
// The engines scan the text as it is, which is right wherever no character but ASCII can be within a hit. Any other
// chunk is walked as `ac` would, but by each character's skeleton in place of its bytes. So nothing is rewritten,
// hits are at the text's own positions, and text may expand as much as it likes.
#include "device/options.cuh"
#include "device/steps.cuh"
#include "device/tiles.cuh"

constexpr uint32_t LANE_BYTES = 32, SURVEY_BYTES = WARP * LANE_BYTES, SURVEYS_A_CHUNK = CHUNK_BYTES / SURVEY_BYTES;

struct skeleton_setup {
    const matcher *tables;
    const uint32_t *steps, *cells; // `cells` is NULL for a dictionary that is too large to have a DFA
    uint32_t root, hot_cells, longest;
};

DEVICE uint32_t code_at(const span_set &spans, int64_t at) {
    uint32_t code;
    utf8_decode(spans.text + at, spans.text + spans.size, &code);
    return code;
}

// What the characters that start in a lane's bytes do to the DFA.
struct survey {
    uint32_t steps; // at least; a reset counts as LONGEST_ENTRY, as it too makes all that follows irrelevant
    bool matters;   // one of them is not ASCII and can be within a hit
};

static __device__ __noinline__ survey survey_lane(const span_set &spans, const skeleton_setup &setup, int64_t at) {
    uint32_t words[12], later = 0;
    load_text<3>(spans, at, words);
    survey seen = {};
    auto note = [&](uint32_t steps, bool wide) {
        seen.steps += steps == RESET ? LONGEST_ENTRY : steps >> STEPS_SHIFT;
        seen.matters |= wide && steps != RESET;
    };
#pragma unroll
    for (int i = 0; i < LANE_BYTES; i++) {
        uint32_t steps = step_reader{setup.steps, setup.steps}.read(words, i);
        if (steps == MANY_STEPS)
            later |= 1U << i;
        else
            note(steps, byte_of(words[i / 4], i % 4) >= 0xc0);
    }
    for (; later; later &= later - 1)
        note(pack_steps(setup.tables, code_at(spans, at + __ffs(later) - 1)), true);
    return seen;
}

// The lanes whose part of the SURVEY_BYTES at `at` needs folding. Only the first `length` bytes are looked at.
DEVICE uint32_t lanes_to_fold(const span_set &spans, const skeleton_setup &setup, int64_t at, uint32_t length) {
    uint32_t words[8] = {}, offset = lane_id() * LANE_BYTES;
    if (offset < length)
        load_text<2>(spans, at + offset, words);
    return __ballot_sync(ALL_LANES, any_wide(words) && survey_lane(spans, setup, at + offset).matters);
}

// Spares the engine the spans whose first bytes already need folding in many places.
static __global__ void divert_kernel(const __grid_constant__ engine_run run,
                                     const __grid_constant__ skeleton_setup setup) {
    uint32_t span = thread_id() / WARP;
    int32_t length = span < run.spans.count ? run.hits.pending[span] : 0;
    if (__popc(lanes_to_fold(run.spans, setup, run.spans.start(span), length)) > 2 && lane_id() == 0)
        run.hits.pending[span] = -length;
}

// A bit for each chunk of a scanned span whose hits may be wrong. A hit can reach into the chunk after its own.
DEVICE uint32_t chunks_to_fold(const engine_run &run, const skeleton_setup &setup, uint32_t span) {
    uint32_t chunks = 0, in_reach = bits_below(divide_up(setup.longest, LANE_BYTES));
    for (uint64_t wide = run.hits.wide[span]; wide; wide &= wide - 1) {
        uint32_t part = __ffsll(wide) - 1, own = 1U << part / SURVEYS_A_CHUNK;
        if (chunks & own)
            continue;
        uint32_t lanes = lanes_to_fold(run.spans, setup, run.spans.start(span) + part * SURVEY_BYTES, SURVEY_BYTES);
        chunks |= (lanes ? own : 0) | (part % SURVEYS_A_CHUNK == 0 && lanes & in_reach ? own >> 1 : 0);
    }
    bool next_span = lanes_to_fold(run.spans, setup, run.spans.start(span + 1), setup.longest);
    return chunks | next_span << (run.spans.span_bytes / CHUNK_BYTES - 1);
}

// For the characters that take more than two steps.
static __device__ __noinline__ uint32_t take_many_steps(const span_set &spans, const skeleton_setup &setup, int64_t at,
                                                        uint32_t state) {
    uint8_t classes[LONGEST_SKELETON];
    state &= ~STATE_HIT;
    for (uint32_t left = skeleton_classes(setup.tables, code_at(spans, at), classes); left--;)
        state = state_next(setup.cells, state, classes[left]);
    return state;
}

template <bool COMPACT>
struct skeleton_walker : state_table, step_reader {
    static constexpr bool LOOKS_AHEAD = true;
    static constexpr uint32_t longest_halo = TILE_BYTES;
    const span_set &spans;
    const skeleton_setup &setup;
    uint32_t root;

    // A byte that takes no step is no hit.
    DEVICE uint32_t step(uint32_t state, uint32_t steps, int64_t at) const {
        if (steps >= 3 * ONE_STEP)
            return take_many_steps(spans, setup, at, state);
        state &= ~STATE_HIT;
        if (steps >= ONE_STEP)
            state = next<COMPACT>(state, steps & 255);
        return steps >= 2 * ONE_STEP ? next<COMPACT>(state, steps >> 8 & 255) : state;
    }
};

// The exact state at `at`. Folding drops characters, so the text that decides it may go on for any length.
template <class Walker>
DEVICE uint32_t state_at(const Walker &walker, int64_t at) {
    auto steps_from = [&](int64_t from) {
        return survey_lane(walker.spans, walker.setup, from + lane_id() * LANE_BYTES).steps;
    };
    int64_t from = at;
    uint32_t steps, through = 0, state = walker.root;
    for (;; from += SURVEY_BYTES) {
        steps = steps_from(from);
        through = from_lane(through, WARP - 1) + warp_prefix_sum(steps);
        if (__any_sync(ALL_LANES, through >= walker.setup.longest))
            break;
    }
    for (steps = through - steps < walker.setup.longest ? steps : 0;; steps = steps_from(from -= SURVEY_BYTES)) {
        for (uint32_t lanes = __ballot_sync(ALL_LANES, steps), lane; lanes; lanes ^= 1U << lane) {
            lane = WARP - 1 - __clz(lanes);
            state = warm_up(walker, walker.spans, from + lane * LANE_BYTES, LANE_BYTES, state);
        }
        if (from == at)
            return state;
    }
}

// A chunk with no steps has no hits. Passing over it spares every span in a long run of blanks the search for its end.
DEVICE bool has_steps(const span_set &spans, const skeleton_setup &setup, int64_t chunk) {
    uint32_t done = 0;
    while (done < CHUNK_BYTES &&
           !__any_sync(ALL_LANES, survey_lane(spans, setup, chunk + done + lane_id() * LANE_BYTES).steps))
        done += SURVEY_BYTES;
    return done < CHUNK_BYTES;
}

// Puts the lanes' hits, of which later lanes have earlier ones, in front of the span's later ones.
DEVICE void put_in_front(const engine_run &run, uint32_t span, bool present, uint32_t offset, uint32_t entry,
                         hit_range *range) {
    uint32_t lanes = __ballot_sync(ALL_LANES, present);
    size_t slot = run.spans.first_slot(span) + range->begin - __popc(lanes & bits_below(lane_id() + 1));
    __syncwarp();
    if (present) {
        run.hits.offsets[slot] = offset;
        run.hits.entries[slot] = entry;
    }
    range->begin -= __popc(lanes);
}

// Takes the engine's hits from `from` on off the end of the `*left` that it listed, and keeps those before `to`.
// They fill the span's first slots, where the new list never reaches before they are taken.
DEVICE void keep_hits(const engine_run &run, uint32_t span, int32_t from, int32_t to, int32_t *left, hit_range *range) {
    for (uint32_t taken = WARP; taken == WARP && *left; *left -= taken) {
        int32_t own = *left - 1 - lane_id();
        size_t slot = run.spans.first_slot(span) + max(own, 0);
        int32_t offset = run.hits.offsets[slot];
        bool takes = own >= 0 && offset >= from;
        put_in_front(run, span, takes && offset < to, offset, run.hits.entries[slot], range);
        taken = __popc(__ballot_sync(ALL_LANES, takes));
    }
}

static __device__ __noinline__ hit_range search_chunk(const engine_run &run, const matcher *tables, uint32_t span,
                                                      int32_t chunk, hit_range range) {
    const span_set &spans = run.spans;
    for (int32_t offset = chunk + CHUNK_BYTES - 1 - lane_id(); offset >= chunk; offset -= WARP) {
        int64_t at = spans.start(span) + offset;
        uint32_t entry = at < 0 ? NO_ENTRY : search_skeleton(tables, spans.text + at, spans.text + spans.size);
        put_in_front(run, span, entry != NO_ENTRY, offset, entry, &range);
    }
    return range;
}

// Lists a span's hits again, with new ones for `chunks`.
template <class Walker>
DEVICE void fold_chunks(chunk_walk<Walker> &walk, uint32_t span, uint32_t chunks) {
    const engine_run &run = walk.run;
    const skeleton_setup &setup = walk.walker.setup;
    hit_range range = {run.spans.span_bytes, run.spans.span_bytes};
    int32_t left = run.hits.ranges[span].end, walked = -1,
            length = MIN(run.spans.size - run.spans.start(span), range.end);
    for (int32_t chunk; chunks; chunks ^= 1U << chunk / CHUNK_BYTES) {
        chunk = (31 - __clz(chunks)) * CHUNK_BYTES;
        int32_t end = chunk + CHUNK_BYTES;
        keep_hits(run, span, end, INT32_MAX, &left, &range);
        keep_hits(run, span, chunk, chunk, &left, &range);
        if (!setup.cells) {
            range = search_chunk(run, setup.tables, span, chunk, range);
        } else if (walked == end || has_steps(run.spans, setup, run.spans.start(span) + chunk)) {
            walk.carried = walked == end ? walk.carried : state_at(walk.walker, run.spans.start(span) + end);
            walk.take(span, chunk, length, &range);
            walked = chunk;
        }
    }
    keep_hits(run, span, 0, INT32_MAX, &left, &range);
    __syncwarp();
    if (lane_id() == 0)
        run.hits.ranges[span] = range;
}

template <bool COMPACT>
__global__ void __launch_bounds__(ENGINE_THREADS, 1)
    skeleton_kernel(const __grid_constant__ engine_run run, const __grid_constant__ skeleton_setup setup) {
    __shared__ uint32_t near_steps[THREE_BYTE_STEPS];
    for (uint32_t i = threadIdx.x; i < THREE_BYTE_STEPS; i += ENGINE_THREADS)
        near_steps[i] = setup.steps[i];
    copy_to_shared(setup.cells, setup.hot_cells);
    __syncthreads();
    skeleton_walker<COMPACT> walker = {
        {setup.cells, NULL, setup.hot_cells}, {near_steps, setup.steps}, run.spans, setup, setup.root};
    chunk_walk<skeleton_walker<COMPACT>> walk = {run, walker};
    uint32_t scanned = 0;
    for (uint32_t span = first_span(); span < run.spans.count; span += span_step()) {
        uint32_t length = abs(run.hits.pending[span]);
        uint32_t chunks = length ? bits_below(divide_up(length, CHUNK_BYTES)) : chunks_to_fold(run, setup, span);
        if (chunks)
            fold_chunks(walk, span, chunks);
        scanned += length;
    }
    warp_add(&run.counters->engine_bytes[KWS_ENGINE_AC], lane_id() == 0 ? scanned : 0);
}

kws_status find_candidates(const gpu_matcher *tables, const slice &part, cudaStream_t stream, kws_error *error) {
    const gpu_automaton *exact = &tables->exact;
    const automaton &entries = exact->tables;
    if (!tables->skeleton_steps)
        return run_engine(exact, part.run, stream, error);
    skeleton_setup setup = {tables->resident, tables->skeleton_steps, (const uint32_t *)entries.tables[TABLE_DFA].data,
                            entries.dfa.root, hot_dfa_cells(exact),   entries.longest};
    if (!tables->own.shape.drops_spaces && exact->engine != KWS_ENGINE_AC) { // or else every chunk is walked here
        TRY(launch(divert_kernel, warp_each_span(part, stream), error, part.run, setup));
        TRY(run_sifting_engine(exact, part.run, stream, error));
    }
    auto kernel = entries.dfa.dense_cells < entries.dfa.cells ? skeleton_kernel<true> : skeleton_kernel<false>;
    return launch_engine(kernel, exact, part.run, round_up(setup.hot_cells, 4), stream, error, setup);
}
