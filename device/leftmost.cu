// Leftmost matches, in parallel over the spans however long a row is.
//
// Each hit is first reduced to the one event that would be picked there. Which are picked depends on where the last
// pick of the spans before ends, but a hit that no earlier one reaches over is always picked, and settles the rest of
// its span. A span with no such hit is tangled: it works out its exit for every hit that could be its first pick, so
// that one thread can carry the answer through a run of such spans with one look-up for each.
#include "device/confirm.cuh"

// Which of the lanes' events are picked. `resume` is where the last pick ends, before and after.
DEVICE uint32_t pick_lanes(bool present, int32_t start, int32_t end, int32_t reached, int32_t *resume) {
    uint32_t open = __ballot_sync(ALL_LANES, present && start >= *resume), picked = 0;
    if (open && !__any_sync(ALL_LANES, present && start < reached)) { // none of them overlap
        *resume = from_lane(end, WARP - 1 - __clz(open));
        return open;
    }
    while (open) {
        picked |= open & -open;
        *resume = from_lane(end, __ffs(open) - 1);
        open = __ballot_sync(ALL_LANES, present && start >= *resume);
    }
    return picked;
}

// The furthest end of the events in earlier lanes.
DEVICE int32_t reached_before(int32_t running_max) {
    int32_t earlier = __shfl_up_sync(ALL_LANES, running_max, 1);
    return lane_id() ? earlier : 0;
}

// One span's hits, as events once they are reduced: the entry is the keyword, and the word is the length.
struct span_events {
    uint32_t *entries, *lengths;
    uint16_t *offsets;
    hit_range range;

    DEVICE static span_events of(const slice &part, uint32_t *words, uint32_t span) {
        size_t first = part.run.spans.first_slot(span);
        return {part.run.hits.entries + first, words + first, part.run.hits.offsets + first,
                part.run.hits.ranges[span]};
    }

    // Appends the lanes' events that are in `kept`. The list is only ever written where it has been read.
    DEVICE void keep(uint32_t kept, uint32_t offset, uint32_t keyword) {
        uint32_t slot = range.end + __popc(kept & bits_below(lane_id()));
        __syncwarp();
        if (kept >> lane_id() & 1) {
            offsets[slot] = offset;
            entries[slot] = keyword;
        }
        range.end += __popc(kept);
    }

    // The first slot from `low` on whose event starts at or after `offset`.
    DEVICE uint32_t first_from(uint32_t low, int64_t offset) const {
        uint32_t step = 1;
        for (; low + step <= range.end && offsets[low + step - 1] < offset; step *= 2)
            low += step;
        for (step /= 2; step; step /= 2)
            if (low + step <= range.end && offsets[low + step - 1] < offset)
                low += step;
        return low;
    }
};

struct reducing_sink : basic_sink {
    hit_context context;
    int64_t *covered;
    span_picks *picks;
    span_events events = {};
    int64_t span_start = 0;
    int32_t reach = 0, resume = 0, last_break = 0;

    DEVICE bool begin(const slice &part, uint32_t span) {
        span_start = part.run.spans.start(span);
        last_break = part.run.spans.span_bytes; // with no events, a span is settled unless one reaches right over it
        events = span_events::of(part, context.words, span);
        events.range.end = events.range.begin;
        return true;
    }

    DEVICE void take(const slice &, const place &where, hit_source::cursor &hit) {
        candidate here = candidate_at(where, hit.entry);
        match best = {0, 0};
        if (hit.count && !is_inside_word(&context.scope, here.row_start, here.position))
            best = preferred_event(&context.scope, &here, context.allowed(where.at));
        int32_t start = where.at - span_start, end = best.length ? start + best.length : 0;
        if (best.length)
            events.lengths[start] = best.length;
        events.keep(__ballot_sync(ALL_LANES, best.length), start, best.keyword);
        int32_t running = warp_running_max(end), reached = reached_before(running);
        uint32_t breaks = __ballot_sync(ALL_LANES, best.length && start >= max(reached, reach));
        if (breaks)
            last_break = from_lane(start, WARP - 1 - __clz(breaks));
        reach = max(reach, from_lane(running, WARP - 1));
        pick_lanes(best.length, start, end, reached, &resume);
    }

    DEVICE void end(const slice &part, uint32_t span) {
        __syncwarp();
        if (lane_id() == 0) {
            part.run.hits.ranges[span] = events.range;
            covered[span] = span_start + reach;
            picks[span] = {last_break, resume};
        }
    }
};

