// A slice is as much of a job's text as the scratch memory has room for. This ties its spans to the job's rows.
#pragma once

#include "automaton/rows.h"
#include "device/characters.cuh"
#include "device/engines.cuh"

// What a scanner keeps on the card between kernels and calls.
struct scan_state {
    work_counters counters;
    counter fault;  // the complement of (the first bad row << 8 | its kws_status), or 0
    int64_t events; // in the job's slices so far
};

struct slice {
    engine_run run;
    kws_rows rows;
    character_index characters;
    scan_state *state;
    int64_t *first_rows;   // by span, and one more: the first row that ends after the span's start
    int64_t *totals;       // by span, and one more: counts that a sink takes, and then their prefix sums
    counter *block_totals; // as many: see events.cuh
    bool first;            // of its job
};

// Moves on to the job's next slice. After the last, it has no spans.
static inline void next_slice(slice *part) {
    span_set &spans = part->run.spans;
    spans.origin = spans.start(spans.count);
    spans.count = MIN(divide_up(MAX(spans.size - spans.origin, 0), spans.span_bytes), spans.count);
    part->first = false;
}

// Finds the spans' rows, and sets what is pending.
kws_status prepare_slice(const slice &part, cudaStream_t stream, kws_error *error);
// Turns `totals` into their prefix sums.
kws_status sum_totals(const slice &part, cudaStream_t stream, kws_error *error);

// Every offset is checked. The sinks do it span by span, which also brings the offsets into cache for their searches.
// Rows that are mostly empty could all fall to one warp, so those get a kernel of their own.
SHARED bool sinks_check_rows(const slice &part) {
    return part.rows.count <= part.rows.size;
}

template <class Offset>
DEVICE void check_offsets(const slice &part, int64_t from, int64_t to) {
    constexpr int BATCH = 8; // checked without a branch, so that their loads overlap
    const Offset *starts = (const Offset *)part.rows.offsets;
    const Offset *ends = part.rows.ends ? (const Offset *)part.rows.ends : starts + 1;
    auto check = [&](int64_t row) {
        return check_row(part.rows.ends && row ? ends[row - 1] : 0, starts[row], ends[row], part.rows.size);
    };
    for (int64_t first = from + lane_id(); first < to; first += BATCH * WARP) {
        uint32_t bad = 0;
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            bad |= (check(MIN(first + i * WARP, to - 1)) != KWS_OK) << i;
        if (bad) {
            int64_t row = MIN(first + (__ffs(bad) - 1) * WARP, to - 1);
            atomicMax(&part.state->fault, ~((counter)row << 8 | check(row)));
        }
    }
}

// A whole warp checks the rows from `from` up to `to`.
DEVICE void check_rows(const slice &part, int64_t from, int64_t to) {
    if (part.rows.offset_bits == 32)
        check_offsets<int32_t>(part, from, to);
    else
        check_offsets<int64_t>(part, from, to);
}

// `first_rows` ascends even where offsets don't, so the spans share out all the rows.
DEVICE void check_span_rows(const slice &part, uint32_t span) {
    bool first = part.first && span == 0, last = part.run.spans.start(span + 1) >= part.rows.size;
    if (sinks_check_rows(part))
        check_rows(part, first ? 0 : part.first_rows[span], last ? part.rows.count : part.first_rows[span + 1]);
    __syncwarp();
}

// A position in a row, with that row's edges.
struct place {
    int64_t row, at;
    int32_t before, after; // how many of the row's bytes come before `at`, and from it on

    DEVICE int64_t start() const {
        return at - before;
    }

    DEVICE int64_t end() const {
        return at + after;
    }
};

// Finds the rows of a span's hits, 32 ascending ones at a time.
//
// Where hits are dense, the lanes hold a window of 32 rows, which answers for many hits with no load. Elsewhere they
// sample the rows' ends at a stride that should just cover the hits, and each lane searches on between two samples.
class row_finder {
    const kws_rows &rows;
    int64_t span_start;
    int32_t span_bytes;
    int64_t low, high;    // the rows that are left; the window starts at `low`
    int32_t reached = 0;  // the offset of the last hit so far
    int32_t covered = -1; // where the window ends
    uint32_t passed = 0;  // how far into the window the lane's last hit was
    int2 window = {};

    // A row's edges from the span's start. One that can hold no match starts after everything: bad offsets are
    // reported elsewhere, and here they only must do no harm.
    DEVICE int2 edges(int64_t row) const {
        int64_t start = row_start(&rows, row), end = row_end(&rows, row);
        bool usable = check_row(0, start, end, rows.size) == KWS_OK && start - span_start < span_bytes &&
                      end > span_start && !row_is_skipped(&rows, row);
        return {usable ? (int32_t)(start - span_start) : INT32_MAX, clamped(end)};
    }

    DEVICE int32_t clamped(int64_t position) const {
        return position < span_start ? 0 : MIN(position - span_start, INT32_MAX);
    }

    DEVICE int64_t search(int32_t offset, uint32_t stride) const {
        int64_t sampled = low + (lane_id() + 1) * stride - 1;
        uint32_t part = first_lane_above(sampled < high ? clamped(row_end(&rows, sampled)) : INT32_MAX, offset);
        int64_t from = low + part * stride, to = part == WARP - 1 ? high : MIN(from + stride - 1, high);
        return row_ending_after(&rows, MIN(from, high), to, span_start + offset);
    }

    // Moves the window on if that may cover the hits up to `last`. Gives the stride to search at otherwise.
    DEVICE uint32_t advance(int32_t last) {
        low = MIN(low + from_lane(passed, WARP - 1), high);
        passed = 0;
        float share = __fdividef(last - reached, span_bytes - reached);
        uint32_t stride = 1 + (uint32_t)(fminf(share * 1.25f, 1) * (uint32_t)(high - low) / WARP);
        covered = -1;
        if (stride == 1) {
            window = low + lane_id() <= high ? edges(low + lane_id()) : int2{INT32_MAX, INT32_MAX};
            covered = from_lane(window.y, WARP - 1);
        }
        return stride;
    }

  public:
    DEVICE row_finder(const slice &part, uint32_t span)
        : rows(part.rows), span_start(part.run.spans.start(span)), span_bytes(part.run.spans.span_bytes),
          low(part.first_rows[span]), high(MIN(part.first_rows[span + 1], part.rows.count - 1)) {
    }

    // Whether a match may start there.
    DEVICE bool locate(int32_t offset, place *found) {
        int32_t last = from_lane(offset, WARP - 1);
        uint32_t stride = last < covered ? 1 : advance(last);
        int64_t row;
        int2 own;
        if (last < covered) {
            passed = first_lane_above(window.y, offset);
            row = low + passed;
            own = {from_lane(window.x, passed), from_lane(window.y, passed)};
        } else {
            row = search(offset, stride);
            own = edges(row);
            low = from_lane(row, WARP - 1);
            covered = -1;
        }
        reached = last;
        *found = {row, span_start + offset, offset - own.x, own.y - offset};
        return own.x <= offset && offset < own.y;
    }
};
