// Text as the naive matcher sees it: characters, pieces and their folds, all straight from utf8proc.
#pragma once

#include "tests/support/must.h"

#define NAIVE_NONE (-1) // for no character; an invalid byte is minus its value

typedef struct naive_piece {
    int64_t first, last; // its characters, from one up to the other
    int64_t fold_end;    // where its part of `folded` ends
} naive_piece;

typedef struct naive_text {
    uint32_t options;
    buffer codes;   // int32_t
    buffer offsets; // int64_t: where each character starts, and then the text's size
    buffer pieces;
    buffer folded; // int32_t
} naive_text;

naive_text naive_read(const void *bytes, int64_t size, uint32_t options);
void naive_text_free(naive_text *self);

// Whether the characters from `first` up to `last` have the boundary that `options` ask for.
bool naive_is_bounded(const naive_text *self, int64_t first, int64_t last, uint32_t options);
