// Building one expression's DFA.
#pragma once

#include "automaton/regex/syntax.h"
#include "automaton/regex/tables.h"

enum {
    MOST_EXPRESSION_STATES = 250000,
    MOST_EXPRESSION_CELLS = 1 << 23
};

// Appends its tables to `words`, and fills all of `made` but its keyword, boundary and lead. `*empty_looks` gets a bit
// for each look at which it matches the empty string. Past the limits, gives KWS_ERROR_LIMIT and no message.
kws_status build_expression(const syntax_tree *tree, buffer *words, expression *made, uint32_t *empty_looks,
                            kws_error *error);
