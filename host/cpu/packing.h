// Packing some of 64 bytes together.
#pragma once

#include "host/cpu/masks.h"

// For each choice among eight bytes, the places of the chosen ones. All zeros is not ready.
typedef struct packing_table {
    uint64_t places[256];
} packing_table;

static inline void packing_table_prepare(packing_table *self) {
    if (self->places[255])
        return;
    for (uint32_t chosen = 1; chosen < 256; chosen++)
        self->places[chosen] = self->places[chosen & (chosen - 1)] << 8 | (uint32_t)__builtin_ctz(chosen);
}

#ifdef __x86_64__
TARGET_AVX2 static inline void pack_bytes_avx2(const packing_table *shuffles, const uint8_t *bytes, uint64_t chosen,
                                               uint8_t *to) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 64; i += 8) {
        uint8_t some = (uint8_t)(chosen >> i);
        _mm_storeu_si64(to, _mm_shuffle_epi8(_mm_loadu_si64(bytes + i), _mm_loadu_si64(shuffles->places + some)));
        to += __builtin_popcount(some);
    }
}

TARGET_AVX512 static inline void pack_bytes_avx512(const uint8_t *bytes, uint64_t chosen, uint8_t *to) {
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi8(chosen, _mm512_loadu_si512(bytes)));
}
#endif

// Copies the chosen bytes to room for 64. `level` must be a constant, in a function of that level.
SPECIALIZED void pack_bytes([[maybe_unused]] cpu_level level, [[maybe_unused]] const packing_table *shuffles,
                            const uint8_t *bytes, uint64_t chosen, uint8_t *to) {
#ifdef __x86_64__
    if (level != CPU_PORTABLE) {
        level == CPU_AVX2 ? pack_bytes_avx2(shuffles, bytes, chosen, to) : pack_bytes_avx512(bytes, chosen, to);
        return;
    }
#endif
    for (; chosen; chosen &= chosen - 1)
        *to++ = bytes[__builtin_ctzll(chosen)];
}
