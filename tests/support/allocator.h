// Stands between the library and the C and CUDA allocators, where the linker puts it, to count and to refuse.
#pragma once

#include <stdatomic.h>

typedef struct allocator_watch {
    atomic_long live;     // blocks not yet freed, whether or not it was armed for them
    atomic_bool armed;    // requests are counted, and one is refused, only meanwhile
    atomic_long requests; // for memory, and on the host for threads too
    atomic_long refused;  // which request, counting from 1
} allocator_watch;

// The second watches device and pinned memory.
extern allocator_watch host_allocator, cuda_allocator;
