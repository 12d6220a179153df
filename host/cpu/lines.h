// Finding the lines of a buffer in host memory.
#pragma once

#include "automaton/buffer.h"
#include "host/cpu/features.h"

// The offsets of the last split. All zeros is an empty one.
typedef struct line_offsets {
    buffer starts, ends;
} line_offsets;

// As kws_split_lines. The rows have `ends`, and 32-bit offsets unless `size` needs 64. They last until the next split.
kws_status cpu_split_lines(line_offsets *self, cpu_level level, const void *bytes, int64_t size, kws_rows *rows,
                           kws_error *error);
void line_offsets_free(line_offsets *self);
