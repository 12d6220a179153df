#include "device/slice.cuh"

#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

constexpr int ROWS_A_THREAD = 16;

DEVICE void prepare_span(const slice &part, uint32_t span) {
    const span_set &spans = part.run.spans;
    int64_t start = spans.start(span), row = row_ending_after(&part.rows, 0, part.rows.count, start);
    part.first_rows[span] = row;
    if (span == spans.count)
        return;
    int64_t length = MIN(spans.size - start, spans.span_bytes);
    bool has_rows = row < part.rows.count && row_start(&part.rows, row) < start + length;
    part.run.hits.pending[span] = has_rows ? length : 0;
    part.run.hits.ranges[span] = {};
}

// The block's rows are first checked without a branch, so that their loads overlap.
template <class Offset>
DEVICE void check_rows(const slice &part, int64_t first) {
    const Offset *starts = (const Offset *)part.rows.offsets;
    const Offset *ends = part.rows.ends ? (const Offset *)part.rows.ends : starts + 1;
    auto check = [&](int64_t row) {
        return check_row(part.rows.ends && row ? ends[row - 1] : 0, starts[row], ends[row], part.rows.size);
    };
    auto row_at = [&](int i) { return MIN(first + i * blockDim.x + threadIdx.x, part.rows.count - 1); };
    uint32_t bad = 0;
#pragma unroll
    for (int i = 0; i < ROWS_A_THREAD; i++)
        bad |= (check(row_at(i)) != KWS_OK) << i;
    if (bad) {
        int64_t row = row_at(__ffs(bad) - 1);
        atomicMax(&part.state->fault, ~((counter)row << 8 | check(row)));
    }
}

// The first blocks take the spans, whose searches are slow but few, while the others stream through the offsets.
static __global__ void prepare_kernel(const __grid_constant__ slice part, uint32_t span_blocks) {
    if (blockIdx.x < span_blocks) {
        if (thread_id() <= part.run.spans.count)
            prepare_span(part, thread_id());
        return;
    }
    int64_t first = (int64_t)(blockIdx.x - span_blocks) * blockDim.x * ROWS_A_THREAD;
    if (part.rows.offset_bits == 32)
        check_rows<int32_t>(part, first);
    else
        check_rows<int64_t>(part, first);
}

kws_status prepare_slice(const slice &part, cudaStream_t stream, kws_error *error) {
    launch_shape shape = thread_each(part.run.spans.count + 1, stream);
    uint32_t span_blocks = shape.blocks;
    if (part.first)
        shape.blocks += divide_up(part.rows.count, shape.threads * ROWS_A_THREAD);
    return launch(prepare_kernel, shape, error, part, span_blocks);
}

constexpr uint32_t SUM_THREADS = WARP * WARP;

// Spans are few enough for one block, which saves the launches of a device-wide scan. Each warp takes a share.
static __global__ void __launch_bounds__(SUM_THREADS) sum_kernel(const __grid_constant__ slice part, int64_t *total) {
    using block_scan = cub::BlockScan<int64_t, SUM_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    using warp_scan = cub::WarpScan<int64_t>;
    __shared__ block_scan::TempStorage block_storage;
    __shared__ warp_scan::TempStorage warp_storage[WARP];
    uint32_t count = part.run.spans.count, share = divide_up(count, SUM_THREADS) * WARP, warp = threadIdx.x / WARP;
    uint32_t from = warp * share, to = MIN(from + share, count);
    int64_t own = threadIdx.x == 0 && !part.first ? part.state->events : 0, earlier = own, running, sum;
#pragma unroll 8
    for (uint32_t span = from + lane_id(); span < to; span += WARP)
        own += part.totals[span];
    block_scan(block_storage).ExclusiveSum(own, running, sum);
    running = from_lane(running + earlier, 0);
    for (; from < to; from += WARP) {
        uint32_t span = from + lane_id();
        int64_t before, added;
        warp_scan(warp_storage[warp]).ExclusiveSum(span < to ? part.totals[span] : 0, before, added);
        if (span < to)
            part.totals[span] = running + before;
        running += added;
    }
    if (threadIdx.x == 0) {
        part.totals[count] = part.state->events = sum;
        if (total)
            *total = sum;
    }
}

kws_status sum_totals(const slice &part, int64_t *total, cudaStream_t stream, kws_error *error) {
    return launch(sum_kernel, {1, SUM_THREADS, 0, stream}, error, part, total);
}
