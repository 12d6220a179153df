// The one loop over hits: a warp takes a span, a lane takes a hit, finds its row, and hands its events to a sink.
//
// A source says what a hit's events are:
//   cursor open(uint32_t entry, const place &)   for a hit in a row; a default cursor has no events
//   cursor.count                                 how many there are
//   cursor.next()                                gives one as a match, from the last in event order to the first
#pragma once

#include "device/slice.cuh"

constexpr uint32_t VISIT_THREADS = 256, VISIT_WARPS = VISIT_THREADS / WARP;

constexpr uint32_t HITS_AHEAD = 3 * WARP;

struct match {
    uint32_t keyword, length;
};

// A sink overrides what it needs of this. All of a block's threads call open and close, and all of a warp's the rest.
struct basic_sink {
    DEVICE void open() {
    }
    // False passes over the span's hits.
    DEVICE bool begin(const slice &, uint32_t) {
        return true;
    }
    // False passes over the rest of them.
    DEVICE bool wants_more() const {
        return true;
    }
    DEVICE void end(const slice &, uint32_t) {
    }
    DEVICE void close() {
    }
};

template <class Source, class Sink>
DEVICE void visit_hits(const slice &part, uint32_t span, hit_range range, const Source &source, Sink &sink,
                       counter *accepted) {
    const uint32_t *entries = part.run.hits.entries + part.run.spans.first_slot(span);
    const uint16_t *offsets = part.run.hits.offsets + part.run.spans.first_slot(span);
    row_finder finder(part, span);
    for (uint32_t first = range.begin; first < range.end && sink.wants_more(); first += WARP) {
        // Lanes past the end repeat the last hit, which keeps the offsets ascending.
        uint32_t slot = MIN(first + lane_id(), range.end - 1), entry = entries[slot], offset = offsets[slot];
        if (slot + HITS_AHEAD < range.end) {
            prefetch(entries + slot + HITS_AHEAD);
            prefetch(offsets + slot + HITS_AHEAD);
        }
        place where;
        typename Source::cursor events = {};
        if (finder.locate(offset, &where) && first + lane_id() < range.end)
            events = source.open(entry, where);
        if (accepted)
            warp_add(accepted, events.count);
        sink.take(part, where, events);
    }
}

template <class Source, class Sink>
__global__ void __launch_bounds__(VISIT_THREADS)
    visit_kernel(const __grid_constant__ slice part, const __grid_constant__ Source source, Sink sink,
                 counter *accepted) {
    uint32_t span = thread_id() / WARP;
    sink.open();
    if (span < part.run.spans.count) {
        hit_range range = part.run.hits.ranges[span];
        if (sink.begin(part, span) && range.begin < range.end)
            visit_hits(part, span, range, source, sink, accepted);
        sink.end(part, span);
    }
    sink.close();
}

// A job's first visit counts the accepted matches, if work is being counted.
template <class Source, class Sink>
static kws_status visit(const slice &part, const Source &source, const Sink &sink, bool first_visit,
                        cudaStream_t stream, kws_error *error) {
    counter *accepted = first_visit && part.run.count_work ? &part.run.counters->accepted : NULL;
    launch_shape shape = {divide_up(part.run.spans.count, VISIT_WARPS), VISIT_THREADS, 0, stream};
    return launch(visit_kernel<Source, Sink>, shape, error, part, source, sink, accepted);
}

// The lanes whose hits share a row, and their events.
struct row_group {
    uint32_t leader; // the first lane
    uint32_t before; // events in the group's earlier lanes
    uint32_t total;

    DEVICE row_group(int64_t row, uint32_t count) {
        bool leads = __shfl_up_sync(ALL_LANES, row, 1) != row || lane_id() == 0;
        uint32_t leaders = __ballot_sync(ALL_LANES, leads), through = warp_prefix_sum(count);
        uint32_t later = leaders & ~bits_below(lane_id() + 1);
        leader = WARP - 1 - __clz(leaders ^ later);
        uint32_t base = from_lane(through - count, leader);
        before = through - count - base;
        total = from_lane(through, later ? __ffs(later) - 2 : WARP - 1) - base;
    }

    DEVICE bool speaks() const {
        return lane_id() == leader && total;
    }
};
