#include "device/bits.h"

#include "device/kernel.cuh"

enum {
    THREADS = 256,
    MOST_BLOCKS = 1 << 16
};

// Each output byte takes the next `width` of the `count` bits from bit `first` on.
static __global__ void regroup_bits(uint8_t *to, const uint8_t *from, int64_t first, int64_t count, int width) {
    int64_t stride = (int64_t)gridDim.x * THREADS;
    for (int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x; i * width < count; i += stride)
        to[i] = byte_of_bits(from, first + i * width, (int)MIN(count - i * width, width));
}

static kws_status regroup(uint8_t *to, const uint8_t *from, int64_t first, int64_t count, int width, void *stream,
                          kws_error *error) {
    if (!count)
        return KWS_OK;
    unsigned blocks = (unsigned)MIN(divide_up(count, (int64_t)width * THREADS), (int64_t)MOST_BLOCKS);
    return launch(regroup_bits, {blocks, THREADS, 0, (cudaStream_t)stream}, error, to, from, first, count, width);
}

kws_status gpu_shift_bits(uint8_t *to, const uint8_t *from, int64_t first, int64_t count, void *stream,
                          kws_error *error) {
    return regroup(to, from, first, count, 8, stream, error);
}

kws_status gpu_widen_bits(uint8_t *to, const uint8_t *from, int64_t count, void *stream, kws_error *error) {
    return regroup(to, from, 0, count, 1, stream, error);
}
