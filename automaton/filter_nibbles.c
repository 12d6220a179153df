// Chooses a filter's nibble tests: one at a time, each the one that rules out most, for as long as that pays.
#include <stdlib.h>

#include "automaton/filter_build.h"

// For each bucket, the values that its entries allow in each nibble, as a set of 16 bits.
typedef struct nibble_sets {
    uint16_t values[NIBBLE_OFFSETS][2][FILTER_BUCKETS];
} nibble_sets;

static void add_entry(nibble_sets *sets, const automaton *source, uint32_t entry, uint32_t bucket) {
    const uint8_t *bytes = (const uint8_t *)entry_words(source, entry);
    for (uint32_t offset = 0; offset < NIBBLE_OFFSETS; offset++) {
        uint16_t low = UINT16_MAX, high = UINT16_MAX;
        if (offset < automaton_links(source)[entry].length) {
            uint8_t byte = bytes[offset];
            bool either_case = source->caseless && byte >= 'a' && byte <= 'z';
            low = (uint16_t)(1U << (byte & 15));
            high = (uint16_t)(1U << (byte >> 4) | either_case << ((byte ^ 0x20) >> 4));
        }
        sets->values[offset][0][bucket] |= low;
        sets->values[offset][1][bucket] |= high;
    }
}

// Short entries have fewer bytes to be told apart by, so they get more of a bucket.
static uint32_t weight(uint32_t length) {
    return length <= 3 ? 8 : length == 4 ? 4 : length == 5 ? 3 : 2;
}

// Neighbours by length and then by bytes share a bucket.
static void fill_buckets(nibble_sets *sets, const automaton *source, const entry_profile *profile, uint32_t limit) {
    uint32_t weight_before[LONGEST_PREFIX + 1] = {}, total = 0, count = 0;
    for (uint32_t length = 1; length < limit; length++) {
        weight_before[length] = total;
        total += profile->counts[length] * weight(length);
        count += profile->counts[length];
    }
    for (uint32_t place = 0, done = 0; total && done < count; place++) {
        uint32_t entry = sorted_entry(source, place), length = filtered_length(source, entry);
        if (length >= limit)
            continue;
        add_entry(sets, source, entry, count <= FILTER_BUCKETS ? done : weight_before[length] * FILTER_BUCKETS / total);
        weight_before[length] += weight(length);
        done++;
    }
}

// The chance that text passes each nibble, for each bucket.
typedef struct nibble_chances {
    float passing[NIBBLE_OFFSETS][2][FILTER_BUCKETS];
} nibble_chances;

static void find_chances(const nibble_sets *sets, const entry_profile *profile, nibble_chances *made) {
    float values[2][16] = {};
    for (size_t byte = 0; byte < 256; byte++) {
        values[0][byte & 15] += profile->bytes[byte];
        values[1][byte >> 4] += profile->bytes[byte];
    }
    for (size_t offset = 0; offset < NIBBLE_OFFSETS; offset++)
        for (size_t half = 0; half < 2; half++)
            for (size_t bucket = 0; bucket < FILTER_BUCKETS; bucket++) {
                uint32_t set = sets->values[offset][half][bucket];
                float chance = set == UINT16_MAX;
                for (; set && set != UINT16_MAX; set &= set - 1)
                    chance += values[half][__builtin_ctz(set)];
                made->passing[offset][half][bucket] = chance * (1.5F - 0.5F * chance); // letters come in patterns
            }
}

static float chance_after(const float *before, const float *passing) {
    float chance = 0;
    for (size_t bucket = 0; bucket < FILTER_BUCKETS; bucket++)
        chance += before[bucket] * passing[bucket];
    return chance;
}

static nibble_test make_test(const nibble_sets *sets, uint32_t offset, uint32_t half) {
    nibble_test test = {.offset = offset};
    for (uint32_t value = 0; value < 16; value++)
        for (uint32_t bucket = 0; bucket < FILTER_BUCKETS; bucket++)
            test.marks[value] |= (uint8_t)((~sets->values[offset][half][bucket] >> value & 1) << bucket);
    return test;
}

float plan_nibbles(const automaton *source, const entry_profile *profile, uint32_t limit, nibble_filter *made) {
    nibble_sets sets = {};
    nibble_chances chances;
    fill_buckets(&sets, source, profile, limit);
    find_chances(&sets, profile, &chances);
    float left[FILTER_BUCKETS] = {1, 1, 1, 1, 1, 1, 1, 1}, chance = FILTER_BUCKETS + 1;
    for (*made = (nibble_filter){}; made->count < MOST_NIBBLE_TESTS; made->count++) {
        uint32_t best = 0;
        float least = chance;
        for (uint32_t i = 0; i < 2 * NIBBLE_OFFSETS; i++) {
            float after = chance_after(left, chances.passing[i / 2][i % 2]);
            best = after < least ? i : best;
            least = MIN(after, least);
        }
        if ((chance - least) * LOOKUP_COST < nibble_cost(1))
            break;
        made->tests[made->count] = made->tests[made->low_count];
        made->tests[best % 2 ? made->count : made->low_count++] = make_test(&sets, best / 2, best % 2);
        chance = least;
        for (size_t bucket = 0; bucket < FILTER_BUCKETS; bucket++) {
            left[bucket] *= chances.passing[best / 2][best % 2][bucket];
            chances.passing[best / 2][best % 2][bucket] = 1; // a test rules out nothing a second time
        }
    }
    return MIN(chance, 1);
}
