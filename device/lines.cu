// Finds the lines of a buffer on the card: each warp counts its span's line feeds, and after a scan writes their rows.
#include <cub/device/device_scan.cuh>

#include "device/scanner.cuh"

constexpr uint32_t LINE_SPAN = 16384, LANE_BYTES = 32;

// A bit for each line feed among the 32 bytes at `at`.
DEVICE uint32_t find_line_feeds(const span_set &spans, int64_t at) {
    uint32_t words[LANE_BYTES / 4], found = 0;
    load_text<LANE_BYTES / 16>(spans, at, words);
#pragma unroll
    for (int i = 0; i < LANE_BYTES / 4; i++)
        found |= (__vseteq4(words[i], 0x0a0a0a0a) * 0x10204080 >> 28) << 4 * i;
    return found;
}

// A line feed that ends the buffer starts no line, so it is left to the code for the last line.
DEVICE uint32_t find_line_breaks(const span_set &spans, int64_t at) {
    return find_line_feeds(spans, at) & bits_below(MIN(MAX(spans.size - 1 - at, 0), 32));
}

static __global__ void count_line_breaks(span_set spans, int64_t *counts) {
    uint32_t span = thread_id() / WARP, count = 0;
    if (span > spans.count)
        return;
#pragma unroll 4
    for (uint32_t offset = lane_id() * LANE_BYTES; offset < LINE_SPAN && span < spans.count;
         offset += WARP * LANE_BYTES)
        count += __popc(find_line_breaks(spans, spans.start(span) + offset));
    count = __reduce_add_sync(ALL_LANES, count);
    if (lane_id() == 0)
        counts[span] = count;
}

DEVICE int64_t end_before_line_feed(const uint8_t *text, int64_t at) {
    return at - (at > 0 && text[at - 1] == '\r');
}

template <class Offset>
static __global__ void write_lines(span_set spans, const int64_t *breaks_before, Offset *starts, Offset *ends) {
    uint32_t span = thread_id() / WARP;
    if (thread_id() == 0) {
        bool ended = spans.text[spans.size - 1] == '\n';
        starts[0] = 0;
        ends[breaks_before[spans.count]] = ended ? end_before_line_feed(spans.text, spans.size - 1) : spans.size;
    }
    if (span >= spans.count)
        return;
    int64_t lines = breaks_before[span];
    for (uint32_t offset = lane_id() * LANE_BYTES; offset < LINE_SPAN; offset += WARP * LANE_BYTES) {
        int64_t at = spans.start(span) + offset;
        uint32_t breaks = find_line_breaks(spans, at), through = warp_prefix_sum(__popc(breaks));
        for (int64_t line = lines + through - __popc(breaks); breaks; breaks &= breaks - 1, line++) {
            ends[line] = end_before_line_feed(spans.text, at + __ffs(breaks) - 1);
            starts[line + 1] = at + __ffs(breaks);
        }
        lines += from_lane(through, WARP - 1);
    }
}

template <class Offset>
static kws_status write_offsets(gpu_scanner *self, const span_set &spans, const int64_t *breaks_before, kws_rows *rows,
                                kws_error *error) {
    Offset *starts = nullptr, *ends = nullptr;
    auto carve = [&](carver &memory) {
        memory.take(&starts, rows->count);
        memory.take(&ends, rows->count);
    };
    TRY(reserve_pieces(&self->line_offsets, carve, error));
    rows->offsets = starts;
    rows->ends = ends;
    TRY(launch(write_lines<Offset>, thread_each((int64_t)spans.count * WARP, self->stream), error, spans, breaks_before,
               starts, ends));
    return gpu_stream_wait(self->stream, error);
}

kws_status gpu_split_lines(gpu_scanner *self, const void *bytes, int64_t size, kws_rows *rows, kws_error *error) {
    *rows = {bytes, size, 0, nullptr, nullptr, size > INT32_MAX ? 64 : 32, KWS_MEMORY_DEVICE};
    if (!size)
        return KWS_OK;
    span_set spans = spans_over(bytes, size, LINE_SPAN, INT64_MAX);
    int64_t *counts = nullptr, breaks = 0;
    uint8_t *scan_memory = nullptr;
    size_t scan_bytes = 0;
    auto scan = [&] {
        return gpu_check(cub::DeviceScan::ExclusiveSum(scan_memory, scan_bytes, counts, spans.count + 1, self->stream),
                         "count lines", error);
    };
    auto carve = [&](carver &memory) {
        memory.take(&counts, spans.count + 1);
        memory.take(&scan_memory, scan_bytes);
    };
    TRY(scan());
    TRY(reserve_pieces(&self->line_counts, carve, error));
    TRY(launch(count_line_breaks, thread_each((spans.count + 1LL) * WARP, self->stream), error, spans, counts));
    TRY(scan());
    TRY(gpu_copy(&breaks, counts + spans.count, sizeof breaks, self->stream, error));
    TRY(gpu_stream_wait(self->stream, error));
    rows->count = breaks + 1;
    return (rows->offset_bits == 32 ? write_offsets<int32_t> : write_offsets<int64_t>)(self, spans, counts, rows,
                                                                                       error);
}
