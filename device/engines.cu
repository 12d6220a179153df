// Puts an automaton on the card, and chooses the engines that run.
#include "device/engines.cuh"

#include <stdlib.h>

#include "device/gpu.h"

constexpr uint32_t STATIC_SHARED_BYTES = 20 << 10; // kept for the kernels' own arrays
constexpr int MOST_SHARED_KB = 200;

// The cost of confirming, in probes for each KiB of text, at which `ac` becomes the faster engine.
constexpr int SMALL_DFA_TOLERANCE = 200;
constexpr int LARGE_DFA_TOLERANCE = 700;
constexpr size_t LARGE_DFA_BYTES = 16 << 20;

uint32_t gpu_tables_needed(const automaton *source, kws_engine engine) {
    if (!source->distinct_count)
        return 0;
    if (engine == KWS_ENGINE_AC)
        return 1 << TABLE_DFA;
    // The entries of a caseless automaton are skeletons. skeletons.cu walks their DFA, or else searches their order.
    uint32_t tables = engine == KWS_ENGINE_PFAC ? 1 << TABLE_TRIE : 1 << TABLE_LOOKUP;
    if (dfa_is_affordable(source))
        return tables | (engine == KWS_ENGINE_AUTO || source->caseless) << TABLE_DFA;
    return tables | (source->caseless ? 1 << TABLE_ORDER | 1 << TABLE_TEXT : 0);
}

static kws_status measure_card(gpu_automaton *self, kws_error *error) {
    int device = 0, processors = 0, shared = 0;
    TRY(gpu_check(cudaGetDevice(&device), "describe itself", error));
    TRY(gpu_check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device), "describe itself",
                  error));
    TRY(gpu_check(cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device), "describe itself",
                  error));
    if (shared < 96 << 10)
        return FAIL(error, KWS_ERROR_NO_DEVICE, "no usable GPU: the card is older than compute capability 8.0");
    self->processors = processors;
    self->shared_budget = MIN(shared - STATIC_SHARED_BYTES, (uint32_t)MOST_SHARED_KB << 10);
    return KWS_OK;
}

// Copies the tables, and the sieve after them, into one allocation.
static kws_status copy_tables(gpu_automaton *self, const table *sources, kws_error *error) {
    uint8_t *copies[TABLE_COUNT + 1];
    auto carve = [&](carver &memory) {
        for (int id = 0; id <= TABLE_COUNT; id++)
            memory.take(&copies[id], sources[id].size);
    };
    TRY(reserve_pieces(&self->memory, carve, error));
    for (int id = 0; id <= TABLE_COUNT; id++)
        TRY(gpu_copy(copies[id], sources[id].data, sources[id].size, cudaStreamPerThread, error));
    for (int id = 0; id < TABLE_COUNT; id++)
        self->tables.tables[id] = {sources[id].size ? copies[id] : nullptr, sources[id].size};
    self->sieve_words = (const uint32_t *)copies[TABLE_COUNT];
    return gpu_stream_wait(cudaStreamPerThread, error);
}

// Copies the fields that go with `needed`, and no others: another thread may be building another table.
static void copy_shapes(automaton *to, const automaton *from, uint32_t needed) {
    memcpy(to, from, offsetof(automaton, dfa));
    if (needed >> TABLE_DFA & 1)
        to->dfa = from->dfa;
    if (needed >> TABLE_TRIE & 1)
        to->trie = from->trie;
    if (needed >> TABLE_LOOKUP & 1)
        to->lookup = from->lookup;
}

kws_status gpu_automaton_upload(gpu_automaton *self, const automaton *source, kws_engine engine, kws_error *error) {
    *self = {};
    self->engine = engine;
    TRY(measure_card(self, error));
    uint32_t needed = gpu_tables_needed(source, engine) | 1 << TABLE_LINKS, *sieve = nullptr;
    copy_shapes(&self->tables, source, needed);
    table sources[TABLE_COUNT + 1] = {};
    if (needed >> TABLE_LOOKUP & 1) {
        TRY(sieve_build(source, self->shared_budget, &self->sieve, &sieve, error));
        sources[TABLE_COUNT] = {sieve, sieve_size(&self->sieve) * sizeof *sieve};
        needed |= 1 << TABLE_TEXT;
    }
    for (int id = 0; id < TABLE_COUNT; id++)
        if (needed >> id & 1)
            sources[id] = source->tables[id];
    kws_status status = copy_tables(self, sources, error);
    free(sieve);
    return status;
}

void carve_engine_run(carver &memory, uint32_t processors, engine_run *run) {
    carve_hit_lists(memory, run->spans, &run->hits);
    // Shorter spans would take more, and a smaller text may get those: it must fit in what this one leaves.
    int64_t positions = (int64_t)run->spans.count * run->spans.span_bytes, warps = processors * ENGINE_WARPS;
    int64_t spare_tiles = MIN(positions / SMALLEST_SPAN, warps);
    memory.take(&run->staging, MIN(positions, warps * CHUNK_BYTES) + spare_tiles * TILE_BYTES);
    memory.take(&run->sampled, processors);
}

// `auto` decides on the card, so that no call waits: the filter takes what it can afford, and `ac` takes the rest.
kws_status run_sifting_engine(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error) {
    size_t dfa_bytes = self->tables.tables[TABLE_DFA].size;
    if (self->engine == KWS_ENGINE_AC)
        return KWS_OK;
    if (self->engine == KWS_ENGINE_PFAC)
        return run_pfac(self, run, stream, error);
    uint32_t tolerance = dfa_bytes < LARGE_DFA_BYTES ? SMALL_DFA_TOLERANCE : LARGE_DFA_TOLERANCE;
    return run_filter(self, run, self->engine == KWS_ENGINE_AUTO && dfa_bytes ? tolerance : 0, stream, error);
}

kws_status run_engine(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error) {
    if (!self->tables.distinct_count)
        return gpu_fill(run.hits.ranges, 0, run.spans.count * sizeof(hit_range), stream, error);
    TRY(run_sifting_engine(self, run, stream, error));
    bool leaves_spans = self->engine == KWS_ENGINE_AC || self->engine == KWS_ENGINE_AUTO;
    return leaves_spans && self->tables.tables[TABLE_DFA].size ? run_ac(self, run, stream, error) : KWS_OK;
}
