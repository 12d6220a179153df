// The loops that set up and check a timing. Each step is written once, and runs on the host or in kernels.cu.
#pragma once

#include "automaton/base.h"

// Offsets for copies of some rows, laid end to end.
typedef struct repetition {
    const int64_t *ends; // of one copy's rows
    int64_t rows, copies;
    void *offsets;
    int32_t offset_bits;
} repetition;

SHARED void repeat_offset(const repetition *self, int64_t copy, int64_t row) {
    int64_t index = copy * self->rows + row + 1, value = copy * self->ends[self->rows - 1] + self->ends[row];
    if (self->offset_bits == 32)
        ((int32_t *)self->offsets)[index] = (int32_t)value;
    else
        ((int64_t *)self->offsets)[index] = value;
}

// What results come to. Both are sums, so they can be taken in any order, but `hash` depends on each value's place.
typedef struct digest {
    unsigned long long total, hash;
} digest;

typedef enum summand {
    SUM_NOTHING,
    SUM_VALUES,
    SUM_BITS
} summand;

typedef struct column {
    void *values;
    int64_t count, first; // `first` is the place of values[0] in the whole column
    int32_t width, id;
    summand counted; // what it adds to the total
} column;

SHARED void digest_value(digest *self, const column *source, int64_t index) {
    uint64_t value = source->width == 8   ? ((const uint64_t *)source->values)[index]
                     : source->width == 4 ? ((const uint32_t *)source->values)[index]
                                          : ((const uint8_t *)source->values)[index];
    uint64_t weight = (uint64_t)((source->first + index) * 8 + source->id + 1) * 0x9e3779b97f4a7c15;
    self->hash += (value + 1) * ((weight ^ weight >> 29) | 1);
    if (source->counted == SUM_VALUES)
        self->total += value;
    for (; source->counted == SUM_BITS && value; value &= value - 1)
        self->total++;
}

BEGIN_C

// These are queued on the stream, and all their pointers are the GPU's.
kws_status gpu_repeat_offsets(const repetition *job, void *stream, kws_error *error);
kws_status gpu_digest(const column *source, digest *sum, void *stream, kws_error *error);

END_C
