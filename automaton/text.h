// Reading a buffer that has neither alignment nor padding.
#pragma once

#include <string.h>

#include "automaton/base.h"

SHARED uint32_t byte_of(uint32_t word, int index) {
#ifdef __CUDA_ARCH__
    return __byte_perm(word, 0, 0x4440 + index); // one instruction, where a shift and a mask are two
#else
    return word >> 8 * index & 255;
#endif
}

// The low `count` bytes of a word, for a count from 1 to 8.
SHARED uint64_t low_bytes(uint64_t word, uint32_t count) {
    return word & UINT64_MAX >> (64 - 8 * count);
}

// The eight bytes at `at`, lowest first, with zeros for those at or past `size`.
SHARED uint64_t text_word(const uint8_t *text, int64_t size, int64_t at) {
    uint64_t word = 0;
#ifdef __CUDA_ARCH__
    if (at >= 7 && at + 16 <= size) { // a GPU loads only aligned words
        uint32_t skew = (uintptr_t)(text + at) & 7;
        const uint2 *words = (const uint2 *)(text + at - skew);
        uint2 low = __ldg(words), high = __ldg(words + 1);
        uint3 part = skew < 4 ? make_uint3(low.x, low.y, high.x) : make_uint3(low.y, high.x, high.y);
        return __funnelshift_r(part.x, part.y, 8 * skew) | (uint64_t)__funnelshift_r(part.y, part.z, 8 * skew) << 32;
    }
#pragma unroll 1
#else
    if (at + 8 <= size) {
        memcpy(&word, text + at, 8);
        return word;
    }
#endif
    for (int64_t i = MIN(size, at + 8) - 1; i >= at; i--)
        word = word << 8 | text[i];
    return word;
}
