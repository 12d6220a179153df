// The GPU engines. Each turns the pending spans of flat text into hit lists, and knows nothing of rows or options.
#pragma once

#include "automaton/sieve.h"
#include "device/spans.cuh"

// An engine's block fills a multiprocessor, so its tables are copied to shared memory once for each.
constexpr uint32_t ENGINE_THREADS = 1024, ENGINE_WARPS = ENGINE_THREADS / WARP;

// An automaton on the card, with the tables that its engine needs.
struct gpu_automaton {
    automaton tables;
    sieve_shape sieve;
    const uint32_t *sieve_words;
    kws_engine engine;
    uint32_t processors, shared_budget; // of the card
    gpu_buffer memory;
};

// Running totals on the card.
struct work_counters {
    counter engine_bytes[4];
    counter tiles, transitions, halo_bytes, candidates, accepted, overflowed_rows;
};

// One run of an engine. The caller sets `hits.pending`, and empties the ranges of spans that have nothing pending.
struct engine_run {
    span_set spans;
    hit_lists hits;
    uint32_t *staging; // for `ac`: a chunk's states, for each warp
    uint32_t *sampled; // for `auto`: the cost of confirming a sample, for each block
    work_counters *counters;
    bool count_work; // whether to fill more than `engine_bytes`
};

kws_status gpu_automaton_upload(gpu_automaton *self, const automaton *source, kws_engine engine, kws_error *error);
// Takes a run's scratch, for the spans that it has.
void carve_engine_run(carver &memory, uint32_t processors, engine_run *run);
kws_status run_engine(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error);
// Its first half: `pfac` or the filter. What is left pending is for a DFA.
kws_status run_sifting_engine(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error);

// Each engine's launcher. With `tolerance`, the filter leaves pending the spans that would cost it more than that.
kws_status run_ac(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error);
kws_status run_pfac(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error);
kws_status run_filter(const gpu_automaton *self, const engine_run &run, uint32_t tolerance, cudaStream_t stream,
                      kws_error *error);

template <class... Parameters, class... Arguments>
static kws_status launch_engine(void (*kernel)(Parameters...), const gpu_automaton *self, const engine_run &run,
                                uint32_t shared_words, cudaStream_t stream, kws_error *error, Arguments... arguments) {
    size_t shared_bytes = shared_words * sizeof(uint32_t);
    if (shared_bytes > 16 << 10) // always to the same size, as other threads launch this kernel too
        TRY(gpu_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, self->shared_budget),
                      "reserve shared memory", error));
    // Each block copies the tables, so the short spans of one chunk share one, as far as it has warps.
    int64_t blocks = divide_up(run.spans.count, MIN(divide_up(CHUNK_BYTES, run.spans.span_bytes), ENGINE_WARPS));
    launch_shape shape = {MIN(blocks, self->processors), ENGINE_THREADS, shared_bytes, stream};
    return launch(kernel, shape, error, run, arguments...);
}

// Spans are dealt to the blocks in turn, so that a short text, or a costly part of a long one, spreads over the chip.
DEVICE uint32_t first_span() {
    return threadIdx.x / WARP * gridDim.x + blockIdx.x;
}

DEVICE uint32_t span_step() {
    return ENGINE_WARPS * gridDim.x;
}

// The block's copy of a table's first words. Tables are padded to whole vectors.
DEVICE uint32_t *shared_words() {
    extern __shared__ uint4 shared_vectors[];
    return (uint32_t *)shared_vectors;
}

DEVICE void copy_to_shared(const uint32_t *table, uint32_t words, uint32_t to = 0) {
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < (words + 3) / 4; i += ENGINE_THREADS)
        ((uint4 *)(shared_words() + to))[i] = ((const uint4 *)table)[i];
}

DEVICE const uint8_t *copy_classes(const automaton &tables) {
    __shared__ uint32_t classes[64];
    if (threadIdx.x < 64)
        classes[threadIdx.x] = ((const uint32_t *)tables.classes)[threadIdx.x];
    return (const uint8_t *)classes;
}
