#include "device/rules.cuh"

constexpr int64_t MOST_STATE_WORDS = 128 << 20;

// The rule travels as an argument, so that a CUDA graph holds its own copy and the host never waits.
static __global__ void place_rule_kernel(const __grid_constant__ kws_rule rule, kws_rule *placed) {
    for (uint32_t i = threadIdx.x; i < sizeof rule / sizeof(uint32_t); i += blockDim.x)
        ((uint32_t *)placed)[i] = ((const uint32_t *)&rule)[i];
}

kws_status open_rule_group(rule_group *group, const kws_rule *rule, int64_t rows, gpu_buffer *memory,
                           cudaStream_t stream, kws_error *error) {
    group->first_row = group->end_row;
    int64_t count = MIN(rows - group->first_row, MAX(MOST_STATE_WORDS / rule->words, 1));
    group->end_row += count;
    kws_rule *placed;
    auto carve = [&](carver &pieces) {
        pieces.take(&placed, 1);
        pieces.take(&group->states, count * rule->words);
    };
    TRY(reserve_pieces(memory, carve, error));
    group->rule = placed;
    TRY(launch(place_rule_kernel, thread_each(1, stream), error, *rule, placed));
    return gpu_fill(group->states, 0, count * rule->words * sizeof(uint32_t), stream, error);
}

// A warp takes the rows of one word of `bits`.
static __global__ void verdict_kernel(rule_group group, kws_rows rows, uint32_t *bits) {
    int64_t row = group.first_row / WARP * WARP + thread_id();
    bool holds = row >= group.first_row && row < group.end_row && !row_is_skipped(&rows, row) &&
                 rule_holds(group.rule, group.states + (row - group.first_row) * group.rule->words);
    uint32_t verdicts = __ballot_sync(ALL_LANES, holds);
    if (lane_id() == 0 && verdicts)
        bits[row / WARP] |= verdicts;
}

kws_status close_rule_group(const rule_group &group, const kws_rows &rows, uint32_t *bits, cudaStream_t stream,
                            kws_error *error) {
    return launch(verdict_kernel, thread_each(group.end_row - group.first_row + WARP, stream), error, group, rows,
                  bits);
}
