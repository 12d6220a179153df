// Keywords with options: a hit's events are those of its chain that are confirmed and not allowed.
//
// Each hit is confirmed once. Its entry becomes its last event's keyword, and its note holds that event's length above
// a bit for each of the chain's next entries that is an event too, as long as its form. The rare hit that this cannot
// describe keeps its entry, has a note of 0, and is confirmed again by the sinks.
#include "device/confirm.cuh"

constexpr uint32_t NOTED_LINKS = 15;

struct noting_sink : settling_sink<noting_sink> {
    bool *all_noted; // by span
    bool complete = true;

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
        complete &= __all_sync(ALL_LANES, noted);
    }

    DEVICE void end(const slice &part, uint32_t span) {
        settling_sink::end(part, span);
        if (lane_id() == 0)
            all_noted[span] = complete;
    }
};

// For spans whose hits all have notes.
struct noted_source {
    const entry_link *links;
    const keyword_form *forms;
    const uint32_t *notes;

    struct cursor {
        const noted_source *source;
        match upcoming;
        uint32_t links, count;

        DEVICE match next() {
            match found = upcoming;
            if (links) {
                for (bool reached = false; !reached; links >>= 1) {
                    upcoming.keyword = source->links[upcoming.keyword].shorter;
                    reached = links & 1;
                }
                upcoming.length = source->forms[upcoming.keyword].length;
            }
            return found;
        }
    };

    DEVICE uint2 fetch(size_t slot, uint32_t entry) const {
        return {entry, notes[slot]};
    }

    // Bad offsets could put a hit in another row than before, and its events must still lie within that.
    DEVICE cursor open(uint2 hit, const place &where) const {
        uint32_t length = hit.y >> NOTED_LINKS, later = hit.y & bits_below(NOTED_LINKS);
        return {this, {hit.x, length}, later, length <= (uint32_t)where.after ? 1U + __popc(later) : 0};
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

struct confirming_source : noted_source {
    hit_context context;
    const bool *all_noted;

    // It keeps no list. If the events are not in order, it searches them all for each one.
    struct cursor {
        noted_source::cursor noted;
        const hit_context *context; // null for a hit with a note
        candidate hit;
        match current;
        uint32_t count;
        bool ordered, started;

        DEVICE match next() {
            if (!context)
                return noted.next();
            if (started) {
                if (ordered)
                    hit.entry = automaton_links(&context->scope.tables->exact)[current.keyword].shorter;
                current = survey_events(*context, hit, current, ordered ? 1 : UINT32_MAX).last;
            }
            started = true;
            return current;
        }
    };

    DEVICE cursor open(uint2 fetched, const place &where) const {
        noted_source::cursor noted = noted_source::open(fetched, where);
        if (fetched.y)
            return {noted, nullptr, {}, {}, noted.count};
        candidate hit = candidate_at(where, fetched.x);
        event_survey seen = survey_events(context, hit, {UINT32_MAX, UINT32_MAX}, UINT32_MAX);
        return {{}, &context, hit, seen.last, seen.count, seen.ordered};
    }
};

template <class Use>
DEVICE void with_source(const confirming_source &source, uint32_t span, Use use) {
    if (source.all_noted[span])
        use((const noted_source &)source);
    else
        use(source);
}

kws_status sink_matches(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                        const job_outputs &outputs, cudaStream_t stream, kws_error *error) {
    hit_context context(tables, part, memory, *outputs.job);
    TRY(visit<false>(part, hit_source{}, noting_sink{{{}, context, memory.notes}, memory.all_noted}, stream, error));
    noted_source noted = {automaton_links(&tables->own.exact), matcher_forms(&tables->own), memory.notes};
    return run_sinks(part, confirming_source{noted, context, memory.all_noted}, outputs, stream, error);
}
