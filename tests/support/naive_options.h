// The naive matcher's part for problems with options, allowed phrases or leftmost matches.
#pragma once

#include "tests/support/problem.h"

// Each keyword's folded characters, as a buffer of int32_t. The caller frees them and their array.
buffer *naive_patterns(const problem *self);
void naive_patterns_free(const problem *self, buffer *patterns);
// Appends a row's events, with byte offsets.
void naive_solve_row(problem *self, const buffer *patterns, int64_t row);
