// A problem's rows as a caller would pass them, in a layout chosen at random among those that can describe them.
#pragma once

#include "tests/support/memory.h"
#include "tests/support/problem.h"
#include "tests/support/random.h"

typedef struct layout {
    kws_rows rows;
    placed bytes, offsets, ends, validity, skip;
} layout;

layout layout_new(const problem *source, kws_memory memory, rng *random);
void layout_free(layout *self);
