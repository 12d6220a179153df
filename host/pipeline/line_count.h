// Counting lines, for a chunk that is not indexed.
#pragma once

#include "automaton/base.h"
#include "host/cpu/features.h"

// A last line needs no line end.
int64_t count_lines(cpu_level level, const char *text, int64_t size);
