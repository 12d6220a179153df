// The CUDA runtime, with every call checked and its failures put in our own words. Streams are cudaStream_t.
#pragma once

#include "automaton/base.h"

// Memory that grows, on the current device or pinned on the host. All zeros is empty device memory.
typedef struct gpu_buffer {
    void *data;
    size_t capacity;
    bool pinned;
} gpu_buffer;

// What a thread had set before gpu_enter.
typedef struct gpu_caller {
    void *context;    // a CUcontext, or null
    int capture_mode; // a cudaStreamCaptureMode
} gpu_caller;

BEGIN_C

// Turns a cudaError_t into a status. `action` completes "the GPU failed to ...".
kws_status gpu_check(int cuda_error, const char *action, kws_error *error);

// Makes GPU `index` the thread's current device, starting CUDA if need be. gpu_leave undoes that.
kws_status gpu_enter(int index, gpu_caller *previous, kws_error *error);
void gpu_leave(gpu_caller previous);
// After gpu_enter, for work on the caller's stream. If that is being captured, memory must not be moved under its
// graph.
void gpu_respect_capture(gpu_caller previous, void *stream);

kws_status gpu_free_bytes(size_t *size, kws_error *error);
// Makes room for `size` bytes. Growing loses the contents.
kws_status gpu_reserve(gpu_buffer *self, size_t size, kws_error *error);
// Work that uses the memory may still be queued: CUDA asks callers to wait only for memory from its stream-ordered
// pools.
void gpu_release(gpu_buffer *self);

kws_status gpu_stream_new(void **stream, kws_error *error);
void gpu_stream_free(void *stream);
kws_status gpu_stream_wait(void *stream, kws_error *error);
// Makes later work on the stream wait for a cudaEvent_t.
kws_status gpu_stream_follow(void *stream, void *event, kws_error *error);

// These two are queued on `stream`. Either side of a copy may be host or device memory.
kws_status gpu_copy(void *to, const void *from, size_t size, void *stream, kws_error *error);
kws_status gpu_fill(void *to, int byte, size_t size, void *stream, kws_error *error);

END_C
