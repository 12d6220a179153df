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
    int64_t row, start, end, at;
};

// Finds the rows of a span's hits, 32 ascending ones at a time.
struct row_finder {
    const kws_rows &rows;
    int64_t span_start;
    uint32_t span_bytes;
    int64_t low, high;    // the rows that are left
    uint32_t reached = 0; // the offset of the last hit so far

    DEVICE row_finder(const slice &part, uint32_t span)
        : rows(part.rows), span_start(part.run.spans.start(span)), span_bytes(part.run.spans.span_bytes),
          low(part.first_rows[span]), high(MIN(part.first_rows[span + 1], part.rows.count - 1)) {
    }

    // The lanes sample the rows' ends at a stride that should just cover these hits. Where hits are dense the stride
    // is 1 and that settles it; elsewhere each lane searches on between two samples.
    DEVICE int64_t row_of(uint32_t offset) {
        uint32_t last = from_lane(offset, WARP - 1);
        float share = __fdividef(last - reached, span_bytes - reached);
        uint32_t stride = 1 + (uint32_t)(fminf(share * 1.25f, 1) * (uint32_t)(high - low) / WARP);
        int64_t sampled = low + (lane_id() + 1) * stride - 1;
        int64_t end = sampled < high ? row_end(&rows, sampled) - span_start : INT32_MAX;
        uint32_t part = first_lane_above(MIN(end, INT32_MAX), offset);
        int64_t from = low + part * stride, to = part == WARP - 1 ? high : MIN(from + stride - 1, high);
        int64_t row = row_ending_after(&rows, MIN(from, high), to, span_start + offset);
        low = from_lane(row, WARP - 1);
        reached = last;
        return row;
    }

    // Whether a match may start there. Bad offsets are reported elsewhere; here they only must do no harm.
    DEVICE bool locate(uint32_t offset, place *found) {
        int64_t row = row_of(offset);
        *found = {row, row_start(&rows, row), row_end(&rows, row), span_start + offset};
        return found->start >= 0 && found->start <= found->at && found->at < found->end && found->end <= rows.size &&
               !row_is_skipped(&rows, row);
    }
};
