// What the kernels that confirm hits share.
#pragma once

#include "automaton/matches.h"
#include "device/options.cuh"

// All that the events of a hit depend on, beyond its place.
struct hit_context {
    match_scope scope;
    int64_t origin;
    uint32_t span_shift;
    uint32_t *words;
    const int64_t *allowed_ends; // or null

    hit_context(const gpu_matcher *tables, const slice &part, const option_memory &memory, const scan_job &job)
        : scope{tables->resident, part.run.spans.text, job.offsets == KWS_OFFSETS_CHARS,
                memory.marks,     memory.first_marked, memory.found},
          origin(part.run.spans.origin), span_shift(__builtin_ctz(part.run.spans.span_bytes)), words(memory.words),
          allowed_ends(memory.allowed_ends) {
    }

    DEVICE uint32_t &word(int64_t at) const {
        return words[at - origin];
    }

    // How far past a hit the allowed phrases reach that start there or before.
    DEVICE uint32_t allowed(int64_t at) const {
        return allowed_ends ? MAX(allowed_ends[(at - origin) >> span_shift] - at, word(at)) : 0;
    }
};

DEVICE candidate candidate_at(const place &where, uint32_t entry) {
    return {where.start(), where.end(), where.at, entry};
}

// For stages that take the hits themselves, as sinks that write no result. A hit outside any row has a count of 0.
struct hit_source {
    struct cursor {
        uint32_t entry, count;
    };

    DEVICE cursor fetch(size_t, uint32_t entry) const {
        return {entry, 1};
    }

    DEVICE cursor open(cursor hit, const place &) const {
        return hit;
    }
};

// One span's hits, while a stage rewrites them in place. Each has a note, whose meaning is the stage's.
struct noted_hits {
    uint32_t *entries, *notes;
    uint16_t *offsets;
    hit_range range;

    DEVICE static noted_hits of(const slice &part, uint32_t *notes, uint32_t span) {
        size_t first = part.run.spans.first_slot(span);
        return {part.run.hits.entries + first, notes + first, part.run.hits.offsets + first,
                part.run.hits.ranges[span]};
    }

    // Appends the hits of the lanes in `kept`. The list is only ever written where it has been read.
    DEVICE void keep(uint32_t kept, uint32_t offset, uint32_t entry, uint32_t note) {
        uint32_t slot = range.end + __popc(kept & bits_below(lane_id()));
        __syncwarp();
        if (kept >> lane_id() & 1) {
            offsets[slot] = offset;
            entries[slot] = entry;
            notes[slot] = note;
        }
        range.end += __popc(kept);
    }
};

// The base of the stages that confirm each hit once, and leave the result for the sinks. Confirming is dear, and most
// hits of short words fail at a glance, so the others queue up until they fill the warp.
// A stage has `settle(candidate, present)`, which all lanes call, and which keeps what is left of their hits.
template <class Stage>
struct settling_sink : basic_sink {
    static constexpr int BLOCKS = 2; // confirming takes many registers
    hit_context context;
    uint32_t *notes;
    noted_hits kept = {};
    int64_t span_start = 0;
    uint32_t queued = 0;

    struct __align__(16) waiting_hit {
        int32_t offset, before, after;
        uint32_t entry;
    };

    DEVICE waiting_hit *queue() const {
        __shared__ waiting_hit queues[VISIT_WARPS][2 * WARP];
        return queues[threadIdx.x / WARP];
    }

    DEVICE bool begin(const slice &part, uint32_t span) {
        span_start = part.run.spans.start(span);
        kept = noted_hits::of(part, notes, span);
        kept.range.end = kept.range.begin;
        return true;
    }

    DEVICE void settle_queued() {
        uint32_t count = MIN(queued, WARP);
        __syncwarp();
        waiting_hit own = queue()[MIN(lane_id(), count - 1)];
        queued -= count;
        __syncwarp();
        if (lane_id() < queued)
            queue()[lane_id()] = queue()[WARP + lane_id()];
        place where = {0, span_start + own.offset, own.before, own.after};
        static_cast<Stage *>(this)->settle(candidate_at(where, own.entry), lane_id() < count);
    }

    DEVICE void take(const slice &, const place &where, hit_source::cursor &hit) {
        bool alive = hit.count && !is_inside_word(&context.scope, where.start(), where.at);
        uint32_t lanes = __ballot_sync(ALL_LANES, alive);
        __syncwarp();
        if (alive)
            queue()[queued + __popc(lanes & bits_below(lane_id()))] = {(int32_t)(where.at - span_start), where.before,
                                                                       where.after, hit.entry};
        queued += __popc(lanes);
        if (queued >= WARP)
            settle_queued();
    }

    DEVICE void end(const slice &part, uint32_t span) {
        if (queued)
            settle_queued();
        __syncwarp();
        if (lane_id() == 0)
            part.run.hits.ranges[span] = kept.range;
    }

    // Gives `use` each event of the lanes' hits, with its walk and the step that found it. The lanes take their steps
    // together: left to themselves they would part at the first branch, and then run one at a time.
    template <class Use>
    DEVICE void walk_together(const candidate &hit, bool present, Use use) const {
        const match_scope *scope = &context.scope;
        match_walk walk = walk_open(scope, &hit);
        uint32_t allowed = context.allowed(hit.position);
        for (uint32_t step = 0; __any_sync(ALL_LANES, present &= walk_goes_on(scope, &walk)); step++) {
            match found = present ? walk_step(scope, &walk) : match{};
            __syncwarp();
            if (counts_as_event(scope, found, allowed))
                use(found, &walk, step);
        }
    }
};

// The greatest `value` in this lane and those before it.
DEVICE int32_t warp_running_max(int32_t value) {
#pragma unroll
    for (uint32_t distance = 1; distance < WARP; distance *= 2)
        value = max(value, __shfl_up_sync(ALL_LANES, value, distance));
    return value;
}
