#include "device/runtime.h"
#include "tools/bench/kernels.h"

enum {
    BLOCKS = 2048,
    THREADS = 256
};

static __global__ void repeat_offsets(repetition job) {
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < job.rows * job.copies; i += BLOCKS * THREADS)
        repeat_offset(&job, i / job.rows, i % job.rows);
}

static __global__ void digest_column(column source, digest *sum) {
    digest part = {};
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < source.count; i += BLOCKS * THREADS)
        digest_value(&part, &source, i);
    for (int distance = 16; distance; distance /= 2) {
        part.total += __shfl_down_sync(~0U, part.total, distance);
        part.hash += __shfl_down_sync(~0U, part.hash, distance);
    }
    if (threadIdx.x % 32 == 0) {
        atomicAdd(&sum->total, part.total);
        atomicAdd(&sum->hash, part.hash);
    }
}

kws_status gpu_repeat_offsets(const repetition *job, void *stream, kws_error *error) {
    repeat_offsets<<<BLOCKS, THREADS, 0, (cudaStream_t)stream>>>(*job);
    return gpu_check(cudaGetLastError(), "repeat the rows", error);
}

kws_status gpu_digest(const column *source, digest *sum, void *stream, kws_error *error) {
    digest_column<<<BLOCKS, THREADS, 0, (cudaStream_t)stream>>>(*source, sum);
    return gpu_check(cudaGetLastError(), "check the results", error);
}
