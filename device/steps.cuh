// What each character's skeleton (automaton/skeleton.h) does to the DFA, in two tables.
//
// The table of steps has a word for each character: three byte classes in the text's order, padded with NO_STEP, and
// above them their number. The table of pairs fits in shared memory, and answers for most characters from their first
// two bytes. Neither checks anything, so an invalid byte takes any steps at all: no entry holds one.
#pragma once

#include "automaton/sieve.h"
#include "automaton/skeleton_search.h"
#include "device/spans.cuh"

constexpr uint32_t LOOK_FURTHER = 254, NO_STEP = 255; // in a pair, in place of a byte class
constexpr uint32_t STEPS_SHIFT = 24, NO_STEPS = 0xffffff, MANY_STEPS = 4 << STEPS_SHIFT;
constexpr uint32_t RESET = 1 << STEPS_SHIFT | 0xffff00; // class 0, which no entry holds
constexpr uint32_t TABLED_CODES = 0x20000; // which include the emoji; one more word stands for all the rest
constexpr uint32_t PAIR_ROW = 260;         // padded, to spread letters over the banks of shared memory

struct step_tables {
    uint8_t pairs[256][PAIR_ROW]; // by second byte and first byte
    uint32_t steps[TABLED_CODES + 1];
};

// A character's word of the table. MANY_STEPS stands for more than fit.
SHARED_RARE uint32_t pack_steps(const matcher *source, uint32_t code) {
    uint8_t classes[LONGEST_SKELETON];
    uint32_t count = skeleton_classes(source, code, classes), packed = NO_STEPS;
    for (uint32_t i = count; i--;)
        packed = packed << 8 | classes[i];
    return count < 4 ? count << STEPS_SHIFT | (packed & NO_STEPS) : MANY_STEPS;
}

// The place in `steps` of the character that four bytes start with, if the first is no continuation byte.
SHARED uint32_t step_index(uint32_t bytes) {
    uint32_t lead = bytes & 255, two = (lead & 0x1f) << 6 | (bytes >> 8 & 0x3f),
             three = two << 6 | (bytes >> 16 & 0x3f);
    uint32_t code = lead < 0x80   ? lead
                    : lead < 0xe0 ? two
                    : lead < 0xf0 ? three
                                  : (three & 0x7fff) << 6 | (bytes >> 24 & 0x3f);
    return MIN(code, TABLED_CODES);
}

DEVICE uint32_t read_steps(const step_tables *tables, uint32_t bytes) {
    return utf8_is_continuation(bytes) ? NO_STEPS : __ldg(tables->steps + step_index(bytes));
}
