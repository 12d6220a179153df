// Moves ordinary host memory to and from a GPU through pinned memory, which is nine times faster than a plain copy.
//
// A stage is one thread's stream and two pinned pieces: it fills one while the other travels. Several threads'
// stages together make the ring that keeps the bus busy. The GPU must be current: see gpu_enter.
#pragma once

#include "device/runtime.h"

#define STAGE_PIECE_BYTES (2 << 20)

// All zeros is a closed stage.
typedef struct gpu_stage {
    void *stream;
    gpu_buffer pinned;
    int piece;     // the one being filled
    size_t used;   // of that piece
    bool switched; // copies from the other piece may still be running
} gpu_stage;

// Does nothing to a stage that is open.
kws_status stage_open(gpu_stage *self, kws_error *error);
void stage_close(gpu_stage *self);

// Queues a copy on the stream. `host` is free for other use on return.
kws_status stage_upload(gpu_stage *self, void *device, const void *host, size_t size, kws_error *error);
// Copies once the stream's earlier work is done, and waits.
kws_status stage_download(gpu_stage *self, void *host, const void *device, size_t size, kws_error *error);

// For data that is made or used in place: takes up to a piece of pinned memory, aligned to 16 bytes, and then
// queues its copy to or from the device. It stays yours until the next stage_take.
void *stage_take(gpu_stage *self, size_t size);
kws_status stage_copy(gpu_stage *self, void *to, const void *from, size_t size, kws_error *error);
