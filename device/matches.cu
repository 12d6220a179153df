// Keywords with options: a hit's events are those of its chain that are confirmed and not allowed.
//
// Nearly every hit is settled once. Its entry becomes its last event's keyword, and its note holds that event's length
// above a bit for each of the chain's next entries that is an event too, as long as its form. Any other hit keeps its
// entry, has a note of 0, and is confirmed again by the sinks.
#include "device/confirm.cuh"

constexpr uint32_t NOTED_LINKS = 15;

struct noting_sink : settling_sink<noting_sink> {
    DEVICE void settle(const candidate &hit, bool present) {
        match last = {}, previous = {};
        uint32_t last_step = 0, links = 0;
        bool noted = true;
        walk_together(hit, present, [&](match found, const match_walk *, uint32_t step) {
            if (last.length) {
                noted &= step - last_step <= NOTED_LINKS && match_precedes(found, previous) &&
                         !is_marked(&context.scope, hit.position) &&
                         found.length == matcher_forms(context.scope.tables)[found.keyword].length;
                links |= 1U << (step - last_step - 1) % 32;
            } else {
                last = found;
                last_step = step;
            }
            previous = found;
        });
        noted &= last.length < 1 << (32 - NOTED_LINKS);
        kept.keep(__ballot_sync(ALL_LANES, last.length), hit.position - span_start, noted ? last.keyword : hit.entry,
                  noted ? last.length << NOTED_LINKS | links : 0);
    }
};

struct event_survey {
    match last;
    uint32_t count;
    bool ordered; // they all come from the chain, last first
};

// Looks at a hit's events that come before `limit`, or only until it has `enough` of them.
static __device__ __noinline__ event_survey survey_events(const hit_context &context, candidate hit, match limit,
                                                          uint32_t enough) {
    event_survey seen = {{0, 0}, 0, !is_marked(&context.scope, hit.position)};
    uint32_t allowed = context.allowed(hit.position);
    match_walk walk = walk_open(&context.scope, &hit);
    for (match found, previous = limit;
         seen.count < enough && (found = walk_next_event(&context.scope, &walk, allowed)).length; previous = found) {
        if (!match_precedes(found, limit))
            continue;
        seen.count++;
        seen.ordered &= match_precedes(found, previous);
        seen.last = match_precedes(seen.last, found) ? found : seen.last;
    }
    return seen;
}

struct confirming_source {
    hit_context context;
    const uint32_t *notes;

    struct cursor {
        const hit_context *context;
        candidate hit;
        match current;
        uint32_t count, links;
        bool noted, ordered, started;

        DEVICE uint32_t shorter(uint32_t entry) const {
            return automaton_links(&context->scope.tables->exact)[entry].shorter;
        }

        DEVICE void follow_note() {
            for (bool found = false; !found; links >>= 1) {
                current.keyword = shorter(current.keyword);
                found = links & 1;
            }
            current.length = matcher_forms(context->scope.tables)[current.keyword].length;
        }

        // It keeps no list. If the events are not in order, it searches them all for each one.
        DEVICE void confirm_again() {
            hit.entry = ordered ? shorter(current.keyword) : hit.entry;
            current = survey_events(*context, hit, current, ordered ? 1 : UINT32_MAX).last;
        }

        DEVICE match next() {
            if (started && noted)
                follow_note();
            else if (started)
                confirm_again();
            started = true;
            return current;
        }
    };

    DEVICE uint2 fetch(size_t slot, uint32_t entry) const {
        return {entry, notes[slot]};
    }

    // Bad offsets could put a hit in another row than before, and its events must still lie within that.
    DEVICE cursor open(uint2 noted, const place &where) const {
        candidate hit = candidate_at(where, noted.x);
        uint32_t length = noted.y >> NOTED_LINKS, links = noted.y & bits_below(NOTED_LINKS);
        if (length)
            return {&context, hit, {hit.entry, length}, length <= (uint32_t)where.after ? 1U + __popc(links) : 0,
                    links,    true};
        event_survey seen = survey_events(context, hit, {UINT32_MAX, UINT32_MAX}, UINT32_MAX);
        return {&context, hit, seen.last, seen.count, 0, false, seen.ordered};
    }
};

kws_status sink_matches(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                        const job_outputs &outputs, cudaStream_t stream, kws_error *error) {
    hit_context context(tables, part, memory, *outputs.job);
    TRY(visit<false>(part, hit_source{}, noting_sink{{{}, context, memory.notes}}, stream, error));
    return run_sinks(part, confirming_source{context, memory.notes}, outputs, stream, error);
}
