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
    const int64_t *allowed_ends; // or NULL

    hit_context(const gpu_matcher *tables, const slice &part, const option_memory &memory, const scan_job &job)
        : scope{tables->resident, part.run.spans.text, job.offsets == KWS_OFFSETS_CHARS, memory.marks,
                memory.first_marked},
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

    DEVICE cursor open(uint32_t entry, const place &) const {
        return {entry, 1};
    }
};

// The greatest `value` in this lane and those before it.
DEVICE int32_t warp_running_max(int32_t value) {
#pragma unroll
    for (uint32_t distance = 1; distance < WARP; distance *= 2)
        value = max(value, __shfl_up_sync(ALL_LANES, value, distance));
    return value;
}
