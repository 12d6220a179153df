// The one loop over hits: a warp takes a span, a lane takes a hit, finds its row, and hands its events to a sink.
//
// A source says what a hit's events are:
//   hit fetch(size_t slot, uint32_t entry)       loads what it needs of a hit, a round ahead of its use
//   cursor open(hit, const place &)              for a hit in a row; a default cursor has no events
//   cursor.count                                 how many there are
//   cursor.next()                                gives one as a match, from the last in event order to the first
#pragma once

#include "automaton/match.h"
#include "device/slice.cuh"

constexpr uint32_t VISIT_THREADS = 256, VISIT_WARPS = VISIT_THREADS / WARP;

// A sink overrides what it needs of this. All of a block's threads call open and close, and all of a warp's the rest.
struct basic_sink {
    static constexpr int BLOCKS = 4; // on a multiprocessor, at least, which caps the registers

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
                       bool counted) {
    size_t first_slot = part.run.spans.first_slot(span);
    const uint32_t *entries = part.run.hits.entries + first_slot;
    const uint16_t *offsets = part.run.hits.offsets + first_slot;
    // Lanes past the end repeat the last hit, which keeps the offsets ascending.
    auto slot = [&](uint32_t first) { return MIN(first + lane_id(), range.end - 1); };
    uint32_t next_offset = offsets[slot(range.begin)], later_entry = entries[slot(range.begin + WARP)];
    auto next_hit = source.fetch(first_slot + slot(range.begin), entries[slot(range.begin)]);
    row_finder finder(part, span);
    for (uint32_t first = range.begin; first < range.end && sink.wants_more(); first += WARP) {
        auto hit = next_hit;
        uint32_t offset = next_offset;
        next_hit = source.fetch(first_slot + slot(first + WARP), later_entry);
        next_offset = offsets[slot(first + WARP)];
        later_entry = entries[slot(first + 2 * WARP)];
        place where;
        typename Source::cursor events = {};
        if (finder.locate(offset, &where) && first + lane_id() < range.end)
            events = source.open(hit, where);
        if (counted)
            warp_add(&part.run.counters->accepted, events.count);
        sink.take(part, where, events);
    }
}

// A source may overload this, to give a lighter one for the spans that allow it.
template <class Source, class Use>
DEVICE void with_source(const Source &source, uint32_t, Use use) {
    use(source);
}

// A job's first visit to a span also checks its rows and, if work is being counted, counts its matches.
template <class Source, class Sink>
DEVICE void visit_span(const slice &part, const Source &source, Sink &sink, bool first_visit) {
    uint32_t span = thread_id() / WARP;
    if (span >= part.run.spans.count)
        return;
    hit_range range = part.run.hits.ranges[span];
    if (first_visit)
        check_span_rows(part, span);
    if (sink.begin(part, span) && range.begin < range.end)
        with_source(source, span, [&](const auto &chosen) {
            visit_hits(part, span, range, chosen, sink, first_visit && part.run.count_work);
        });
    sink.end(part, span);
}

template <class Source, class Sink, bool FIRST_VISIT>
__global__ void __launch_bounds__(VISIT_THREADS, Sink::BLOCKS)
    visit_kernel(const __grid_constant__ slice part, const __grid_constant__ Source source, Sink sink) {
    sink.open();
    visit_span(part, source, sink, FIRST_VISIT);
    sink.close();
}

static inline launch_shape warp_each_span(const slice &part, cudaStream_t stream) {
    return {divide_up(part.run.spans.count, VISIT_WARPS), VISIT_THREADS, 0, stream};
}

template <bool FIRST_VISIT, class Source, class Sink>
static kws_status visit(const slice &part, const Source &source, const Sink &sink, cudaStream_t stream,
                        kws_error *error) {
    return launch(visit_kernel<Source, Sink, FIRST_VISIT>, warp_each_span(part, stream), error, part, source, sink);
}

// Gives `use` the keyword and offsets of each of a hit's events, from the last to the first.
template <class Cursor, class Use>
DEVICE void for_each_event(const slice &part, const place &where, Cursor &events, Use use) {
    if (!part.characters.inner) {
#pragma unroll 1
        for (uint32_t left = events.count; left; left--) {
            match found = events.next();
            use(found.keyword, where.before, where.before + found.length);
        }
    } else if (events.count) {
        row_offsets offset_of(part.characters, where.start(), where.end());
#pragma unroll 1
        for (uint32_t left = events.count, start = offset_of(where.at); left; left--) {
            match found = events.next();
            use(found.keyword, start, offset_of(where.at + found.length));
        }
    }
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
