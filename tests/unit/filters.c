// Which filter a scan uses depends on the clock, so this runs every kind that is planned, at every CPU level.
#include <inttypes.h>
#include <string.h>

#include "automaton/lookup.h"
#include "host/cpu/filter.h"
#include "host/dictionary.h"
#include "tests/support/generate.h"

static problem make_problem(uint64_t seed, rng *random) {
    static const int64_t shortest[] = {1, 2, 3, 4, 5, 7, 8, 10, 11, 12, 15, 16, 17, 19, 23, 30};
    recipe wanted = {.shortest = shortest[seed % COUNT_OF(shortest)], .text_size = 12000, .spacing = 60};
    wanted.letters = random_between(random, ALPHABET_DNA, ALPHABET_BYTES);
    wanted.keywords = RANDOM_OF(random, 3, 40, 90, 600);
    wanted.longest = wanted.shortest + RANDOM_OF(random, 0, 4, 20);
    problem made = {};
    generate_keywords(&made, &wanted, random);
    for (int64_t extra = RANDOM_OF(random, 0, 0, 1, 3); extra; extra--) // short ones, for the nibbles beside grams
        problem_add_keyword(&made, &"zQ@xy"[extra], 2, 0);
    generate_rows(&made, &wanted, random);
    if (random_chance(random, 40))
        for (int64_t i = 0; i < ITEM_COUNT(&made.keywords, test_keyword); i++)
            ((test_keyword *)made.keywords.data)[i].options = KWS_IGNORE_CASE;
    return made;
}

static void check_filter(const automaton *source, const filter *tested, text_slice slice, uint64_t seed) {
    hit *hits = allocate((slice.to - slice.from + 1) * sizeof *hits);
    for (cpu_level level = CPU_PORTABLE; level <= cpu_best_level(); level++) {
        size_t count = filter_candidates(tested, level, slice, hits), next = 0;
        cr_assert(confirm_candidates(source, level, slice, UINT32_MAX, hits, &count));
        for (int64_t at = slice.from; at < slice.to; at++) {
            uint32_t wanted = lookup_longest(source, slice.text, slice.size, at, &(uint32_t){0});
            uint32_t found = next < count && hits[next].at == at - slice.from ? hits[next++].entry : NO_ENTRY;
            if (found != wanted)
                FAIL_TEST("seed %" PRIu64 ", %s, stride %u: entry %u at %" PRId64 ", not %u", seed,
                          cpu_level_name(level), tested->plan.grams.stride, found, at, wanted);
        }
        cr_assert_eq(next, count);
    }
    free(hits);
}

Test(cpu, every_kind_of_filter) {
    uint32_t kinds_met = 0;
    for (uint64_t seed = first_seed(); seed < first_seed() + MAX(rounds(96), 32); seed++) {
        rng random = random_new(seed);
        problem next = make_problem(seed, &random);
        kws_dictionary *dictionary = problem_compile(&next);
        const automaton *source = &dictionary->matcher.exact;
        MUST(dictionary_need(dictionary, 1U << TABLE_LOOKUP | 1U << TABLE_FILTER_PLANS, &error));
        int64_t size = next.text.size;
        uint8_t *text = memcpy(allocate(size), next.text.data, size); // with no room after it, for the sanitizers
        for (uint32_t kind = 0; kind < FILTER_KINDS; kind++) {
            if (!((const filter_plan *)source->tables[TABLE_FILTER_PLANS].data)[kind].cost)
                continue;
            MUST(dictionary_need(dictionary, 1U << (TABLE_FILTER + kind), &error));
            int64_t from = random_between(&random, 0, size / 2), to = random_between(&random, from, size);
            check_filter(source, source->tables[TABLE_FILTER + kind].data,
                         (text_slice){.text = text, .size = size, .to = size}, seed);
            check_filter(source, source->tables[TABLE_FILTER + kind].data,
                         (text_slice){.text = text, .size = size, .from = from, .to = to}, seed);
            kinds_met |= 1U << kind;
        }
        free(text);
        kws_dictionary_free(dictionary);
        problem_free(&next);
    }
    cr_assert_eq(kinds_met, (1U << FILTER_KINDS) - 1);
}

// `contains` confirms the first positions of many rows at once, however long the rows are.
Test(cpu, candidates_far_apart) {
    enum {
        SPACING = 1 << 18,
        CANDIDATES = 12
    };
    kws_dictionary *dictionary;
    MUST(kws_compile((const char *[]){"ab", "cd"}, nullptr, 2, 0, &dictionary, &error));
    MUST(dictionary_need(dictionary, 1U << TABLE_LOOKUP, &error));
    uint8_t *text = allocate((size_t)SPACING * CANDIDATES);
    text[0] = 'a', text[1] = 'b';
    text[(size_t)9 * SPACING] = 'c', text[(size_t)9 * SPACING + 1] = 'd';
    for (cpu_level level = CPU_PORTABLE; level <= cpu_best_level(); level++) {
        hit hits[CANDIDATES + 1];
        size_t count = CANDIDATES;
        for (uint32_t i = 0; i < CANDIDATES; i++)
            hits[i].at = i * SPACING;
        text_slice all = {.text = text, .size = (int64_t)SPACING * CANDIDATES, .to = (int64_t)SPACING * CANDIDATES};
        cr_assert(confirm_candidates(&dictionary->matcher.exact, level, all, UINT32_MAX, hits, &count));
        cr_assert(count == 2 && hits[0].entry == 0 && hits[1].entry == 1 && hits[1].at == 9 * SPACING);
    }
    free(text);
    kws_dictionary_free(dictionary);
}