DEVICE bool is_tangled(const slice &part, const option_memory &memory, uint32_t span) {
    return part.run.spans.start(span) + memory.picks[span].last_break < memory.covered[span];
}

// A warp for each tangled span finds, from its last event back, where the picks that begin with each one end.
static __global__ void exits_kernel(const __grid_constant__ slice part, const __grid_constant__ option_memory memory) {
    uint32_t span = thread_id() / WARP;
    if (span >= part.run.spans.count || !is_tangled(part, memory, span))
        return;
    span_events events = span_events::of(part, memory.words, span);
    uint32_t *exits = memory.exits + part.run.spans.first_slot(span);
    for (int32_t top = events.range.end; top > (int32_t)events.range.begin; top -= WARP) {
        int32_t first = top - WARP, slot = first + lane_id();
        bool present = slot >= (int32_t)events.range.begin;
        uint32_t exit = 0, lane = lane_id();
        if (present) {
            exit = events.offsets[slot] + events.lengths[events.offsets[slot]];
            uint32_t next = events.first_from(slot + 1, exit);
            if (next < (uint32_t)top)
                lane = next - first;
            else if (next < events.range.end)
                exit = exits[next];
        }
        for (uint32_t hops = 1; hops < WARP; hops *= 2)
            lane = from_lane(lane, lane);
        exit = from_lane(exit, lane);
        if (present)
            exits[slot] = exit;
        __syncwarp();
    }
}

// A thread for each span that follows a settled one tells it, and the tangled spans from it on, where to resume.
static __global__ void carry_kernel(const __grid_constant__ slice part, const __grid_constant__ option_memory memory) {
    const span_set &spans = part.run.spans;
    int64_t span = thread_id();
    if (span > spans.count || (span && is_tangled(part, memory, span - 1)))
        return;
    int64_t resume = span ? spans.start(span - 1) + memory.picks[span - 1].exit : memory.covered[0];
    for (; span < spans.count && is_tangled(part, memory, span); span++) {
        memory.resumes[span] = resume;
        span_events events = span_events::of(part, memory.words, span);
        uint32_t slot = events.first_from(events.range.begin, resume - spans.start(span));
        if (slot < events.range.end)
            resume = spans.start(span) + memory.exits[spans.first_slot(span) + slot];
    }
    memory.resumes[span] = resume;
}

// A warp for each span drops the events that are not picked.
static __global__ void pick_kernel(const __grid_constant__ slice part, const __grid_constant__ option_memory memory) {
    uint32_t span = thread_id() / WARP;
    if (span >= part.run.spans.count)
        return;
    span_events events = span_events::of(part, memory.words, span);
    hit_range all = events.range;
    int32_t resume = MAX(memory.resumes[span] - part.run.spans.start(span), 0);
    events.range.end = all.begin;
    for (uint32_t first = all.begin; first < all.end; first += WARP) {
        uint32_t slot = first + lane_id();
        bool present = slot < all.end;
        int32_t start = present ? events.offsets[slot] : 0, end = present ? start + events.lengths[start] : 0;
        uint32_t keyword = present ? events.entries[slot] : 0;
        events.keep(pick_lanes(present, start, end, reached_before(warp_running_max(end)), &resume), start, keyword);
    }
    __syncwarp();
    if (lane_id() == 0)
        part.run.hits.ranges[span] = events.range;
}

struct picked_source {
    const uint32_t *lengths;
    int64_t origin;

    struct cursor {
        match event;
        uint32_t count;

        DEVICE match next() const {
            return event;
        }
    };

    // Bad offsets could put a hit in another row than before, and its event must still lie within that.
    DEVICE cursor open(uint32_t keyword, const place &where) const {
        uint32_t length = lengths[where.at - origin];
        return {{keyword, length}, length <= (uint32_t)where.after};
    }
};

kws_status sink_leftmost(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                         const job_outputs &outputs, cudaStream_t stream, kws_error *error) {
    reducing_sink reducing = {{}, {tables, part, memory, *outputs.job}, memory.covered, memory.picks};
    TRY(visit<false>(part, hit_source{}, reducing, stream, error));
    TRY(spread_ends(part, memory.covered, memory.resumes + memory.most_spans, stream, error));
    TRY(launch(exits_kernel, warp_each_span(part, stream), error, part, memory));
    TRY(launch(carry_kernel, thread_each(part.run.spans.count + 1, stream), error, part, memory));
    TRY(launch(pick_kernel, warp_each_span(part, stream), error, part, memory));
    return run_sinks(part, picked_source{memory.words, part.run.spans.origin}, outputs, stream, error);
}
