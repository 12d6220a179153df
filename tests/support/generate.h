// Random problems that are aimed at the engines' edges.
#pragma once

#include "tests/support/problem.h"
#include "tests/support/random.h"

typedef enum alphabet {
    ALPHABET_ONE, // only 'a'
    ALPHABET_TWO,
    ALPHABET_DNA,
    ALPHABET_LETTERS, // of both cases, and a few marks
    ALPHABET_UTF8,    // characters of one to four bytes; the text has invalid sequences too
    ALPHABET_BYTES
} alphabet;

typedef struct recipe {
    alphabet letters;
    int64_t keywords, shortest, longest; // lengths in letters
    int64_t giant;                       // the length of one more keyword, or 0
    int64_t text_size;                   // at most; it is cut down where events would be too many
    int64_t spacing;                     // the mean distance between planted keywords and near misses
} recipe;

void generate_keywords(problem *self, const recipe *wanted, rng *random);
// Replaces the text and the rows, and solves the problem.
void generate_rows(problem *self, const recipe *wanted, rng *random);
