// Building what finds the factors that are not literal.
#pragma once

#include "automaton/regex/factors.h"
#include "automaton/regex/tables.h"

// A factor of sets, whose items are places in an array of shapes.
typedef struct owned_factor {
    factor own;
    uint32_t expression;
} owned_factor;

typedef struct factor_list {
    owned_factor *factors; // in order of expression
    size_t count;
    const char_shape *shapes;
} factor_list;

// Appends as few regex_screen to `screens` as their size allows, and their tables to `words`. It may shorten
// the factors.
kws_status build_screens(factor_list list, buffer *screens, buffer *words, kws_error *error);

enum {
    SKIP_WINDOW = 4,
    SKIP_BUCKETS = 8
};

// A quicker and coarser test, for a CPU to skip by: a window of each factor goes into one of eight buckets. A position
// passes for the buckets whose bit is set for both nibbles of each byte from there on.
typedef struct regex_skipper {
    uint8_t low[SKIP_WINDOW][16], high[SKIP_WINDOW][16];
    uint32_t width;               // of the windows: 1 or SKIP_WINDOW
    uint32_t lists[SKIP_BUCKETS]; // of their expressions
    float chance;                 // the expressions to try at one position
} regex_skipper;

kws_status build_skipper(factor_list list, uint32_t width, regex_skipper *made, buffer *words, kws_error *error);
