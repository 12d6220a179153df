// Byte offsets to character offsets in constant time, however long the row.
#pragma once

#include "device/kernel.cuh"

// The bytes of a buffer that continue a character, judged as if it were one row. All zeros leaves offsets in bytes.
struct character_index {
    uint32_t *inner;  // a bit for each byte
    uint32_t *before; // for each word of `inner`: how many bits come before it, modulo 2^32

    DEVICE bool is_inner(int64_t at) const {
        return inner[at >> 5] >> (at & 31) & 1;
    }

    DEVICE uint32_t inner_before(int64_t at) const {
        return before[at >> 5] + __popc(inner[at >> 5] & bits_below(at & 31));
    }
};

// Offsets in one row. The parts of a character that the row's edge cuts are invalid bytes, and count one each.
struct row_offsets {
    const character_index &index;
    int64_t start, first, last; // the row's whole characters lie from `first` up to `last`
    uint32_t earlier;

    DEVICE row_offsets(const character_index &characters, int64_t row_start, int64_t row_end)
        : index(characters), start(row_start), first(row_start), last(row_end) {
        while (first < last && index.is_inner(first))
            first++;
        while (last > first && index.is_inner(last))
            last--;
        earlier = index.inner_before(first);
    }

    DEVICE int32_t operator()(int64_t at) const {
        return at - start - (index.inner_before(MIN(MAX(at, first), last)) - earlier);
    }
};

kws_status index_characters(gpu_buffer *memory, const uint8_t *text, int64_t size, character_index *index,
                            cudaStream_t stream, kws_error *error);
