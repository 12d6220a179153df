// Exact matching against the naive matcher. To run a failure again first, set KWS_TEST_SEED to its seed.
#include <inttypes.h>
#include <stdio.h>

#include "tests/support/checker.h"
#include "tests/support/generate.h"

// Recipes go through their main cases in turn, by seed, so that few rounds still meet them all.
typedef recipe (*recipe_maker)(uint64_t seed, rng *random);
#define IN_TURN(seed, ...) ((const int64_t[]){__VA_ARGS__})[(seed) % COUNT_OF(((const int64_t[]){__VA_ARGS__}))]

static problem start_problem(const recipe *wanted, uint64_t seed, rng *random) {
    problem made = {};
    if (random_chance(random, wanted->letters == ALPHABET_UTF8 ? 80 : 10))
        made.offsets = KWS_OFFSETS_CHARS;
    generate_keywords(&made, wanted, random);
    if (wanted->letters == ALPHABET_UTF8 && random_chance(random, 30)) { // these can split a character
        problem_add_keyword(&made, "\xc3", 1, 0);
        problem_add_keyword(&made, "\200a", 2, 0);
    }
    snprintf(made.name, sizeof made.name,
             "seed %" PRIu64 " (%" PRId64 " keywords of %" PRId64 " to %" PRId64 " letters, giant %" PRId64 ")", seed,
             wanted->keywords, wanted->shortest, wanted->longest, wanted->giant);
    return made;
}

static void check_recipes(recipe_maker make, int64_t usual_rounds, kws_device device) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(usual_rounds); seed++) {
        rng random = random_new(seed);
        recipe wanted = make(seed, &random);
        problem next = start_problem(&wanted, seed, &random);
        generate_rows(&next, &wanted, &random);
        check_problem(&next, device, &random);
        problem_free(&next);
    }
}

static int64_t any_size(rng *random) {
    int64_t size = RANDOM_OF(random, 128, 1024, 4096, 16384, 32768, 65536, 140000);
    return random_chance(random, 50) ? size + random_between(random, -1, 1) : random_between(random, 0, size);
}

// The filters take different paths by the length of the shortest keyword, and by how many there are.
static recipe any_list(uint64_t seed, rng *random) {
    recipe made = {.shortest = IN_TURN(seed, 1, 2, 3, 7, 12, 20, random_between(random, 4, 33))};
    made.letters = random_between(random, ALPHABET_TWO, ALPHABET_BYTES);
    made.keywords = RANDOM_OF(random, 1, 5, 30, 400, 3000);
    made.longest = made.shortest + RANDOM_OF(random, 0, 3, 12, 40);
    made.text_size = any_size(random);
    made.spacing = RANDOM_OF(random, 10, 100, 2000);
    return made;
}

static recipe long_keyword(uint64_t seed, rng *random) {
    recipe made = any_list(seed, random);
    made.giant = IN_TURN(seed, 127, 128, 129, 300, 1025, 4097, 17000, KWS_MAX_KEYWORD_BYTES);
    made.letters = RANDOM_OF(random, ALPHABET_TWO, ALPHABET_DNA, ALPHABET_LETTERS);
    made.keywords = RANDOM_OF(random, 0, 5, 30);
    made.longest += RANDOM_OF(random, 0, 300);
    made.text_size += 3 * made.giant;
    return made;
}

// Nearly every byte is a candidate, and many start several events.
static recipe flood(uint64_t seed, rng *random) {
    recipe made = {.letters = IN_TURN(seed, ALPHABET_ONE, ALPHABET_TWO), .spacing = 300};
    made.shortest = IN_TURN(seed / 2, 1, 3, 12, 20, 130);
    made.longest = made.shortest + RANDOM_OF(random, 0, 5, 40);
    made.keywords = RANDOM_OF(random, 1, 2, 8, 70);
    made.text_size = any_size(random);
    if (made.letters == ALPHABET_TWO)
        made.spacing = made.shortest;
    return made;
}

static recipe characters(uint64_t seed, rng *random) {
    recipe made = any_list(seed, random);
    made.letters = ALPHABET_UTF8;
    made.shortest = IN_TURN(seed, 1, 2, 4);
    made.keywords = RANDOM_OF(random, 3, 40);
    return made;
}

// Too many states for dense rows, so the deep ones are compact.
static recipe large_list(uint64_t seed, rng *random) {
    recipe made = {.letters = ALPHABET_BYTES, .keywords = 9000, .longest = 30, .text_size = 100000, .spacing = 40};
    made.shortest = IN_TURN(seed, 2, random_between(random, 7, 20));
    return made;
}

// Enough for several threads, several pinned pieces and many blocks.
static recipe large_text(uint64_t seed, rng *random) {
    recipe made = {.letters = ALPHABET_LETTERS, .keywords = 60, .longest = 24, .spacing = 500};
    made.shortest = IN_TURN(seed, 8, 3);
    made.text_size = random_between(random, 4500000, 5000000);
    return made;
}

TEST_ON_EACH_DEVICE(random_lists) {
    check_recipes(any_list, 56, device);
}

TEST_ON_EACH_DEVICE(long_keywords_and_floods) {
    check_recipes(long_keyword, 8, device);
    check_recipes(flood, 10, device);
}

TEST_ON_EACH_DEVICE(character_offsets) {
    check_recipes(characters, 15, device);
}

TEST_ON_EACH_DEVICE(large_lists_and_texts) {
    check_recipes(large_list, 2, device);
    check_recipes(large_text, 2, device);
}

// Nothing of one call may show in the next, whether the rows grow, shrink or change in kind.
TEST_ON_EACH_DEVICE(a_scanner_is_reused) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(8); seed++) {
        rng random = random_new(seed);
        recipe wanted = any_list(seed, &random);
        problem next = start_problem(&wanted, seed, &random);
        kws_dictionary *dictionary = problem_compile(&next);
        kws_scanner_options options = {.device = device, .engine = (seed + 3) % 4, .offsets = next.offsets};
        subject tested = subject_new(dictionary, &options);
        for (int turn = 0; turn < 10; turn++) {
            wanted.text_size = turn % 3 == 2 ? random_between(&random, 0, 40) : any_size(&random);
            wanted.spacing = RANDOM_OF(&random, 5, 5000);
            generate_rows(&next, &wanted, &random);
            check_subject(&tested, &next, &random);
        }
        subject_free(&tested);
        kws_dictionary_free(dictionary);
        problem_free(&next);
    }
}
