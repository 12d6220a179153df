#include "device/characters.cuh"

#include <cub/device/device_scan.cuh>

#include "automaton/text.h"
#include "automaton/utf8.h"

// A bit for each of eight bytes whose top bit is set.
DEVICE uint32_t top_bits(uint64_t bytes) {
    return (bytes & 0x8080808080808080) * 0x0002040810204081 >> 56;
}

// Which of the 32 bytes from `first` continue a character. Only characters of three bytes or more are decoded.
DEVICE uint32_t find_inner_bytes(const uint8_t *text, int64_t size, int64_t first) {
    uint64_t continuing = 0, short_leads = 0, long_leads = 0; // from four bytes before `first`
#pragma unroll
    for (int i = 0; i < 40; i += 8) {
        uint64_t bytes = first + i ? text_word(text, size, first + i - 4) : text_word(text, size, 0) << 32;
        uint64_t leads = bytes & bytes << 1,
                 sizeable = (bytes & 0x1e1e1e1e1e1e1e1e) + 0x7e7e7e7e7e7e7e7e; // not C0 or C1
        continuing |= (uint64_t)top_bits(bytes & ~leads) << i;
        short_leads |= (uint64_t)top_bits(leads & ~(bytes << 2) & sizeable) << i;
        long_leads |= (uint64_t)top_bits(leads & bytes << 2) << i;
    }
    uint64_t inner = continuing & short_leads << 1;
    for (long_leads &= (1ULL << 36) - 1; long_leads; long_leads &= long_leads - 1) {
        uint32_t at = __ffsll(long_leads) - 1, code;
        inner |= ((1ULL << utf8_decode(text + first - 4 + at, text + size, &code)) - 2) << at;
    }
    return inner >> 4;
}

static __global__ void mark_inner_bytes(const uint8_t *text, int64_t size, character_index index, int64_t words) {
    int64_t word = thread_id();
    if (word < words) {
        uint32_t inner = find_inner_bytes(text, size, word * 32);
        index.inner[word] = inner;
        index.before[word] = __popc(inner);
    }
}

kws_status index_characters(gpu_buffer *memory, const uint8_t *text, int64_t size, character_index *index,
                            cudaStream_t stream, kws_error *error) {
    int64_t words = size / 32 + 1; // the end of the text has a bit too
    size_t scan_bytes = 0;
    uint8_t *scan_memory = nullptr;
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
