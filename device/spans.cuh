// The unit of work on the GPU. Flat text is cut into equal spans, whatever its rows, and one warp takes a span.
// Each span has a slot of scratch for every position, so its hits always fit, in order, with no atomics.
#pragma once

#include "device/kernel.cuh"

constexpr uint32_t TILE_BYTES = 128;                // what one thread of `ac` owns
constexpr uint32_t CHUNK_BYTES = WARP * TILE_BYTES; // what one warp of it takes at a time
constexpr uint32_t SMALLEST_SPAN = 64;
constexpr uint32_t LARGEST_SPAN = 65536; // so that an offset in one takes 16 bits

struct span_set {
    const uint8_t *text;
    int64_t size;               // bytes outside 0 up to `size` are never read, and count as zeros
    int64_t origin;             // where span 0 starts. text + origin is aligned to 16 bytes, so it may be negative.
    uint32_t span_bytes, count; // span_bytes is a power of two

    __host__ DEVICE int64_t start(uint32_t span) const {
        return origin + (int64_t)span * span_bytes;
    }

    // Where a span's slots begin in hit_lists.
    DEVICE size_t first_slot(uint32_t span) const {
        return (size_t)span * span_bytes;
    }
};

// Which of a span's slots hold its hits.
struct __align__(8) hit_range {
    uint32_t begin, end;
};

struct hit_lists {
    int32_t *pending;  // by span: how many of its first positions an engine has yet to scan; negated for skeletons.cu
    hit_range *ranges; // by span
    uint32_t *entries; // by slot
    uint16_t *offsets; // by slot: from the span's start
    uint64_t *wide;    // by span, or null: a bit for each KiB in which the engine saw a byte that is not ASCII
};

static inline void carve_hit_lists(carver &memory, const span_set &spans, hit_lists *hits) {
    memory.take(&hits->pending, spans.count);
    memory.take(&hits->ranges, spans.count);
    memory.take(&hits->entries, (int64_t)spans.count * spans.span_bytes);
    memory.take(&hits->offsets, (int64_t)spans.count * spans.span_bytes);
}

static __device__ __noinline__ uint4 load_edge_vector(const uint8_t *text, int64_t size, int64_t at) {
    uint64_t low = 0, high = 0;
#pragma unroll 1
    for (int64_t i = at + 15; i >= at; i--) {
        high = high << 8 | low >> 56;
        low = low << 8 | (i >= 0 && i < size ? text[i] : 0);
    }
    return make_uint4(low, low >> 32, high, high >> 32);
}

// `COUNT` vectors of text, as words. `at` is a multiple of 16 bytes from the origin.
template <int COUNT>
DEVICE void load_text(const span_set &spans, int64_t at, uint32_t *words) {
    uint4 vectors[COUNT];
    if (at >= 0 && at + 16 * COUNT <= spans.size) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            vectors[i] = __ldg((const uint4 *)(spans.text + at) + i);
    } else {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            vectors[i] = load_edge_vector(spans.text, spans.size, at + 16 * i);
    }
    memcpy(words, vectors, sizeof vectors);
}

// Whether any of the 32 bytes is not ASCII.
DEVICE bool any_wide(const uint32_t *words) {
    return (words[0] | words[1] | words[2] | words[3] | words[4] | words[5] | words[6] | words[7]) & 0x80808080;
}
