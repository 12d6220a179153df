// Factors: short runs of characters, of which every match that is not empty holds at least one.
#pragma once

#include "automaton/regex/shapes.h"
#include "automaton/regex/syntax.h"

enum {
    LONGEST_FACTOR = 24,
    LONGEST_FACTOR_BYTES = 4 * LONGEST_FACTOR
};

typedef struct factor {
    uint32_t items[LONGEST_FACTOR]; // characters in a literal factor, and otherwise the ids of sets
    uint32_t length;
    uint32_t lead; // the most characters of a match that can come before it
    float chance;  // that it starts at some position of a text
    bool closed;   // while it is built: nothing more may be added
} factor;

typedef enum factor_kind {
    FACTORS_OF_SETS,
    FACTORS_LITERAL,
    FACTORS_CASELESS // literal, for a search that ignores the case of ASCII
} factor_kind;

// Appends the rarest factors that it can find to `factors`, and gives the sum of their chances. `shapes` has one for
// each of the tree's sets. A literal factor can be empty, with a chance of 1.
kws_status find_factors(const syntax_tree *tree, const char_shape *shapes, factor_kind kind, buffer *factors,
                        float *chance, kws_error *error);
