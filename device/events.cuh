// The sink for the complete list of events. One kernel counts a block's events, learns how many come before them,
// and writes them in place, so the list is ordered without a sort and the host need not know its length.
#pragma once

#include <cub/warp/warp_reduce.cuh>

#include "automaton/job.h"
#include "device/visit.cuh"

struct total_sink : basic_sink {
    int64_t total = 0;

    template <class Cursor>
    DEVICE void take(const slice &, const place &, Cursor &events) {
        total += __reduce_add_sync(ALL_LANES, events.count);
    }
};

// Writes events from a given number on. Where events are dense, writing them is the whole cost, so
// they pass through a ring in shared memory and leave in aligned runs of 32.
struct event_sink : basic_sink {
    static constexpr uint32_t RING = 128;
    kws_events room;
    int64_t first_row;
    // Events are numbered from `base`, an aligned place in the output, and the ring holds `tail` up to `head`.
    int64_t base = 0;
    uint32_t tail = 0, head = 0;

    struct ring {
        int64_t rows[RING];
        int32_t keywords[RING];
        int2 offsets[RING];
    };

    DEVICE ring &own_ring() const {
        __shared__ ring rings[VISIT_WARPS];
        return rings[threadIdx.x / WARP];
    }

    DEVICE void store(int64_t number, int64_t row, int32_t keyword, int2 offsets) const {
        if ((uint64_t)number >= (uint64_t)room.count)
            return;
        __stcs(room.row + number, first_row + row);
        __stcs(room.keyword_id + number, keyword);
        __stcs(room.start + number, offsets.x);
        __stcs(room.end + number, offsets.y);
    }

    DEVICE void flush(uint32_t to) {
        __syncwarp();
#pragma unroll 1
        for (uint32_t number = (tail & ~(WARP - 1)) + lane_id(); number < to; number += WARP) {
            uint32_t slot = number % RING;
            if (number >= tail)
                store(base + number, own_ring().rows[slot], own_ring().keywords[slot], own_ring().offsets[slot]);
        }
        tail = to;
        __syncwarp();
    }

    DEVICE void start_at(int64_t number) {
        tail = head = number & (WARP - 1);
        base = number - head;
    }

    DEVICE bool wants_more() const {
        return base + tail < room.count;
    }

    // For more events than the ring holds.
    template <class Cursor>
    DEVICE void write_directly(const slice &part, const place &where, Cursor &events, uint32_t through,
                               uint32_t total) {
        int64_t number = base + head + through;
        for_each_event(part, where, events, [&](int32_t keyword, int32_t start, int32_t end) {
            store(--number, where.row, keyword, {start, end});
        });
        start_at(base + head + total);
    }

    template <class Cursor>
    DEVICE void take(const slice &part, const place &where, Cursor &events) {
        uint32_t through = warp_prefix_sum(events.count), total = from_lane(through, WARP - 1);
        if (head - tail + total > RING)
            flush(head);
        if (total > RING)
            return write_directly(part, where, events, through, total);
        uint32_t number = head + through;
        for_each_event(part, where, events, [&](int32_t keyword, int32_t start, int32_t end) {
            uint32_t slot = --number % RING;
            own_ring().rows[slot] = where.row;
            own_ring().keywords[slot] = keyword;
            own_ring().offsets[slot] = {start, end};
        });
        head += total;
        if ((head & ~(WARP - 1)) > tail)
            flush(head & ~(WARP - 1));
    }

    DEVICE void end(const slice &, uint32_t) {
        flush(head);
    }
};

// Each block publishes its total, plus one, and waits for those of the blocks before it, which started earlier.
// Gives the number of the job's events before the warp's own `total`.
DEVICE int64_t events_before(const slice &part, int64_t total) {
    __shared__ int64_t warp_totals[VISIT_WARPS], warp_sums[VISIT_WARPS];
    __shared__ cub::WarpReduce<int64_t>::TempStorage storage[VISIT_WARPS];
    volatile counter *published = part.block_totals;
    uint32_t warp = threadIdx.x / WARP;
    int64_t before = blockIdx.x == 0 && !part.first ? part.state->events : 0, sum = 0;
    if (lane_id() == 0)
        warp_totals[warp] = total;
    __syncthreads();
    for (uint32_t i = 0; i < warp; i++)
        before += warp_totals[i];
    if (threadIdx.x == VISIT_THREADS - 1)
        published[blockIdx.x] = before + total + 1;
    for (uint32_t block = threadIdx.x; block < blockIdx.x; block += VISIT_THREADS) {
        counter value;
        while (!(value = published[block]))
            __nanosleep(200);
        sum += value - 1;
    }
    sum = cub::WarpReduce<int64_t>(storage[warp]).Sum(sum);
    if (lane_id() == 0)
        warp_sums[warp] = sum;
    __syncthreads();
    for (uint32_t i = 0; i < VISIT_WARPS; i++)
        before += warp_sums[i];
    return before;
}

template <class Source>
__global__ void __launch_bounds__(VISIT_THREADS, event_sink::BLOCKS)
    events_kernel(const __grid_constant__ slice part, const __grid_constant__ Source source, event_sink sink,
                  int64_t first_event, int64_t *total) {
    total_sink counted;
    visit_span(part, source, counted, true);
    int64_t before = events_before(part, counted.total), through = before + counted.total;
    if (thread_id() == thread_count() - 1)
        *total = part.state->events = through;
    sink.start_at(before - first_event);
    if (through > MAX(before, first_event) && sink.wants_more())
        visit_span(part, source, sink, false);
}
