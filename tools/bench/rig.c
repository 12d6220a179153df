#include "tools/bench/rig.h"

#include <string.h>

enum {
    COLUMN_ALIGNMENT = 256,
    HEAD_ROWS = 64
};

static bool on_gpu(const rig *self) {
    return self->memory == KWS_MEMORY_DEVICE;
}

kws_status rig_open(rig *self, kws_memory memory, kws_error *error) {
    *self = (rig){.memory = memory};
    return on_gpu(self) ? gpu_stream_new(&self->stream, error) : KWS_OK;
}

void rig_close(rig *self) {
    store *stores[] = {&self->bytes, &self->offsets, &self->results, &self->scratch};
    for (size_t i = 0; i < COUNT_OF(stores); i++) {
        buffer_free(&stores[i]->host);
        if (on_gpu(self))
            gpu_release(&stores[i]->device);
    }
    if (self->stream)
        gpu_stream_free(self->stream);
    *self = (rig){};
}

static kws_status reserve(const rig *self, store *place, size_t size, char **data, kws_error *error) {
    size += COLUMN_ALIGNMENT;
    TRY(on_gpu(self) ? gpu_reserve(&place->device, size, error) : buffer_reserve(&place->host, size, error));
    *data = on_gpu(self) ? place->device.data : place->host.data;
    return KWS_OK;
}

static kws_status copy(const rig *self, void *to, const void *from, size_t size, kws_error *error) {
    if (on_gpu(self))
        return gpu_copy(to, from, size, self->stream, error);
    memcpy(to, from, size);
    return KWS_OK;
}

static kws_status zero(const rig *self, void *to, size_t size, kws_error *error) {
    if (on_gpu(self))
        return gpu_fill(to, 0, size, self->stream, error);
    memset(to, 0, size);
    return KWS_OK;
}

kws_status rig_wait(const rig *self, kws_error *error) {
    return on_gpu(self) ? gpu_stream_wait(self->stream, error) : KWS_OK;
}

static kws_status load_offsets(rig *self, const sample *source, int64_t copies, kws_error *error) {
    char *offsets, *ends;
    size_t width = self->rows.offset_bits / 8;
    TRY(reserve(self, &self->offsets, (self->rows.count + 1) * width, &offsets, error));
    TRY(reserve(self, &self->scratch, source->ends.size, &ends, error));
    TRY(copy(self, ends, source->ends.data, source->ends.size, error));
    TRY(zero(self, offsets, width, error));
    self->rows.offsets = offsets;
    repetition job = {(const int64_t *)ends, sample_count(source), copies, offsets, self->rows.offset_bits};
    if (on_gpu(self))
        return gpu_repeat_offsets(&job, self->stream, error);
    for (int64_t number = 0; number < job.copies; number++)
        for (int64_t row = 0; row < job.rows; row++)
            repeat_offset(&job, number, row);
    return KWS_OK;
}

kws_status rig_load(rig *self, const sample *source, int64_t copies, kws_error *error) {
    int64_t size = source->bytes.size * copies;
    char *bytes;
    TRY(reserve(self, &self->bytes, size, &bytes, error));
    TRY(copy(self, bytes, source->bytes.data, source->bytes.size, error));
    for (int64_t done = source->bytes.size; done < size; done *= 2)
        TRY(copy(self, bytes + done, bytes, MIN(done, size - done), error));
    self->rows = (kws_rows){.bytes = bytes, .size = size, .count = sample_count(source) * copies};
    self->rows.offset_bits = size <= INT32_MAX ? 32 : 64;
    self->rows.memory = self->memory;
    TRY(load_offsets(self, source, copies, error));
    self->head = self->rows;
    self->head.count = MIN(sample_count(source), HEAD_ROWS);
    self->head.size = ((const int64_t *)source->ends.data)[self->head.count - 1];
    return rig_wait(self, error);
}

kws_status rig_join_rows(rig *self, kws_error *error) {
    int32_t end = self->rows.size;
    self->rows.count = 1;
    self->head = self->rows;
    TRY(copy(self, (int32_t *)self->rows.offsets + 1, &end, sizeof end, error));
    return rig_wait(self, error);
}

static size_t column_bytes(const column *self) {
    return round_up(self->count * self->width, COLUMN_ALIGNMENT);
}

kws_status rig_place(rig *self, column *columns, int count, kws_error *error) {
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += column_bytes(&columns[i]);
    char *at;
    TRY(reserve(self, &self->results, size, &at, error));
    TRY(zero(self, at, size, error));
    for (int i = 0; i < count; at += column_bytes(&columns[i++])) {
        columns[i].values = at;
        columns[i].id = i;
    }
    return rig_wait(self, error);
}

void digest_on_host(const column *columns, int count, digest *sum) {
    digest local = *sum; // which the columns cannot alias
    for (const column *next = columns; next < columns + count; next++)
        for (int64_t i = 0; i < next->count; i++)
            digest_value(&local, next, i);
    *sum = local;
}

kws_status rig_digest(rig *self, const column *columns, int count, digest *sum, kws_error *error) {
    *sum = (digest){};
    if (!on_gpu(self)) {
        digest_on_host(columns, count, sum);
        return KWS_OK;
    }
    char *on_card;
    TRY(reserve(self, &self->scratch, sizeof *sum, &on_card, error));
    TRY(zero(self, on_card, sizeof *sum, error));
    for (int i = 0; i < count; i++)
        TRY(gpu_digest(&columns[i], (digest *)on_card, self->stream, error));
    TRY(copy(self, sum, on_card, sizeof *sum, error));
    return rig_wait(self, error);
}
