// The `filter` engine: a sieve in shared memory, with its survivors confirmed in a hash table.
#include "automaton/lookup.h"
#include "device/candidates.cuh"

constexpr int SAMPLED_FROM_KB = 8192; // for less text, a sample costs more than the wrong engine would
// One span left to `ac` keeps the card waiting for one warp, so only a true flood justifies it.
constexpr uint32_t FLOOD_FACTOR = 8;

struct filter_engine {
    static constexpr uint32_t STEPS_IN_TEST = 0;
    const span_set &spans;
    const automaton &tables;
    const sieve_shape &sieve;

    DEVICE uint32_t test(uint32_t *text) const {
        return sieve_test(&sieve, shared_words(), text);
    }

    DEVICE uint32_t confirm(int64_t at, uint32_t *work) const {
        return lookup_longest(&tables, spans.text, spans.size, at, work);
    }
};

struct filter_setup {
    automaton tables;
    sieve_shape sieve;
    const uint32_t *sieve_words;
    uint32_t tolerance; // the cost for each KiB above which `ac` is faster, or 0 to scan whatever it costs
    bool sampled;
};

DEVICE filter_engine load_engine(const engine_run &run, const filter_setup &setup) {
    copy_to_shared(setup.sieve_words, sieve_size(&setup.sieve));
    __syncthreads();
    return {run.spans, setup.tables, setup.sieve};
}

// Each warp scans one step from its share of the spans, and each block notes the mean cost.
__global__ void __launch_bounds__(ENGINE_THREADS, 1)
    sample_kernel(const __grid_constant__ engine_run run, const __grid_constant__ filter_setup setup) {
    __shared__ uint32_t total, taken;
    if (threadIdx.x == 0)
        total = taken = 0;
    filter_engine engine = load_engine(run, setup);
    uint32_t rounds = divide_up((int64_t)run.spans.count - first_span(), span_step()),
             scatter = first_span() * 40503 >> 4;
    uint32_t span = first_span() + scatter % MAX(rounds, 1) * span_step();
    uint32_t steps = span < run.spans.count ? max(run.hits.pending[span], 0) / STEP_BYTES : 0;
    if (steps) {
        uint32_t from = (scatter >> 4) % steps * STEP_BYTES, budget = FLOOD_FACTOR * setup.tolerance;
        span_scan<filter_engine> scan = {run, engine, span};
        scan.scan(from, from + STEP_BYTES, budget);
        if (lane_id() == 0) {
            atomicAdd(&total, MIN(scan.cost(), budget));
            atomicAdd(&taken, 1);
        }
    }
    __syncthreads();
    if (threadIdx.x == 0)
        run.sampled[blockIdx.x] = total / MAX(taken, 1);
}

DEVICE uint32_t sampled_cost(const engine_run &run) {
    uint32_t total = 0;
    for (uint32_t block = lane_id(); block < gridDim.x; block += WARP)
        total += run.sampled[block];
    return __reduce_add_sync(ALL_LANES, total) / gridDim.x;
}

__global__ void __launch_bounds__(ENGINE_THREADS, 1)
    filter_kernel(const __grid_constant__ engine_run run, const __grid_constant__ filter_setup setup) {
    if (setup.sampled && sampled_cost(run) > setup.tolerance)
        return;
    uint32_t budget = FLOOD_FACTOR * setup.tolerance * divide_up(run.spans.span_bytes, STEP_BYTES);
    scan_candidates(run, load_engine(run, setup), KWS_ENGINE_FILTER, budget ? budget : NO_BUDGET);
}

kws_status run_filter(const gpu_automaton *self, const engine_run &run, uint32_t tolerance, cudaStream_t stream,
                      kws_error *error) {
    bool sampled = tolerance && (int64_t)run.spans.count * run.spans.span_bytes >= (int64_t)SAMPLED_FROM_KB << 10;
    filter_setup setup = {self->tables, self->sieve, self->sieve_words, tolerance, sampled};
    uint32_t words = round_up(sieve_size(&self->sieve), 4);
    if (sampled)
        TRY(launch_engine(sample_kernel, self, run, words, stream, error, setup));
    return launch_engine(filter_kernel, self, run, words, stream, error, setup);
}
