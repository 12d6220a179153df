// The sinks: each kind of result, written once over the hits of any source.
#pragma once

#include "automaton/job.h"
#include "device/visit.cuh"

// An event's offsets in its row, in the job's unit.
DEVICE int2 event_offsets(const slice &part, const place &where, uint32_t length) {
    return {part.characters.offset(where.start, where.end, where.at),
            part.characters.offset(where.start, where.end, where.at + length)};
}

// Leaves each span's number of events in `totals`.
struct total_sink : basic_sink {
    int64_t total = 0;

    template <class Cursor>
    DEVICE void take(const slice &, const place &, Cursor &events) {
        total += __reduce_add_sync(ALL_LANES, events.count);
    }

    DEVICE void end(const slice &part, uint32_t span) {
        if (lane_id() == 0)
            part.totals[span] = total;
    }
};

// Writes events where the prefix sums in `totals` say. Where events are dense, writing them is the whole cost, so
// they pass through a ring in shared memory and leave in aligned runs of 32.
struct event_sink : basic_sink {
    static constexpr uint32_t RING = 128;
    kws_events room;
    int64_t first_row, first_event;
    int64_t written = 0; // the events before this number have left the ring
    uint32_t waiting = 0;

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

    DEVICE void flush(uint32_t count) {
        __syncwarp();
        for (int32_t i = lane_id() - (written & (WARP - 1)); i < (int32_t)count; i += WARP) {
            uint32_t slot = (written + i) & (RING - 1);
            if (i >= 0)
                store(written + i, own_ring().rows[slot], own_ring().keywords[slot], own_ring().offsets[slot]);
        }
        written += count;
        waiting -= count;
        __syncwarp();
    }

    DEVICE bool begin(const slice &part, uint32_t span) {
        written = part.totals[span] - first_event;
        int64_t end = part.totals[span + 1] - first_event;
        return written < end && end > 0;
    }

    DEVICE bool wants_more() const {
        return written < room.count;
    }

    template <class Cursor>
    DEVICE void take(const slice &part, const place &where, Cursor &events) {
        uint32_t through = warp_prefix_sum(events.count), total = from_lane(through, WARP - 1);
        if (waiting + total > RING)
            flush(waiting);
        bool direct = total > RING;
        int64_t number = written + waiting + through;
        for (uint32_t left = events.count; left; left--) {
            match found = events.next();
            int2 offsets = event_offsets(part, where, found.length);
            uint32_t slot = --number & (RING - 1);
            if (direct) {
                store(number, where.row, found.keyword, offsets);
            } else {
                own_ring().rows[slot] = where.row;
                own_ring().keywords[slot] = found.keyword;
                own_ring().offsets[slot] = offsets;
            }
        }
        written += direct ? total : 0;
        waiting += direct ? 0 : total;
        uint32_t unaligned = (written + waiting) & (WARP - 1);
        if (waiting > unaligned)
            flush(waiting - unaligned);
    }

    DEVICE void end(const slice &, uint32_t) {
        flush(waiting);
    }
};

// Writes a hit's events to its row's slots, from `slot` on, as far as there are slots.
template <class Cursor>
DEVICE void fill_slots(const slice &part, const kws_bounded &bounded, const place &where, Cursor &events,
                       int64_t slot) {
    for (uint32_t left = slot < bounded.capacity ? events.count : 0; left; left--) {
        match found = events.next();
        if (slot + left > bounded.capacity)
            continue;
        int64_t index = where.row * bounded.capacity + slot + left - 1;
        int2 offsets = event_offsets(part, where, found.length);
        bounded.keyword_id[index] = found.keyword;
        bounded.start[index] = offsets.x;
        bounded.end[index] = offsets.y;
    }
}

// Bounded events, first visit. Rows reserve their slots by atomics on their counts. One warp does so in order, but
// several would race for a row that runs on into later spans: its events there are only counted, into `totals`.
struct reserving_sink : total_sink {
    kws_bounded bounded;
    int64_t span_start = 0;

    DEVICE bool begin(const slice &part, uint32_t span) {
        span_start = part.run.spans.start(span);
        return true;
    }

    template <class Cursor>
    DEVICE void take(const slice &part, const place &where, Cursor &events) {
        bool runs_on = where.start < span_start;
        total += __reduce_add_sync(ALL_LANES, runs_on ? events.count : 0);
        row_group group(where.row, runs_on ? 0 : events.count);
        int64_t slot = group.speaks() ? atomicAdd((counter *)bounded.count + where.row, group.total) : 0;
        slot = from_lane(slot, group.leader) + group.before;
        if (!runs_on)
            fill_slots(part, bounded, where, events, slot);
    }
};

// Bounded events, second visit: refills the rows that run on, at the slots that the prefix sums give.
struct refilling_sink : basic_sink {
    kws_bounded bounded;
    int64_t row = 0, slot = 0, end_slot = 0;

