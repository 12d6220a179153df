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
    int64_t *first_rows; // by span, and one more: the first row that ends after the span's start
    int64_t *totals;     // by span, and one more: counts that a sink takes, and then their prefix sums
    bool first;          // of its job
};

// Finds the spans' rows and sets what is pending. For a job's first slice, it also checks all the offsets.
kws_status prepare_slice(const slice &part, cudaStream_t stream, kws_error *error);
// Turns `totals` into prefix sums that go on from the slice before. `*total`, unless NULL, gets the sum so far.
kws_status sum_totals(const slice &part, int64_t *total, cudaStream_t stream, kws_error *error);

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
