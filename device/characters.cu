#include "device/characters.cuh"

#include <cub/device/device_scan.cuh>

#include "automaton/text.h"
#include "automaton/utf8.h"

// Which of the 32 bytes from `first` continue a character.
DEVICE uint32_t find_inner_bytes(const uint8_t *text, int64_t size, int64_t first) {
    uint64_t all_bytes = 0;
    for (int i = 0; i < 32; i += 8)
        all_bytes |= text_word(text, size, first + i);
    if (!(all_bytes & 0x8080808080808080))
        return 0;
    const uint8_t *from = text + first, *end = text + size;
    int32_t count = MIN(size - first, 32);
    uint32_t inner = bits_below(count), code;
    for (int32_t at = utf8_character_start(text, from, end) - from; at < count;
         at += utf8_decode(from + at, end, &code))
        inner &= at < 0 ? UINT32_MAX : ~(1U << at);
    return inner;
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
