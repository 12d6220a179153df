// Seeded random choices that are the same on every machine.
#pragma once

#include "automaton/base.h"

typedef struct rng {
    unsigned short state[3];
} rng;

rng random_new(uint64_t seed);
// From `low` to `high`, both included. They are less than 2^31 apart.
int64_t random_between(rng *self, int64_t low, int64_t high);
bool random_chance(rng *self, int percent);

// One element of an array, or one of the numbers given.
#define RANDOM_ITEM(self, array) ((array)[random_between(self, 0, COUNT_OF(array) - 1)])
#define RANDOM_OF(self, ...) RANDOM_ITEM(self, ((const int64_t[]){__VA_ARGS__}))

// A property test takes `rounds(N)` seeds in a row, from `first_seed()` on. The environment can change both:
// KWS_TEST_PERCENT scales the rounds, down for a slow checker or up for a long hunt, and KWS_TEST_SEED is the first
// seed.
int64_t rounds(int64_t usual);
uint64_t first_seed(void);
