// Rows or keywords, packed side by side in host memory. All zeros is an empty sample.
#pragma once

#include "automaton/buffer.h"

typedef struct sample {
    buffer bytes;
    buffer ends; // an int64_t for each row
} sample;

kws_status sample_add(sample *self, const void *bytes, int64_t size, kws_error *error);
// Copies host rows, but for those that are null or skipped.
kws_status sample_add_rows(sample *self, const kws_rows *rows, kws_error *error);
void sample_free(sample *self);

static inline int64_t sample_count(const sample *self) {
    return self->ends.size / sizeof(int64_t);
}

static inline const char *sample_at(const sample *self, int64_t index, int64_t *size) {
    const int64_t *ends = self->ends.data;
    int64_t start = index ? ends[index - 1] : 0;
    *size = ends[index] - start;
    return *size ? (const char *)self->bytes.data + start : "";
}
