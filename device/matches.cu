// The source for keywords with options: a hit's events are those of its chain that are confirmed and not allowed.
#include "device/confirm.cuh"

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

    // It keeps no list. If the events are not in order, it searches them all for each one.
    struct cursor {
        const hit_context *context;
        candidate hit;
        match current;
        uint32_t count;
        bool ordered, started;

        DEVICE match next() {
            if (started) {
                if (ordered)
                    hit.entry = automaton_links(&context->scope.tables->exact)[current.keyword].shorter;
                current = survey_events(*context, hit, current, ordered ? 1 : UINT32_MAX).last;
            }
            started = true;
            return current;
        }
    };

    DEVICE cursor open(uint32_t entry, const place &where) const {
        if (is_inside_word(&context.scope, where.start(), where.at))
            return {};
        candidate hit = candidate_at(where, entry);
        event_survey seen = survey_events(context, hit, {UINT32_MAX, UINT32_MAX}, UINT32_MAX);
        return {&context, hit, seen.last, seen.count, seen.ordered, false};
    }
};

kws_status sink_matches(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                        const job_outputs &outputs, cudaStream_t stream, kws_error *error) {
    return run_sinks(part, confirming_source{{tables, part, memory, *outputs.job}}, outputs, stream, error);
}
