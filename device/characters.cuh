// Byte offsets to character offsets in constant time, however long the row.
#pragma once

#include "device/kernel.cuh"

// The bytes of a buffer that continue a character, judged as if it were one row. All zeros leaves offsets in bytes.
struct character_index {
    uint32_t *inner;  // a bit for each byte
    uint32_t *before; // for each word of `inner`: how many bits come before it, modulo 2^32

    DEVICE bool is_inner(int64_t at) const {
        return inner[at / 32] >> at % 32 & 1;
    }

    DEVICE uint32_t inner_before(int64_t at) const {
        return before[at / 32] + __popc(inner[at / 32] & bits_below(at % 32));
    }

    // The offset of `at` in the row from `start` to `end`. The parts of a character that a row's edge cuts are
    // invalid bytes, and count one each.
    DEVICE int32_t offset(int64_t start, int64_t end, int64_t at) const {
        if (!inner)
            return at - start;
        int64_t first = start;
        while (first < end && is_inner(first))
            first++;
        while (end > first && is_inner(end))
            end--;
        return at - start - (inner_before(MIN(MAX(at, first), end)) - inner_before(first));
    }
};

kws_status index_characters(gpu_buffer *memory, const uint8_t *text, int64_t size, character_index *index,
                            cudaStream_t stream, kws_error *error);
