#include "device/slice.cuh"

#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

constexpr uint32_t ROWS_A_WARP = 1024;

DEVICE void prepare_span(const slice &part, uint32_t span) {
    const span_set &spans = part.run.spans;
    int64_t start = spans.start(span), row = row_ending_after(&part.rows, 0, part.rows.count, start);
    part.first_rows[span] = row;
    part.block_totals[span] = 0;
    if (span == spans.count)
        return;
    int64_t length = MIN(spans.size - start, spans.span_bytes);
    bool has_rows = row < part.rows.count && row_start(&part.rows, row) < start + length;
    part.run.hits.pending[span] = has_rows ? length : 0;
    part.run.hits.ranges[span] = {};
    if (part.run.hits.wide)
        part.run.hits.wide[span] = 0;
}

static __global__ void prepare_kernel(const __grid_constant__ slice part) {
    if (thread_id() <= part.run.spans.count)
        prepare_span(part, thread_id());
}

static __global__ void check_kernel(const __grid_constant__ slice part) {
    int64_t first = thread_id() / WARP * ROWS_A_WARP;
    check_rows(part, first, MIN(first + ROWS_A_WARP, part.rows.count));
}

kws_status prepare_slice(const slice &part, cudaStream_t stream, kws_error *error) {
    if (part.first && !sinks_check_rows(part))
        TRY(launch(check_kernel, thread_each(divide_up(part.rows.count, ROWS_A_WARP) * WARP, stream), error, part));
    return launch(prepare_kernel, thread_each(part.run.spans.count + 1, stream), error, part);
}

constexpr uint32_t SUM_THREADS = WARP * WARP;

// Spans are few enough for one block, which saves the launches of a device-wide scan. Each warp takes a share.
static __global__ void __launch_bounds__(SUM_THREADS) sum_kernel(const __grid_constant__ slice part) {
    using block_scan = cub::BlockScan<int64_t, SUM_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    using warp_scan = cub::WarpScan<int64_t>;
    __shared__ block_scan::TempStorage block_storage;
    __shared__ warp_scan::TempStorage warp_storage[WARP];
    uint32_t count = part.run.spans.count, share = divide_up(count, SUM_THREADS) * WARP, warp = threadIdx.x / WARP;
    uint32_t from = warp * share, to = MIN(from + share, count);
    int64_t own = 0, running, sum;
#pragma unroll 8
    for (uint32_t span = from + lane_id(); span < to; span += WARP)
        own += part.totals[span];
    block_scan(block_storage).ExclusiveSum(own, running, sum);
    running = from_lane(running, 0);
    for (; from < to; from += WARP) {
        uint32_t span = from + lane_id();
        int64_t before, added;
        warp_scan(warp_storage[warp]).ExclusiveSum(span < to ? part.totals[span] : 0, before, added);
        if (span < to)
            part.totals[span] = running + before;
        running += added;
    }
    if (threadIdx.x == 0)
        part.totals[count] = sum;
}

kws_status sum_totals(const slice &part, cudaStream_t stream, kws_error *error) {
    return launch(sum_kernel, {1, SUM_THREADS, 0, stream}, error, part);
}
