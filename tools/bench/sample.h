// The rows to be timed, packed side by side in host memory. All zeros is an empty sample.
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
