// Candidates in text that needs folding (automaton/skeleton.h).
//
// The engines scan the text as it is, which is right wherever no character but ASCII can be within a hit. Any other
// chunk is walked as `ac` would, but by each character's skeleton in place of its bytes. So nothing is rewritten,
// hits are at the text's own positions, and text may expand as much as it likes.
#include "device/options.cuh"
#include "device/skeleton_walk.cuh"

constexpr uint32_t LANE_BYTES = 32, SURVEY_BYTES = WARP * LANE_BYTES, SURVEYS_A_CHUNK = CHUNK_BYTES / SURVEY_BYTES;
constexpr uint32_t PAIR_WORDS = sizeof(step_tables::pairs) / 4;

// Whether a character that is not ASCII, and starts at one of `leads` from `at` on, can be within a hit.
static __device__ __noinline__ bool any_matters(const span_set &spans, const skeleton_setup &setup, int64_t at,
                                                uint32_t leads) {
    while (leads && true_steps_at(spans, setup, at + __ffs(leads) - 1) == RESET)
        leads &= leads - 1;
    return leads;
}

// The lanes whose part of the SURVEY_BYTES at `at` needs folding. Only the first `length` bytes are looked at.
DEVICE uint32_t lanes_to_fold(const span_set &spans, const skeleton_setup &setup, int64_t at, uint32_t length) {
    uint32_t words[8] = {}, offset = lane_id() * LANE_BYTES, leads = 0;
    if (offset < length)
        load_text<2>(spans, at + offset, words);
#pragma unroll
    for (int i = 0; i < 8; i++)
        leads |= (words[i] & words[i] << 1 & 0x80808080) * 0x204081 >> 28 << 4 * i;
    return __ballot_sync(ALL_LANES, leads && any_matters(spans, setup, at + offset, leads));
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
            continue;
        }
        if (walked != end)
            walk.carried = state_after_chunk(walk.walker, run.spans.start(span) + end);
        if (walk.carried != STATE_DEAD) {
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
    uint32_t pairs_at = round_up(setup.hot_cells, 4);
    copy_to_shared(setup.cells, setup.hot_cells);
    copy_to_shared((const uint32_t *)setup.steps->pairs, PAIR_WORDS, pairs_at);
    __syncthreads();
    // The shuffle hides where the address comes from, or the compiler would work it out again for each load.
    uint32_t hot = from_lane((uint32_t)__cvta_generic_to_shared(shared_words()), 0);
    skeleton_walker<COMPACT> walker = {run.spans, setup, setup.cells, setup.root, hot, hot + 4 * pairs_at};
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
    skeleton_setup setup = {tables->resident,
                            tables->skeleton_steps,
                            (const uint32_t *)entries.tables[TABLE_DFA].data,
                            entries.dfa.root,
                            MIN(hot_dfa_cells(exact), exact->shared_budget / 4 - PAIR_WORDS),
                            entries.longest};
    if (!tables->own.shape.drops_spaces && exact->engine != KWS_ENGINE_AC) { // or else every chunk is walked here
        TRY(launch(divert_kernel, warp_each_span(part, stream), error, part.run, setup));
        TRY(run_sifting_engine(exact, part.run, stream, error));
    }
    auto kernel = entries.dfa.dense_cells < entries.dfa.cells ? skeleton_kernel<true> : skeleton_kernel<false>;
    return launch_engine(kernel, exact, part.run, round_up(setup.hot_cells, 4) + PAIR_WORDS, stream, error, setup);
}
