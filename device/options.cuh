// The stages that lie between the engine and the sinks when a dictionary is not plain.
#pragma once

#include "automaton/matcher.h"
#include "device/regex.cuh"
#include "device/sinks.cuh"

struct gpu_matcher {
    matcher own; // with the card's pointers
    gpu_automaton exact;
    gpu_regex regex;
    const matcher *resident;                  // the card's copy of `own`
    const struct step_tables *skeleton_steps; // see steps.cuh
    gpu_buffer memory;
};

// What leftmost.cu learns about a span before it knows what comes before it. Places are from the span's start.
struct span_picks {
    int32_t last_break; // the last hit that no earlier one in the span reaches over
    int32_t exit;       // where the last pick ends, if that hit is picked
    bool overlaps;      // whether any of its own events do
};

// A job's scratch memory. Only what its dictionary calls for is there.
struct option_memory {
    uint32_t most_spans; // in a slice; only the last may have fewer
    uint32_t *words;     // by position in the slice, but touched only at hits: what one stage tells the next
    uint32_t *notes;     // by slot: what confirming a hit has found
    bool *all_noted;     // by span: see matches.cu
    uint32_t *marks;     // a bit for each position of the job, from its first span on
    int64_t first_marked;
    found_lists found;
    uint32_t *hit_bits;    // a bit for each position in the slice
    int64_t *allowed_ends; // by span, and one more: where the allowed phrases of earlier spans end
    // For leftmost.cu:
    int64_t *covered, *resumes;
    span_picks *picks;
    uint32_t *exits;
};

// skeletons.cu: the engine's hits, with those of the spans that need folding found again in their skeletons.
kws_status find_candidates(const gpu_matcher *tables, const slice &part, cudaStream_t stream, kws_error *error);

// floating.cu: the first pass, and then a hit for each of its marks.
kws_status mark_floating_starts(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                                const scan_job &job, cudaStream_t stream, kws_error *error);
kws_status merge_marks(const slice &part, const option_memory &memory, cudaStream_t stream, kws_error *error);

// allowed.cu: leaves in `words` and `allowed_ends` how far allowed phrases reach past each hit.
kws_status find_allowed(const gpu_matcher *tables, const slice &part, const option_memory &memory, const scan_job &job,
                        cudaStream_t stream, kws_error *error);
// Turns each span's furthest end into the furthest of the spans before it. `*carried` is that of earlier slices.
kws_status spread_ends(const slice &part, int64_t *ends, const int64_t *carried, cudaStream_t stream, kws_error *error);

// matches.cu and leftmost.cu: the sinks, for every match or for the leftmost ones.
kws_status sink_matches(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                        const job_outputs &outputs, cudaStream_t stream, kws_error *error);
kws_status sink_leftmost(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                         const job_outputs &outputs, cudaStream_t stream, kws_error *error);
