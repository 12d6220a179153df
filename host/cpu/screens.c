#include "host/cpu/screens.h"

#include "host/cpu/masks.h"

typedef struct walker {
    const uint32_t *cells;
    const uint32_t *offsets; // of each byte's cell in a state, in bytes
    uint32_t halo, list_column;
} walker;

static inline uint32_t step(const walker *self, uint32_t state, uint8_t byte) {
    uint32_t offset = 4 * state + self->offsets[byte]; // which drops SCREEN_HIT
    return *(const uint32_t *)((const char *)self->cells + offset);
}

static inline hit hit_at(const walker *self, int64_t at, uint32_t state) {
    return (hit){(uint32_t)at, self->cells[(state & ~SCREEN_HIT) + self->list_column]};
}

// Fills `seen` with the state after each byte. The first lane goes on from `state`, and the others warm up on a halo.
static void walk_block(walker self, const uint8_t *restrict text, uint32_t state, uint32_t *restrict seen) {
    uint32_t states[SCREEN_LANES] = {state};
    for (const uint8_t *at = text + LANE_BYTES - self.halo; at < text + LANE_BYTES; at++)
#pragma GCC unroll 8
        for (size_t lane = 1; lane < SCREEN_LANES; lane++)
            states[lane] = step(&self, states[lane], at[(lane - 1) * LANE_BYTES]);
    for (size_t at = 0; at < LANE_BYTES; at++) {
        __builtin_prefetch(text + SCREEN_BLOCK + SCREEN_LANES * at);
#pragma GCC unroll 8
        for (size_t lane = 0; lane < SCREEN_LANES; lane++)
            ((volatile uint32_t *)seen)[lane * LANE_BYTES + at] = states[lane] =
                step(&self, states[lane], text[lane * LANE_BYTES + at]);
    }
}

SPECIALIZED hit *walk_slice(const walker *self, cpu_level level, text_slice slice, int64_t floor, hit *next) {
    uint32_t state = 0, seen[SCREEN_BLOCK];
    int64_t at = MAX(slice.from - self->halo, floor);
    for (; at < slice.from; at++)
        state = step(self, state, slice.text[at]);
    for (; at + SCREEN_BLOCK <= slice.to; at += SCREEN_BLOCK) {
        walk_block(*self, slice.text + at, state, seen);
        state = seen[SCREEN_BLOCK - 1];
        for (uint32_t first = 0; first < SCREEN_BLOCK; first += 64) {
            for (uint64_t found = top_bits(level, seen + first); found; found &= found - 1) {
                uint32_t place = first + (uint32_t)__builtin_ctzll(found);
                *next++ = hit_at(self, at - slice.from + place, seen[place]);
            }
        }
    }
    for (; at < slice.to; at++)
        if ((state = step(self, state, slice.text[at])) & SCREEN_HIT)
            *next++ = hit_at(self, at - slice.from, state);
    return next;
}

TARGET_AVX2 static hit *walk_slice_avx2(const walker *self, text_slice slice, int64_t floor, hit *next) {
    return walk_slice(self, CPU_AVX2, slice, floor, next);
}

size_t walk_screen(const regex_screen *screen, const uint32_t *words, cpu_level level, text_slice slice, int64_t floor,
                   hit *hits) {
    uint32_t offsets[256];
    for (size_t byte = 0; byte < 256; byte++)
        offsets[byte] = 4U * screen->classes[byte];
    walker self = {words + screen->cells, offsets, screen->halo, screen->class_count};
    return (level == CPU_PORTABLE ? walk_slice(&self, CPU_PORTABLE, slice, floor, hits)
                                  : walk_slice_avx2(&self, slice, floor, hits)) -
           hits;
}

#ifdef __x86_64__
TARGET_AVX2 SPECIALIZED __m256i passing_buckets(const regex_skipper *skipper, size_t places, const uint8_t *text) {
    __m256i passed = _mm256_set1_epi8(-1), nibble = _mm256_set1_epi8(15);
    for (size_t place = 0; place < places; place++) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text + place));
        __m256i low = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)skipper->low[place]));
        __m256i high = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)skipper->high[place]));
        passed &=
            _mm256_shuffle_epi8(low, bytes & nibble) & _mm256_shuffle_epi8(high, _mm256_srli_epi16(bytes, 4) & nibble);
    }
    return passed;
}

// Takes whole blocks from `*from` on, and moves it past them.
TARGET_AVX2 SPECIALIZED hit *skip_blocks(regex_skipper skipper, size_t places, text_slice slice, int64_t *from,
                                         hit *next) {
    int64_t at = *from;
    for (int64_t end = MIN(slice.to, slice.size - SKIP_WINDOW); at + 64 <= end; at += 64) {
        __builtin_prefetch(slice.text + at + 2048);
        __m256i passed[2] = {passing_buckets(&skipper, places, slice.text + at),
                             passing_buckets(&skipper, places, slice.text + at + 32)};
        if (_mm256_testz_si256(passed[0] | passed[1], passed[0] | passed[1]))
            continue;
        uint8_t buckets[64];
        memcpy(buckets, passed, sizeof buckets);
        for (uint64_t found = ~equal_bytes(CPU_AVX2, buckets, 0); found; found &= found - 1)
            *next++ = (hit){(uint32_t)(at - slice.from + __builtin_ctzll(found)), buckets[__builtin_ctzll(found)]};
    }
    *from = at;
    return next;
}

TARGET_AVX2 static hit *skip_avx2(const regex_skipper *skipper, text_slice slice, int64_t *from, hit *next) {
    return skipper->width == 1 ? skip_blocks(*skipper, 1, slice, from, next)
                               : skip_blocks(*skipper, SKIP_WINDOW, slice, from, next);
}
#endif

size_t skip_through(const regex_skipper *skipper, [[maybe_unused]] cpu_level level, text_slice slice, hit *hits) {
    hit *next = hits;
    int64_t at = slice.from;
#ifdef __x86_64__
    if (level != CPU_PORTABLE)
        next = skip_avx2(skipper, slice, &at, next);
#endif
    for (; at < slice.to; at++) {
        uint32_t buckets = 0xff;
        for (int64_t place = 0; place < MIN(skipper->width, slice.size - at) && buckets; place++) {
            uint8_t byte = slice.text[at + place];
            buckets &= skipper->low[place][byte & 15] & skipper->high[place][byte >> 4];
        }
        if (buckets)
            *next++ = (hit){(uint32_t)(at - slice.from), buckets};
    }
    return next - hits;
}
