#include "tests/support/regex_problems.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Words are long enough to be literal factors.
static const char *const alphabets[][8] = {
    {"a", "b", "a", "b", "c", " ", "A", "a"},
    {"a", "1", "-", "_", " ", "%20", "quartz", "JUMPY"},
    {"k", "K", "\u212a", "s", "ſ", "é", "É", " "},
    {"я", "Я", "жизнь", "退", "😀", "\u0301", "a", "\u00a0"},
    {"\xc3", "\xa9", "é", "\xe2\x84", "\xff", "a", " ", "\n"},
    {"invoice", "INVOICE", "voices", "0", "@", "x", " ", "zebra"},
};

static void add(buffer *text, const char *part) {
    append(text, part, strlen(part));
}

static const char *any_letter(const char *const *alphabet, rng *random) {
    return alphabet[random_between(random, 0, COUNT_OF(alphabets[0]) - 1)];
}

static void add_choice(buffer *text, const char *const *alphabet, int depth, rng *random);

static void add_atom(buffer *text, const char *const *alphabet, int depth, rng *random) {
    static const char *const classes[] = {".", ".", "\\w", "\\W", "\\d", "\\s", "\\S", "[[:upper:]]", "[a-cа-я]"};
    static const char *const assertions[] = {"^", "$", "\\b", "\\B", "\\<", "\\>"};
    int64_t kind = random_between(random, 0, 99);
    if (kind < 52) {
        add(text, any_letter(alphabet, random));
    } else if (kind < 67) {
        add(text, RANDOM_ITEM(random, classes));
    } else if (kind < 75) {
        add(text, RANDOM_ITEM(random, assertions));
    } else if (kind < 86 || !depth) {
        add(text, random_chance(random, 30) ? "[^" : "[");
        for (int64_t left = random_between(random, 1, 3); left; left--) {
            const char *letter = any_letter(alphabet, random);
            add(text, *letter == '-' ? "[.-.]" : letter);
        }
        add(text, "]");
    } else {
        add(text, "(");
        add_choice(text, alphabet, depth - 1, random);
        add(text, ")");
    }
}

static void add_choice(buffer *text, const char *const *alphabet, int depth, rng *random) {
    static const char *const repeats[] = {"*", "*", "+", "+", "?", "?", "{2}", "{0,3}", "{1,2}", "{2,}", "{0}"};
    for (int64_t branches = RANDOM_OF(random, 1, 1, 1, 2, 3); branches; branches--) {
        for (int64_t left = RANDOM_OF(random, 0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 6); left; left--) {
            add_atom(text, alphabet, depth, random);
            add(text, random_chance(random, 30) ? RANDOM_ITEM(random, repeats) : "");
        }
        add(text, branches > 1 ? "|" : "");
    }
}

static bool is_within_limits(const buffer *text, uint32_t options) {
    kws_dictionary *dictionary = nullptr;
    kws_status status = kws_compile(&(const char *){text->data}, &text->size, 1, options, &dictionary, nullptr);
    kws_dictionary_free(dictionary);
    return status != KWS_ERROR_LIMIT;
}

static void add_keywords(problem *self, const char *const *alphabet, rng *random) {
    int64_t keywords = RANDOM_OF(random, 1, 1, 1, 2, 3, 8), allowed = RANDOM_OF(random, 0, 0, 0, 0, 2);
    buffer text = {};
    for (int64_t i = 0; i < keywords + allowed; i++) {
        uint32_t options = RANDOM_OF(random, 0, 0, KWS_IGNORE_CASE) |
                           (random_chance(random, 25) ? KWS_BOUNDARY_WORD << random_between(random, 0, 3) : 0);
        options |= i && random_chance(random, 30) ? RANDOM_OF(random, 0, 0, KWS_NORMALIZE, KWS_WILDCARD) : KWS_REGEX;
        do {
            text.size = 0;
            add(&text, options & KWS_WILDCARD ? "?" : "");
            if (options & KWS_REGEX)
                add_choice(&text, alphabet, 2, random);
            else
                add(&text, any_letter(alphabet, random));
        } while (!is_within_limits(&text, options));
        (i < keywords ? problem_add_keyword : problem_allow)(self, text.data, text.size, options);
    }
    buffer_free(&text);
}

// Runs of one letter make long matches, and stretches with no letters make the skipper pay.
static void add_text(problem *self, const char *const *alphabet, int64_t size, rng *random) {
    int64_t longest_gap = RANDOM_OF(random, 0, 0, size / 20), longest_run = RANDOM_OF(random, 1, 5, 40);
    while ((int64_t)self->text.size < size) {
        const char *letter = any_letter(alphabet, random);
        for (int64_t left = random_chance(random, 5) ? random_between(random, 1, longest_run) : 1; left; left--)
            add(&self->text, letter);
        for (int64_t gap = random_chance(random, 3) ? random_between(random, 0, longest_gap) : 0; gap; gap--)
            add(&self->text, gap % 7 ? "~" : "w");
    }
}

// Rows are cut at any byte, so they often split a character.
static void cut_rows(problem *self, rng *random) {
    int64_t size = (int64_t)self->text.size, longest = RANDOM_OF(random, 8, 40, 40, size < 1000 ? 4 * size : 150);
    bool gaps = random_chance(random, 30);
    for (int64_t start = 0, end; start < size; start = end + (gaps ? random_between(random, 0, 3) : 0)) {
        end = start + random_between(random, 0, random_between(random, 0, 999) ? longest : 700);
        end = MIN(end, size);
        APPEND_ITEM(&self->rows, test_row, .start = start, .end = end, .null = gaps && random_chance(random, 5));
    }
}

problem random_regex_problem(uint64_t seed, int64_t size, rng *random) {
    const char *const *alphabet = alphabets[seed % COUNT_OF(alphabets)];
    problem made = {.match = random_chance(random, 70) ? KWS_MATCH_ALL : random_between(random, 1, 2),
                    .offsets = random_chance(random, 30) ? KWS_OFFSETS_CHARS : KWS_OFFSETS_BYTES};
    add_keywords(&made, alphabet, random);
    int shown = (int)MIN(made.keyword_bytes.size, 60);
    snprintf(made.name, sizeof made.name, "seed %" PRIu64 " (%.*s)", seed, shown,
             shown ? (const char *)made.keyword_bytes.data : "");
    add_text(&made, alphabet, size, random);
    cut_rows(&made, random);
    problem_solve(&made);
    return made;
}
