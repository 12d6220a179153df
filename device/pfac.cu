// The `pfac` engine: a walk of the failureless trie from every byte.
//
// Most walks die within a few steps, so every position takes those steps in shared memory with no branch. Only walks
// that are still alive, have passed an entry or have left shared memory are then followed to their end.
#include "device/candidates.cuh"
#include "device/states.cuh"

constexpr int PFAC_SHARED_KB = 160;

struct pfac_engine : state_table {
    static constexpr uint32_t STEPS_IN_TEST = 4;
    const span_set &spans;
    uint32_t root;

    // A state with a flag, or past the hot cells, reads the cell after them. That holds STATE_HIT, and so stays.
    DEVICE uint32_t test(const uint32_t *text) const {
        uint32_t byte_classes[SIEVE_POSITIONS + STEPS_IN_TEST - 1], survivors = 0;
#pragma unroll
        for (int at = 0; at < COUNT_OF(byte_classes); at++)
            byte_classes[at] = classes[byte_of(text[at / 4], at % 4)];
#pragma unroll
        for (int at = 0; at < SIEVE_POSITIONS; at++) {
            uint32_t state = root;
#pragma unroll
            for (int step = 0; step < STEPS_IN_TEST; step++)
                state = shared_words()[min(state + byte_classes[at + step], hot_cells)];
            if (state != STATE_DEAD)
                survivors |= 1U << at;
        }
        return survivors;
    }

    DEVICE uint32_t confirm(int64_t at, uint32_t *work) const {
        uint32_t state = root, deepest = STATE_DEAD;
        while (state != STATE_DEAD && at < spans.size) {
            uint64_t word = text_word(spans.text, spans.size, at);
            for (int64_t end = MIN(at + 8, spans.size); state != STATE_DEAD && at < end; at++, word >>= 8, ++*work) {
                state = next<true>(state, classes[word & 255]);
                deepest = state & STATE_HIT ? state : deepest;
            }
        }
        return deepest == STATE_DEAD ? NO_ENTRY : state_entry(cells, deepest);
    }
};

__global__ void __launch_bounds__(ENGINE_THREADS, 1)
    pfac_kernel(const __grid_constant__ engine_run run, const __grid_constant__ automaton tables, uint32_t hot_cells) {
    state_table trie = {(const uint32_t *)tables.tables[TABLE_TRIE].data, copy_classes(tables), hot_cells};
    pfac_engine engine = {trie, run.spans, tables.trie.root};
    copy_to_shared(engine.cells, hot_cells);
    __syncthreads();
    if (threadIdx.x == 0)
        shared_words()[hot_cells] = STATE_HIT;
    __syncthreads();
    scan_candidates(run, engine, KWS_ENGINE_PFAC, NO_BUDGET);
}

kws_status run_pfac(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error) {
    uint32_t room = MIN((uint32_t)PFAC_SHARED_KB << 10, self->shared_budget) / 4 - 4;
    uint32_t hot_cells = MIN(self->tables.trie.dense_cells, room);
    return launch_engine(pfac_kernel, self, run, round_up(hot_cells + 1, 4), stream, error, self->tables, hot_cells);
}
