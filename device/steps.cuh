// The table of steps, which says what each character's skeleton (automaton/skeleton.h) does to the DFA.
//
// A word holds up to three byte classes, the first to be taken lowest, and above them their number. A character is
// known by its first byte and the low six bits of the next two, so nothing is checked, and an invalid byte takes any
// steps at all: no entry holds one.
#pragma once

#include "automaton/sieve.h"
#include "automaton/skeleton_search.h"
#include "device/spans.cuh"

constexpr uint32_t STEPS_SHIFT = 24, ONE_STEP = 1 << STEPS_SHIFT, MANY_STEPS = 4 << STEPS_SHIFT;
constexpr uint32_t TWO_BYTE_STEPS = 256, THREE_BYTE_STEPS = TWO_BYTE_STEPS + 0x800;
constexpr uint32_t FOUR_BYTE_STEPS = THREE_BYTE_STEPS + BMP_CODES, STEP_TABLE_WORDS = FOUR_BYTE_STEPS + 1;
constexpr uint32_t RESET = ONE_STEP; // class 0, which no entry holds

// A character's word of the table. MANY_STEPS stands for more than fit.
SHARED_RARE uint32_t pack_steps(const matcher *source, uint32_t code) {
    uint8_t classes[LONGEST_SKELETON];
    uint32_t count = skeleton_classes(source, code, classes), packed = 0;
    for (uint32_t i = 0; i < count; i++)
        packed = packed << 8 | classes[i];
    return count * ONE_STEP < MANY_STEPS ? count * ONE_STEP | packed : MANY_STEPS;
}

struct step_reader {
    const uint32_t *near_steps, *steps; // those of up to two bytes, in fast memory; and all of them

    // The steps of the character that starts at a byte. Those of four bytes are all MANY_STEPS.
    DEVICE uint32_t read(const uint32_t *words, int at) const {
        uint32_t bytes = four_bytes(words, at), lead = bytes & 255;
        uint32_t two = __dp4a(bytes & 0x3f1f, 64U | 1 << 8, TWO_BYTE_STEPS);
        if (lead < 0xe0)
            return near_steps[lead < 0xc0 ? lead : two];
        uint32_t three = (two - TWO_BYTE_STEPS) * 64 + (bytes >> 16 & 0x3f);
        return __ldg(steps + min(THREE_BYTE_STEPS + three, FOUR_BYTE_STEPS));
    }
};
