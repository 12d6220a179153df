// Bitmaps in GPU memory, reshaped for the libraries that take our results. The work is queued on `stream`.
#pragma once

#include "automaton/base.h"

// From 1 to 8 bits, from bit `first` on. It reads only the bytes that hold them.
SHARED uint8_t byte_of_bits(const uint8_t *bits, int64_t first, int width) {
    int shift = (int)(first % 8);
    unsigned window = bits[first / 8] | (shift + width > 8 ? bits[first / 8 + 1] << 8 : 0);
    return window >> shift & ((1U << width) - 1);
}

BEGIN_C

// Copies `count` bits, from bit `first` on, to the start of `to`.
kws_status gpu_shift_bits(uint8_t *to, const uint8_t *from, int64_t first, int64_t count, void *stream,
                          kws_error *error);
// Writes a byte, 0 or 1, for each bit.
kws_status gpu_widen_bits(uint8_t *to, const uint8_t *from, int64_t count, void *stream, kws_error *error);

END_C
