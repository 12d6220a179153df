// Floating keywords: see automaton/matcher.h.
#include "device/confirm.cuh"

struct marking_sink : basic_sink {
    match_scope scope;

    DEVICE void take(const slice &, const place &where, hit_source::cursor &hit) {
        candidate here = candidate_at(where, hit.entry);
        if (hit.count)
            mark_floating(&scope, &here);
    }
};

kws_status mark_floating_starts(const gpu_matcher *tables, const slice &part, const option_memory &memory,
                                const scan_job &job, cudaStream_t stream, kws_error *error) {
    return visit<false>(part, hit_source{}, marking_sink{{}, hit_context(tables, part, memory, job).scope}, stream,
                        error);
}

// A warp sets a span's hits aside by position, and lists them again together with the marks.
static __global__ void merge_kernel(const __grid_constant__ slice part, const __grid_constant__ option_memory memory) {
    const span_set &spans = part.run.spans;
    uint32_t span = thread_id() / WARP, bit_words = spans.span_bytes / 32, count = 0;
    if (span >= spans.count)
        return;
    size_t first_slot = spans.first_slot(span);
    uint32_t *entries = part.run.hits.entries + first_slot, *aside = memory.words + first_slot;
    uint16_t *offsets = part.run.hits.offsets + first_slot;
    uint32_t *hit_bits = memory.hit_bits + first_slot / 32;
    const uint32_t *marks = memory.marks + (spans.start(span) - memory.first_marked) / 32;
    hit_range range = part.run.hits.ranges[span];
    for (uint32_t word = lane_id(); word < bit_words; word += WARP)
        hit_bits[word] = 0;
    __syncwarp();
    for (uint32_t slot = range.begin + lane_id(); slot < range.end; slot += WARP) {
        aside[offsets[slot]] = entries[slot];
        atomicOr(hit_bits + offsets[slot] / 32, 1U << offsets[slot] % 32);
    }
    __syncwarp();
    for (uint32_t word = lane_id(); word < bit_words; word += WARP) {
        uint32_t hits = __ldcg(hit_bits + word), all = hits | marks[word], through = warp_prefix_sum(__popc(all));
        for (uint32_t slot = count + through - __popc(all); all; all &= all - 1, slot++) {
            uint32_t bit = __ffs(all) - 1, offset = word * 32 + bit;
            offsets[slot] = offset;
            entries[slot] = hits >> bit & 1 ? aside[offset] : NO_ENTRY;
        }
        count += from_lane(through, WARP - 1);
    }
    if (lane_id() == 0)
        part.run.hits.ranges[span] = {0, count};
}

kws_status merge_marks(const slice &part, const option_memory &memory, cudaStream_t stream, kws_error *error) {
    return launch(merge_kernel, warp_each_span(part, stream), error, part, memory);
}
