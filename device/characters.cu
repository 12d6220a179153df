#include "device/characters.cuh"

#include <cub/device/device_scan.cuh>

#include "automaton/utf8.h"

// A warp fills 32 words of the index, with a lane for each byte.
static __global__ void mark_inner_bytes(const uint8_t *text, int64_t size, character_index index, int64_t words) {
    int64_t first_word = thread_id() - lane_id();
    uint32_t own = 0;
#pragma unroll 8
    for (uint32_t word = 0; word < WARP; word++) {
        int64_t at = (first_word + word) * 32 + lane_id();
        bool inner = at < size && utf8_is_continuation(text[at]) &&
                     utf8_character_start(text, text + at, text + size) != text + at;
        uint32_t bits = __ballot_sync(ALL_LANES, inner);
        own = word == lane_id() ? bits : own;
    }
    if (thread_id() < words) {
        index.inner[thread_id()] = own;
        index.before[thread_id()] = __popc(own);
    }
}

kws_status index_characters(gpu_buffer *memory, const uint8_t *text, int64_t size, character_index *index,
                            cudaStream_t stream, kws_error *error) {
    int64_t words = size / 32 + 1; // the end of the text has a bit too
    size_t scan_bytes = 0;
    uint8_t *scan_memory = NULL;
    auto scan = [&] {
        return gpu_check(cub::DeviceScan::ExclusiveSum(scan_memory, scan_bytes, index->before, words, stream),
                         "count characters", error);
    };
    auto carve = [&](carver &pieces) {
        pieces.take(&index->inner, words);
        pieces.take(&index->before, words);
        pieces.take(&scan_memory, scan_bytes);
    };
    TRY(scan());
    TRY(reserve_pieces(memory, carve, error));
    TRY(launch(mark_inner_bytes, thread_each(words, stream), error, text, size, *index, words));
    return scan();
}
