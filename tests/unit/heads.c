// A scanner that has seen most rows match answers its next `contains` from the rows' heads.
#include <stdio.h>

#include "tests/support/checker.h"

static const char *const PIECES[] = {"a", "b", "A", "k", "\u212a", "é", "É", "世", " ", " ", ".", "-", "\xa9"};

static void add_pieces(buffer *text, int64_t count, rng *random) {
    while (count--) {
        const char *piece = PIECES[random_between(random, 0, COUNT_OF(PIECES) - 1)];
        append(text, piece, strlen(piece));
    }
}

static problem dense_problem(uint64_t seed, rng *random) {
    static const uint32_t options[] = {0,
                                       KWS_IGNORE_CASE,
                                       KWS_BOUNDARY_WORD,
                                       KWS_IGNORE_CASE | KWS_BOUNDARY_WORD,
                                       KWS_BOUNDARY_WORD_START,
                                       KWS_BOUNDARY_DOMAIN};
    problem made = {.offsets = seed / COUNT_OF(options) % 2};
    snprintf(made.name, sizeof made.name, "heads, seed %d", (int)seed);
    buffer text = {};
    for (int i = 0; i < 16; i++, text.size = 0) {
        add_pieces(&text, RANDOM_OF(random, 1, 2, 2, 3), random);
        problem_add_keyword(&made, text.data, text.size, options[seed % COUNT_OF(options)]);
    }
    for (int row = 0; row < 400; row++, text.size = 0) {
        add_pieces(&text, RANDOM_OF(random, 1, 3, 12, 30, 30, 60), random);
        problem_add_row(&made, text.data, text.size);
        ((test_row *)made.rows.data)[row].null = row % 17 == 0;
        ((test_row *)made.rows.data)[row].skip = row % 23 == 0;
    }
    buffer_free(&text);
    problem_solve(&made);
    return made;
}

Test(cpu, contains_where_most_rows_match) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(36); seed++) {
        rng random = random_new(seed);
        problem next = dense_problem(seed, &random);
        kws_dictionary *dictionary = problem_compile(&next);
        kws_scanner_options options = {.device = KWS_DEVICE_CPU, .offsets = next.offsets, .threads = 1};
        subject tested = subject_new(dictionary, &options);
        for (int turn = 0; turn < 2; turn++)
            check_subject(&tested, &next, &random);
        subject_free(&tested);
        kws_dictionary_free(dictionary);
        problem_free(&next);
    }
}
