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

// The first slot from `low` on whose event starts at or after `offset`.
DEVICE uint32_t first_from(const noted_hits &events, uint32_t low, int64_t offset) {
    auto skips = [&](uint32_t step) {
        return low + step <= events.range.end && events.offsets[low + step - 1] < offset;
    };
    uint32_t step = 1;
    for (; skips(step); step *= 2)
        low += step;
    for (step /= 2; step; step /= 2)
        if (skips(step))
            low += step;
    return low;
}

// Reduces each hit to an event: its entry becomes the keyword, and its note the length.
struct reducing_sink : settling_sink<reducing_sink> {
    int64_t *covered;
    span_picks *picks;
    int32_t reach = 0, resume = 0;
    int32_t last_break = LARGEST_SPAN; // with no events, a span is settled unless one reaches right over it
    bool overlaps = false;

    DEVICE void settle(const candidate &hit, bool present) {
        match best = {};
        walk_together(hit, present, [&](match found, match_walk *walk, uint32_t) {
            prefer_event(&context.scope, walk, found, &best);
        });
        int32_t start = hit.position - span_start, end = best.length ? start + best.length : 0;
        uint32_t events = __ballot_sync(ALL_LANES, best.length);
        kept.keep(events, start, best.keyword, best.length);
        int32_t running = warp_running_max(end), reached = reached_before(running);
        uint32_t breaks = __ballot_sync(ALL_LANES, best.length && start >= max(reached, reach));
        if (breaks)
            last_break = from_lane(start, WARP - 1 - __clz(breaks));
        overlaps |= breaks != events;
        reach = max(reach, from_lane(running, WARP - 1));
        pick_lanes(best.length, start, end, reached, &resume);
    }

    DEVICE void end(const slice &part, uint32_t span) {
        settling_sink::end(part, span);
        if (lane_id() == 0) {
            covered[span] = span_start + reach;
            picks[span] = {MIN(last_break, (int32_t)part.run.spans.span_bytes), resume, overlaps};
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
    noted_hits events = noted_hits::of(part, memory.notes, span);
    uint32_t *exits = memory.exits + part.run.spans.first_slot(span);
    for (int32_t top = events.range.end; top > (int32_t)events.range.begin; top -= WARP) {
        int32_t first = top - WARP, slot = first + lane_id();
        bool present = slot >= (int32_t)events.range.begin;
        uint32_t exit = 0, lane = lane_id();
        if (present) {
            exit = events.offsets[slot] + events.notes[slot];
            uint32_t next = first_from(events, slot + 1, exit);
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
        noted_hits events = noted_hits::of(part, memory.notes, span);
        uint32_t slot = first_from(events, events.range.begin, resume - spans.start(span));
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
    noted_hits events = noted_hits::of(part, memory.notes, span);
    hit_range all = events.range;
    int32_t resume = MAX(memory.resumes[span] - part.run.spans.start(span), 0);
    if (!resume && !memory.picks[span].overlaps)
        return;
    events.range.end = all.begin;
    for (uint32_t first = all.begin; first < all.end; first += WARP) {
        uint32_t slot = MIN(first + lane_id(), all.end - 1), keyword = events.entries[slot],
                 length = events.notes[slot];
        bool present = first + lane_id() < all.end;
        int32_t start = events.offsets[slot], end = present ? start + length : 0;
        uint32_t picked = pick_lanes(present, start, end, reached_before(warp_running_max(end)), &resume);
        events.keep(picked, start, keyword, length);
    }
    __syncwarp();
    if (lane_id() == 0)
        part.run.hits.ranges[span] = events.range;
}

struct picked_source {
    const uint32_t *lengths;

    struct cursor {
        match event;
        uint32_t count;

        DEVICE match next() const {
            return event;
        }
    };

    DEVICE match fetch(size_t slot, uint32_t keyword) const {
        return {keyword, lengths[slot]};
    }

    // Bad offsets could put a hit in another row than before, and its event must still lie within that.
    DEVICE cursor open(match event, const place &where) const {
        return {event, event.length <= (uint32_t)where.after};
    }
};

kws_status sink_leftmost(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                         const job_outputs &outputs, cudaStream_t stream, kws_error *error) {
    reducing_sink reducing = {{{}, {tables, part, memory, *outputs.job}, memory.notes}, memory.covered, memory.picks};
    TRY(visit<false>(part, hit_source{}, reducing, stream, error));
    TRY(spread_ends(part, memory.covered, memory.resumes + memory.most_spans, stream, error));
    TRY(launch(exits_kernel, warp_each_span(part, stream), error, part, memory));
    TRY(launch(carry_kernel, thread_each(part.run.spans.count + 1, stream), error, part, memory));
    TRY(launch(pick_kernel, warp_each_span(part, stream), error, part, memory));
    return run_sinks(part, picked_source{memory.notes}, outputs, stream, error);
}
