// The sinks: each kind of result, written once over the hits of any source.
#pragma once

#include "device/events.cuh"
#include "device/rules.cuh"

// Writes a hit's events to its row's slots, from `slot` on, as far as there are slots.
template <class Cursor>
DEVICE void fill_slots(const slice &part, const kws_bounded &bounded, const place &where, Cursor &events,
                       int64_t slot) {
    if (slot >= bounded.capacity)
        return;
    slot += events.count;
    for_each_event(part, where, events, [&](int32_t keyword, int32_t start, int32_t end) {
        if (--slot >= bounded.capacity)
            return;
        int64_t index = where.row * bounded.capacity + slot;
        bounded.keyword_id[index] = keyword;
        bounded.start[index] = start;
        bounded.end[index] = end;
    });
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
        bool runs_on = where.start() < span_start;
        total += __reduce_add_sync(ALL_LANES, runs_on ? events.count : 0);
        row_group group(where.row, runs_on ? 0 : events.count);
        int64_t slot = group.speaks() ? atomicAdd((counter *)bounded.count + where.row, group.total) : 0;
        slot = from_lane(slot, group.leader) + group.before;
        if (!runs_on)
            fill_slots(part, bounded, where, events, slot);
    }

    DEVICE void end(const slice &part, uint32_t span) {
        if (lane_id() == 0)
            part.totals[span] = total;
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
#pragma unroll 1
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
    rule_group judged; // if the job has a rule
    uint32_t *bits;    // scratch for JOB_CONTAINS: atomics take whole words, which the caller's bitmap need not be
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
        return launch(events_kernel<Source>, warp_each_span(part, stream), error, part, source,
                      event_sink{{}, job.room, job.first_row}, outputs.first_event, job.total);
    case JOB_BOUNDED:
        TRY(visit<true>(part, source, reserving_sink{{}, job.bounded}, stream, error));
        TRY(sum_totals(part, stream, error));
        TRY(visit<false>(part, source, refilling_sink{{}, job.bounded}, stream, error));
        return count_run_on_events(part, job.bounded, stream, error);
    case JOB_CONTAINS:
        if (job.rule)
            return visit<true>(part, source, rule_sink{{}, outputs.judged}, stream, error);
        return visit<true>(part, source, contains_sink{{}, outputs.bits}, stream, error);
    case JOB_COUNT_BY_ROW:
        return visit<true>(part, source, row_count_sink{{}, job.counts}, stream, error);
    default:
        return visit<true>(part, source, keyword_count_sink{{}, job.counts}, stream, error);
    }
}

// The sinks for hits whose events are their entry's chain: keywords with no options.
kws_status sink_chains(const slice &part, const automaton &tables, const job_outputs &outputs, cudaStream_t stream,
                       kws_error *error);
