#include "tests/support/allocator.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

allocator_watch host_allocator, cuda_allocator;

static bool refuses(allocator_watch *self) {
    return self->armed && ++self->requests == self->refused;
}

static void *count_block(void *block) {
    host_allocator.live += block != nullptr;
    return block;
}

typeof(malloc) __real_malloc;
typeof(calloc) __real_calloc;
typeof(realloc) __real_realloc;
typeof(aligned_alloc) __real_aligned_alloc;
typeof(free) __real_free;
typeof(pthread_create) __real_pthread_create;

void *__wrap_malloc(size_t size) {
    return refuses(&host_allocator) ? nullptr : count_block(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return refuses(&host_allocator) ? nullptr : count_block(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (!block)
        return __wrap_malloc(size);
    return refuses(&host_allocator) ? nullptr : __real_realloc(block, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return refuses(&host_allocator) ? nullptr : count_block(__real_aligned_alloc(alignment, size));
}

void __wrap_free(void *block) {
    host_allocator.live -= block != nullptr;
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *context) {
    return refuses(&host_allocator) ? EAGAIN : __real_pthread_create(thread, attributes, run, context);
}

#ifdef KWS_HAVE_CUDA
#include <cuda_runtime_api.h>

typeof(cudaMalloc) __real_cudaMalloc, __real_cudaMallocHost;
typeof(cudaFree) __real_cudaFree, __real_cudaFreeHost;

// A refusal is CUDA's own, of a size that no card has, so that it leaves the runtime as a real one does.
static cudaError_t cuda_allocate(typeof(cudaMalloc) allocate, void **block, size_t size) {
    cudaError_t status = refuses(&cuda_allocator) ? __real_cudaMalloc(block, (size_t)1 << 46) : allocate(block, size);
    cuda_allocator.live += status == cudaSuccess && *block;
    return status;
}

cudaError_t __wrap_cudaMalloc(void **block, size_t size) {
    return cuda_allocate(__real_cudaMalloc, block, size);
}

cudaError_t __wrap_cudaMallocHost(void **block, size_t size) {
    return cuda_allocate(__real_cudaMallocHost, block, size);
}

cudaError_t __wrap_cudaFree(void *block) {
    cuda_allocator.live -= block != nullptr;
    return __real_cudaFree(block);
}

cudaError_t __wrap_cudaFreeHost(void *block) {
    cuda_allocator.live -= block != nullptr;
    return __real_cudaFreeHost(block);
}
#endif