    DEVICE bool begin(const slice &part, uint32_t span) {
        int64_t count = part.totals[span + 1] - part.totals[span];
        if (!count)
            return false;
        row = part.first_rows[span];
        int64_t start = row_start(&part.rows, row) - part.run.spans.origin;
        int64_t second_span = start < 0 ? 0 : MIN(start / part.run.spans.span_bytes + 1, span);
        slot = bounded.count[row] + part.totals[span] - part.totals[second_span];
        end_slot = MIN(slot + count, bounded.capacity);
        return wants_more();
    }

    DEVICE bool wants_more() const {
        return slot < end_slot;
    }

    template <class Cursor>
    DEVICE void take(const slice &part, const place &where, Cursor &events) {
        uint32_t count = where.row == row ? events.count : 0, through = warp_prefix_sum(count);
        if (count)
            fill_slots(part, bounded, where, events, slot + through - count);
        slot += from_lane(through, WARP - 1);
    }
};

// Bounded events, last step: adds the events of rows that run on to their counts.
kws_status count_run_on_events(const slice &part, const kws_bounded &bounded, cudaStream_t stream, kws_error *error);

// `bits` must be whole, aligned words.
struct contains_sink : basic_sink {
    uint32_t *bits;

    template <class Cursor>
    DEVICE void take(const slice &, const place &where, Cursor &events) {
        int64_t row = events.count ? where.row : -1;
        if ((__shfl_up_sync(ALL_LANES, row, 1) != row || lane_id() == 0) && events.count)
            atomicOr(bits + row / 32, 1U << row % 32);
    }
};

struct row_count_sink : basic_sink {
    int64_t *counts;

    template <class Cursor>
    DEVICE void take(const slice &, const place &where, Cursor &events) {
        row_group group(where.row, events.count);
        if (group.speaks())
            atomicAdd((counter *)counts + where.row, group.total);
    }
};

// Each block counts in shared memory. Where the keywords outnumber its bins, a bin goes to the first that claims it,
// which is most likely a frequent one, and the others count in device memory.
struct keyword_count_sink : basic_sink {
    static constexpr uint32_t BINS = 4096;
    int64_t *counts;

    struct bin {
        uint32_t keyword, count;
    };

    DEVICE bin *bins() const {
        __shared__ bin block_bins[BINS];
        return block_bins;
    }

    DEVICE void open() {
        for (uint32_t i = threadIdx.x; i < BINS; i += VISIT_THREADS)
            bins()[i] = {NO_ENTRY, 0};
        __syncthreads();
    }

    template <class Cursor>
    DEVICE void take(const slice &, const place &, Cursor &events) {
        for (uint32_t left = events.count; left; left--) {
            uint32_t keyword = events.next().keyword;
            bin *own = bins() + keyword % BINS;
            uint32_t holder = atomicCAS(&own->keyword, NO_ENTRY, keyword);
            if (holder == NO_ENTRY || holder == keyword)
                atomicAdd(&own->count, 1);
            else
                atomicAdd((counter *)counts + keyword, 1);
        }
    }

    DEVICE void close() {
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < BINS; i += VISIT_THREADS)
            if (bins()[i].count)
                atomicAdd((counter *)counts + bins()[i].keyword, bins()[i].count);
    }
};

// Where a job's results go while its slices run.
struct job_outputs {
    const scan_job *job;
    int64_t first_event;
    uint32_t *bits; // scratch for JOB_CONTAINS: atomics take whole words, which the caller's bitmap need not be
};

// These come before a job's first slice and after its last.
kws_status open_outputs(job_outputs *outputs, gpu_buffer *scratch, uint32_t keyword_count, cudaStream_t stream,
                        kws_error *error);
kws_status close_outputs(const job_outputs &outputs, work_counters *counters, cudaStream_t stream, kws_error *error);

template <class Source>
static kws_status run_sinks(const slice &part, const Source &source, const job_outputs &outputs, cudaStream_t stream,
                            kws_error *error) {
    const scan_job &job = *outputs.job;
    switch (job.kind) {
    case JOB_EVENTS:
        TRY(visit(part, source, total_sink{}, true, stream, error));
        TRY(sum_totals(part, job.total, stream, error));
        if (!job.room.count)
            return KWS_OK;
        return visit(part, source, event_sink{{}, job.room, job.first_row, outputs.first_event}, false, stream, error);
    case JOB_BOUNDED:
        TRY(visit(part, source, reserving_sink{{}, job.bounded}, true, stream, error));
        TRY(sum_totals(part, NULL, stream, error));
        TRY(visit(part, source, refilling_sink{{}, job.bounded}, false, stream, error));
        return count_run_on_events(part, job.bounded, stream, error);
    case JOB_CONTAINS:
        return visit(part, source, contains_sink{{}, outputs.bits}, true, stream, error);
    case JOB_COUNT_BY_ROW:
        return visit(part, source, row_count_sink{{}, job.counts}, true, stream, error);
    default:
        return visit(part, source, keyword_count_sink{{}, job.counts}, true, stream, error);
    }
}

// The sinks for hits whose events are their entry's chain: keywords with no options.
kws_status sink_chains(const slice &part, const entry_link *links, const job_outputs &outputs, cudaStream_t stream,
                       kws_error *error);
