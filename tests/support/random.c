#include "tests/support/random.h"

#include <stdlib.h>

rng random_new(uint64_t seed) {
    uint64_t spread = (seed + 1) * 0x9e3779b97f4a7c15; // so that neighbouring seeds start far apart
    return (rng){{spread >> 16, spread >> 32, spread >> 48}};
}

int64_t random_between(rng *self, int64_t low, int64_t high) {
    return low + (nrand48(self->state) * (high - low + 1) >> 31);
}

bool random_chance(rng *self, int percent) {
    return random_between(self, 0, 99) < percent;
}

static int64_t setting(const char *name, int64_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoll(text, nullptr, 10) : otherwise;
}

int64_t rounds(int64_t usual) {
    int64_t scaled = usual * setting("KWS_TEST_PERCENT", 100) / 100;
    return MAX(scaled, 1);
}

uint64_t first_seed(void) {
    return setting("KWS_TEST_SEED", 1);
}
