// What every kernel and launcher uses: warp arithmetic, checked launches and carved scratch memory.
#pragma once

#include <cuda_runtime.h>

#include "device/runtime.h"

#define DEVICE __device__ __forceinline__

typedef unsigned long long counter; // the 64-bit type that CUDA's atomics take

constexpr uint32_t WARP = 32, ALL_LANES = UINT32_MAX;

DEVICE uint32_t lane_id() {
    return threadIdx.x % WARP;
}

DEVICE int64_t thread_id() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

DEVICE int64_t thread_count() {
    return (int64_t)gridDim.x * blockDim.x;
}

// A word with its low `count` bits set, for any count.
DEVICE uint32_t bits_below(int32_t count) {
    return __funnelshift_lc(UINT32_MAX, 0, max(count, 0));
}

template <class T>
DEVICE T from_lane(T value, uint32_t lane) {
    return __shfl_sync(ALL_LANES, value, lane);
}

// The sum of `value` over this lane and those before it.
DEVICE uint32_t warp_prefix_sum(uint32_t value) {
#pragma unroll
    for (uint32_t distance = 1; distance < WARP; distance *= 2) {
        uint32_t earlier = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane_id() >= distance)
            value += earlier;
    }
    return value;
}

// The same for values that are mostly 0 or 1, by votes: shuffles would queue behind the reads of shared memory.
DEVICE uint32_t warp_prefix_sum_small(uint32_t value) {
    uint32_t sum = 0, lanes = bits_below(lane_id() + 1);
    for (uint32_t bit = 1, all = __reduce_or_sync(ALL_LANES, value); bit <= all; bit *= 2)
        sum += bit * __popc(__ballot_sync(ALL_LANES, value & bit) & lanes);
    return sum;
}

// The first lane whose `ascending` value is above this lane's `sought`, or the last lane.
DEVICE uint32_t first_lane_above(int32_t ascending, int32_t sought) {
    uint32_t lane = 0;
#pragma unroll
    for (uint32_t step = WARP / 2; step; step /= 2)
        if (from_lane(ascending, lane + step - 1) <= sought)
            lane += step;
    return lane;
}

// Adds up the lanes' values into a counter.
DEVICE void warp_add(counter *total, uint32_t value) {
    value = __reduce_add_sync(ALL_LANES, value);
    if (lane_id() == 0 && value)
        atomicAdd(total, (counter)value);
}

struct launch_shape {
    int64_t blocks;
    dim3 threads;
    size_t shared_bytes;
    cudaStream_t stream;
};

// Enough blocks of 256 threads to give each of `items` a thread.
static inline launch_shape thread_each(int64_t items, cudaStream_t stream) {
    return {MAX(divide_up(items, 256), 1), 256, 0, stream};
}

template <class... Parameters, class... Arguments>
static kws_status launch(void (*kernel)(Parameters...), launch_shape shape, kws_error *error, Arguments... arguments) {
    cudaLaunchConfig_t config = {dim3(shape.blocks), shape.threads, shape.shared_bytes, shape.stream};
    return gpu_check(cudaLaunchKernelEx(&config, kernel, arguments...), "start a kernel", error);
}

// Hands out aligned pieces of a buffer.
struct carver {
    uintptr_t next;

    template <class T>
    void take(T **piece, int64_t count) {
        *piece = (T *)next;
        next += round_up(count * sizeof(T), 256);
    }
};

// Runs `carve` once to size the buffer and once to divide it, so that the two cannot disagree.
template <class Carve>
static kws_status reserve_pieces(gpu_buffer *memory, Carve carve, kws_error *error) {
    carver sizing = {};
    carve(sizing);
    TRY(gpu_reserve(memory, sizing.next, error));
    carver dividing = {(uintptr_t)memory->data};
    carve(dividing);
    return KWS_OK;
}
