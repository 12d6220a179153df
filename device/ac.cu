// The `ac` engine: the walk of tiles.cuh, over the text's own bytes.
#include "device/tiles.cuh"

template <bool COMPACT>
struct byte_walker : state_table {
    static constexpr bool FOLDS = false;
    uint32_t root, longest_halo;

    DEVICE uint32_t walk(uint32_t *state, const uint32_t *words, int count, uint32_t *states) const {
        uint32_t found = 0;
#pragma unroll
        for (int i = 7; i >= 0; i--) {
            if (i < count)
                *state = next<COMPACT>(*state, classes[byte_of(words[i / 4], i % 4)]);
            found = __funnelshift_l(states[i] = *state, found, 1);
        }
        return found;
    }
};

DEVICE bool block_has_work(const engine_run &run) {
    bool pending = false;
    for (uint32_t span = threadIdx.x * gridDim.x + blockIdx.x; span < run.spans.count; span += thread_count())
        pending |= run.hits.pending[span] > 0;
    return __syncthreads_or(pending);
}

template <bool COMPACT>
__global__ void __launch_bounds__(ENGINE_THREADS, 1)
    ac_kernel(const __grid_constant__ engine_run run, const __grid_constant__ automaton tables, uint32_t hot_cells) {
    if (!block_has_work(run))
        return;
    state_table dfa = {(const uint32_t *)tables.tables[TABLE_DFA].data, copy_classes(tables), hot_cells};
    byte_walker<COMPACT> walker = {dfa, tables.dfa.root, MIN(tables.longest - 1, TILE_BYTES)};
    copy_to_shared(dfa.cells, hot_cells);
    __syncthreads();
    chunk_walk<byte_walker<COMPACT>> walk = {run, walker};
    uint32_t scanned = 0;
    for (uint32_t span = first_span(); span < run.spans.count; span += span_step()) {
        int32_t length = run.hits.pending[span];
        if (!length)
            continue;
        // No tile follows the first one walked, so it takes the full halo, and any more as chunks that own no hits.
        int32_t end = round_up(length + tables.longest - 1 - walker.longest_halo, CHUNK_BYTES);
        hit_range range = {run.spans.span_bytes, run.spans.span_bytes};
        walk.carried = STATE_DEAD;
        for (int32_t chunk = end - CHUNK_BYTES; chunk >= 0; chunk -= CHUNK_BYTES)
            walk.take(span, chunk, length, &range);
        if (lane_id() == 0)
            run.hits.ranges[span] = range;
        scanned += length;
    }
    warp_add(&run.counters->engine_bytes[KWS_ENGINE_AC], lane_id() == 0 ? scanned : 0);
}

kws_status run_ac(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error) {
    uint32_t hot_cells = hot_dfa_cells(self);
    auto kernel = self->tables.dfa.dense_cells < self->tables.dfa.cells ? ac_kernel<true> : ac_kernel<false>;
    return launch_engine(kernel, self, run, round_up(hot_cells, 4), stream, error, self->tables, hot_cells);
}
