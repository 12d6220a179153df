// Allowed phrases. A match is dropped if it ends by the furthest end of those that start where it does or before,
// which is a running maximum: first within each span, and then over the spans. It needs no reset, as no phrase
// reaches past its row.
#include <cub/block/block_scan.cuh>

#include "device/confirm.cuh"

struct allowing_sink : basic_sink {
    hit_context context;
    int64_t *ends;
    int64_t span_start = 0;
    int32_t reach = 0;

    DEVICE bool begin(const slice &part, uint32_t span) {
        span_start = part.run.spans.start(span);
        return true;
    }

    DEVICE void take(const slice &, const place &where, hit_source::cursor &hit) {
        int32_t offset = where.at - span_start;
        candidate here = candidate_at(where, hit.entry);
        uint32_t length = hit.count ? longest_allowed(&context.scope, &here) : 0;
        int32_t end = max(warp_running_max(length ? offset + length : 0), reach);
        if (hit.count)
            context.word(where.at) = max(end - offset, 0);
        reach = from_lane(end, WARP - 1);
    }

    DEVICE void end(const slice &, uint32_t span) {
        if (lane_id() == 0)
            ends[span] = span_start + reach;
    }
};

constexpr uint32_t SPREAD_THREADS = 1024, SPREAD_ITEMS = 9;
constexpr int64_t NO_END = INT32_MIN; // before any span

// `*carried` is read before anything is written, so it may be what the slice before left after its last span.
static __global__ void __launch_bounds__(SPREAD_THREADS)
    spread_kernel(int64_t *ends, uint32_t count, const int64_t *carried) {
    using block_scan = cub::BlockScan<int64_t, SPREAD_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ block_scan::TempStorage storage;
    auto later = [](int64_t a, int64_t b) { return max(a, b); };
    int64_t running = carried ? *carried : NO_END;
    for (uint32_t first = 0; first <= count; first += SPREAD_THREADS * SPREAD_ITEMS) {
        uint32_t own = first + threadIdx.x * SPREAD_ITEMS;
        int64_t items[SPREAD_ITEMS], furthest;
        for (uint32_t i = 0; i < SPREAD_ITEMS; i++)
            items[i] = own + i < count ? ends[own + i] : NO_END;
        __syncthreads();
        block_scan(storage).ExclusiveScan(items, items, running, later, furthest);
        for (uint32_t i = 0; i < SPREAD_ITEMS && own + i <= count; i++)
            ends[own + i] = items[i];
        running = max(running, furthest);
    }
}

kws_status spread_ends(const slice &part, int64_t *ends, const int64_t *carried, cudaStream_t stream,
                       kws_error *error) {
    return launch(spread_kernel, {1, SPREAD_THREADS, 0, stream}, error, ends, part.run.spans.count,
                  part.first ? nullptr : carried);
}

kws_status find_allowed(const gpu_matcher *tables, const slice &part, const option_memory &memory, const scan_job &job,
                        cudaStream_t stream, kws_error *error) {
    allowing_sink sink = {{}, {tables, part, memory, job}, memory.allowed_ends};
    TRY(visit<false>(part, hit_source{}, sink, stream, error));
    return spread_ends(part, memory.allowed_ends, memory.allowed_ends + memory.most_spans, stream, error);
}
