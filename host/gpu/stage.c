#include "host/gpu/stage.h"

#include <string.h>

kws_status stage_open(gpu_stage *self, kws_error *error) {
    if (!self->stream)
        TRY(gpu_stream_new(&self->stream, error));
    self->pinned.pinned = true;
    return gpu_reserve(&self->pinned, (size_t)2 * STAGE_PIECE_BYTES, error);
}

void stage_close(gpu_stage *self) {
    if (self->stream) {
        (void)gpu_stream_wait(self->stream, nullptr);
        gpu_release(&self->pinned);
        gpu_stream_free(self->stream);
    }
    *self = (gpu_stage){};
}

void *stage_take(gpu_stage *self, size_t size) {
    if (self->used + size > STAGE_PIECE_BYTES) {
        self->piece ^= 1;
        self->used = 0;
        self->switched = true;
    }
    char *taken = (char *)self->pinned.data + (size_t)self->piece * STAGE_PIECE_BYTES + self->used;
    self->used += round_up((int64_t)size, 16);
    return taken;
}

// Waiting before a piece's first copy leaves the other piece free by the time that it is taken.
kws_status stage_copy(gpu_stage *self, void *to, const void *from, size_t size, kws_error *error) {
    if (self->switched)
        TRY(gpu_stream_wait(self->stream, error));
    self->switched = false;
    return gpu_copy(to, from, size, self->stream, error);
}

kws_status stage_upload(gpu_stage *self, void *device, const void *host, size_t size, kws_error *error) {
    for (size_t done = 0; done < size; done += STAGE_PIECE_BYTES) {
        size_t part = MIN(size - done, STAGE_PIECE_BYTES);
        void *pinned = memcpy(stage_take(self, part), (const char *)host + done, part);
        TRY(stage_copy(self, (char *)device + done, pinned, part, error));
    }
    return KWS_OK;
}

kws_status stage_download(gpu_stage *self, void *host, const void *device, size_t size, kws_error *error) {
    for (size_t done = 0; done < size; done += STAGE_PIECE_BYTES) {
        size_t part = MIN(size - done, STAGE_PIECE_BYTES);
        void *pinned = stage_take(self, part);
        TRY(stage_copy(self, pinned, (const char *)device + done, part, error));
        TRY(gpu_stream_wait(self->stream, error));
        memcpy((char *)host + done, pinned, part);
    }
    return KWS_OK;
}
