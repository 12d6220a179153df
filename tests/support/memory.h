// Arrays on the host or on GPU 0, each ending exactly where its allocation does. A read past the end faults on the
// host, and compute-sanitizer reports it on the GPU.
#pragma once

#include "tests/support/must.h"

typedef struct placed {
    void *data; // null for no array
    size_t size;
    kws_memory memory;
    void *allocation;
    size_t allocated;
} placed;

// A copy of `contents`. On the GPU it starts `skew` bytes past an aligned address; on the host, its size decides that.
placed place(kws_memory memory, const void *contents, size_t size, size_t skew);
void unplace(placed *self);

// Copies to or from `memory`, and waits until that is done.
void transfer(kws_memory memory, void *to, const void *from, size_t size);

// Skips the test where there is no usable GPU, or fails it if KWS_REQUIRE_GPU is 1.
void require_gpu(void);
// The same, and waits until no other test of this program is using the GPU.
void require_whole_gpu(void);
