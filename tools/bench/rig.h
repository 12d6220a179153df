// Where timings run: rows and results in the memory of the host or of one GPU. Its memory only grows.
#pragma once

#include "device/runtime.h"
#include "tools/bench/kernels.h"
#include "tools/bench/sample.h"

// Only the one for the rig's memory is used.
typedef struct store {
    buffer host;
    gpu_buffer device;
} store;

typedef struct rig {
    kws_memory memory;
    void *stream;
    kws_rows rows; // in plain Arrow layout, with 32-bit offsets where they fit
    kws_rows head; // the first few of them
    store bytes, offsets, results, scratch;
} rig;

// For KWS_MEMORY_DEVICE, the GPU must be current until the rig is closed. Close it even if this fails.
kws_status rig_open(rig *self, kws_memory memory, kws_error *error);
void rig_close(rig *self);

// Makes `rows` so many copies of a sample, which has at least one byte. Only one copy crosses the bus.
kws_status rig_load(rig *self, const sample *source, int64_t copies, kws_error *error);

// Makes all the loaded text one row, which it must fit in.
kws_status rig_join_rows(rig *self, kws_error *error);

// Points the columns at zeroed memory, in place of those before.
kws_status rig_place(rig *self, column *columns, int count, kws_error *error);
kws_status rig_digest(rig *self, const column *columns, int count, digest *sum, kws_error *error);
void digest_on_host(const column *columns, int count, digest *sum);

// Waits until what was queued is done.
kws_status rig_wait(const rig *self, kws_error *error);
