// Random regular expressions, mixed with keywords and allowed phrases, and rows in which they match.
#pragma once

#include "tests/support/problem.h"
#include "tests/support/random.h"

// A solved problem with about `size` bytes of text.
problem random_regex_problem(uint64_t seed, int64_t size, rng *random);
