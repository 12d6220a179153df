// What a scan reads about a dictionary's regular expressions. docs/regex.md describes the design.
//
// Each expression has a DFA of its own, over classes of characters, which finds the longest match at a given start.
// It runs only around candidates. Every match holds one of its expression's factors, and those are found in flat text:
// literal ones by the keyword engines, and the others by a screen, which is one DFA over bytes for many expressions.
#pragma once

#include "automaton/automaton.h"
#include "automaton/unicode.h"

// A look is all that assertions can ask about a position.
enum {
    LOOK_ROW_START = 1 << 0,
    LOOK_ROW_END = 1 << 1,
    LOOK_WORD_BEFORE = 1 << 2,
    LOOK_WORD_AFTER = 1 << 3,
    LOOKS = 1 << 4
};

enum {
    BARRIER = 0,            // the class of the row's end, and of characters that no match can hold
    SYMBOL_WORD = 1 << 15,  // a symbol is a class, with this bit for a word character,
    SYMBOL_INNER = 1 << 14, // and this one for an ASCII character that starts no match
    CELL_ACCEPTS = 1,       // a match ends before the character; the cell's other bits are the next state
    DEAD_STATE = 0,
    BOUNDARY_KINDS = 5 // none, and the four options
};

#define SCREEN_HIT 0x80000000U // in a screen's cell, beside the next state
#define LIST_END UINT32_MAX

// Tables lie in one array of words, and are named by their first word. States are premultiplied by `columns`.
typedef struct expression {
    uint16_t symbols[128];        // of ASCII
    uint32_t look_columns[LOOKS]; // a state has a run of columns, one for each class, for each look that matters
    uint32_t keyword;             // from the matcher's `keyword_count` on, an allowed phrase
    uint32_t boundary;            // its option, or 0
    uint32_t cells, columns, states;
    uint32_t intervals, interval_count; // beyond ASCII: the first code of each, then the class of each kind in each
    uint32_t shortest, longest;         // of its matches, in characters
    uint32_t lead;                      // the most characters of a match that come before its candidate
    uint32_t anchored;                  // matches start only where rows do
} expression;

// It starts in state 0. A state's last cell names the list of expressions that have a factor which ends there.
typedef struct regex_screen {
    uint8_t classes[256];
    uint32_t cells, cell_count, class_count;
    uint32_t halo; // no factor is longer, in bytes
} regex_screen;

typedef struct regex_tables {
    const expression *expressions;
    const uint32_t *words;
    const unicode_tables *unicode;
    uint32_t count;
    uint32_t literal_owners;              // the expression of each literal factor
    uint32_t row_list;                    // the expressions that have no factors, and are tried at each row's start
    uint32_t empty_looks[BOUNDARY_KINDS]; // a bit for each look at which a keyword matches the empty string
} regex_tables;

SHARED uint32_t boundary_option(uint32_t kind) {
    return kind ? KWS_BOUNDARY_WORD << (kind - 1) : 0;
}

SHARED bool matches_empty(const regex_tables *tables) {
    uint32_t any = 0;
    for (uint32_t kind = 0; kind < BOUNDARY_KINDS; kind++)
        any |= tables->empty_looks[kind];
    return any;
}
