// The insides of gpu.h's two objects.
#pragma once

#include "device/gpu.h"
#include "device/options.cuh"

struct gpu_scanner {
    const gpu_matcher *tables;
    cudaStream_t stream;
    bool count_work;
    int64_t slice_bytes; // the most text that a slice takes; it shrinks if the card has no room for that
    gpu_buffer state;    // a scan_state
    gpu_buffer report;   // its pinned copy
    work_counters reported;
    gpu_buffer slice_memory, character_memory, bit_memory, mark_memory, rule_memory, line_counts, line_offsets;
    regex_scratch regex_memory;
    cudaEvent_t started, finished; // around the jobs since the last wait, if work is counted
    bool timing;
};

// The spans of a buffer, from the aligned address at or before its start.
static inline span_set spans_over(const void *bytes, int64_t size, uint32_t span_bytes, int64_t most_bytes) {
    int64_t skew = (uintptr_t)bytes % TILE_BYTES;
    uint32_t count = MAX(MIN(divide_up(size + skew, span_bytes), most_bytes / span_bytes), 1);
    return {(const uint8_t *)bytes, size, -skew, span_bytes, count};
}
