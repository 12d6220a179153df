// Regular expressions against the naive matcher. tests/cli/test_regex.py compares them with grep.
#include <stdio.h>
#include <string.h>

#include "tests/support/checker.h"
#include "tests/support/regex_problems.h"

static void check_seed(uint64_t seed, int64_t size, kws_device device) {
    rng random = random_new(seed);
    problem next = random_regex_problem(seed, size, &random);
    check_problem(&next, device, &random);
    problem_free(&next);
}

TEST_ON_EACH_DEVICE(regex_small_texts) {
    for (int64_t round = 0; round < rounds(device == KWS_DEVICE_CPU ? 300 : 40); round++)
        check_seed(first_seed() + round, 300, device);
}

TEST_ON_EACH_DEVICE(regex_large_texts) {
    for (int64_t round = 0; round < rounds(8); round++)
        check_seed(first_seed() + round, 80000, device);
}

static void add_expression(problem *self, const char *text) {
    problem_add_keyword(self, text, strlen(text), KWS_REGEX);
}

static void check_solved(problem *self, kws_device device) {
    rng random = random_new(1);
    check_problem(self, device, &random);
    problem_free(self);
}

// More than fit in one screen, and enough literals for the keyword engines.
TEST_ON_EACH_DEVICE(regex_many_expressions) {
    static const char *const classes[] = {"[a-m]", "[g-z]", "[a-dw-z0-9]", "[^a-j]", "[c-t]", "[0-9x-z.]", "\\S"};
    rng random = random_new(first_seed());
    problem next = {.name = "many expressions"};
    for (int i = 0; i < 160; i++) {
        char text[128];
        int used = i % 2 ? snprintf(text, sizeof text, "w%do+rd%d", i * 37, i) : 0;
        for (int part = 0; part < 7 && i % 2 == 0; part++)
            used += snprintf(text + used, sizeof text - used, "%s", RANDOM_ITEM(&random, classes));
        add_expression(&next, text);
    }
    for (int row = 0; row < 100; row++) {
        char text[128];
        int used = snprintf(text, sizeof text, "w%doord%d ", row * 37, row);
        for (int64_t left = random_between(&random, 0, 50); left; left--)
            text[used++] = RANDOM_ITEM(&random, "abcdefghijklmnopqrstuvwxyz0123456789. ");
        problem_add_row(&next, text, used);
    }
    problem_solve(&next);
    check_solved(&next, device);
}

static void add_repeated_row(problem *self, const char *head, const char *unit, int64_t times, const char *tail) {
    buffer text = {};
    append(&text, head, strlen(head));
    while (times--)
        append(&text, unit, strlen(unit));
    append(&text, tail, strlen(tail));
    problem_add_row(self, text.data, text.size);
    buffer_free(&text);
}

// Trying each start in turn would take minutes for each of these, and the naive matcher does, so the events are listed.
TEST_ON_EACH_DEVICE(regex_rows_that_would_take_quadratic_time) {
    enum {
        RUN = 150000
    };
    problem next = {.name = "long runs"};
    const char *expressions[] = {"(a*)*b", "(a|aa)+$", "a|a*c", "x.*y", "^(aaa)*!"};
    for (size_t i = 0; i < COUNT_OF(expressions); i++)
        add_expression(&next, expressions[i]);
    add_repeated_row(&next, "", "a", RUN, "!b");
    add_repeated_row(&next, "x", "a", RUN, "by");
    add_repeated_row(&next, "yx", "a", RUN, "");
    for (int32_t row = 0; row < 3; row++) {
        if (row == 1)
            APPEND_ITEM(&next.events, test_event, row, 3, 0, RUN + 3);
        for (int32_t at = row; at < row + RUN; at++) {
            APPEND_ITEM(&next.events, test_event, row, 2, at, at + 1);
            if (at == row)
                APPEND_ITEM(&next.events, test_event, row, row ? row - 1 : 4, at, RUN + (row ? 2 : 1));
        }
        if (row == 0)
            APPEND_ITEM(&next.events, test_event, row, 0, RUN + 1, RUN + 2);
    }
    check_solved(&next, device);
}

// Which quote opens a match depends on every quote before it in the row.
TEST_ON_EACH_DEVICE(regex_matches_that_never_resynchronise) {
    problem next = {.name = "quotes", .offsets = KWS_OFFSETS_CHARS};
    add_expression(&next, "\"[^\"]*\"");
    add_expression(&next, "...");
    add_repeated_row(&next, "", "\"é b", 20001, "");
    add_repeated_row(&next, "\"", "\"é bc", 9000, "\"");
    problem_solve(&next);
    check_solved(&next, device);
}

// A CPU pauses for the sink when it has very many matches. The long one starts before a pause, and its factor is after.
TEST_ON_EACH_DEVICE(regex_more_matches_than_are_held_at_once) {
    problem next = {.name = "many matches"};
    add_expression(&next, "[ab]");
    add_expression(&next, "<[ab]*>quartz");
    add_expression(&next, "^[xa]");
    add_repeated_row(&next, "x<", "ab", 200000, ">quartz");
    add_repeated_row(&next, "", "a", 9, "");
    problem_solve(&next);
    check_solved(&next, device);
}

static kws_status compile_one(const char *text, uint32_t options, kws_error *error) {
    kws_dictionary *dictionary = nullptr;
    kws_status status = kws_compile(&text, nullptr, 1, KWS_REGEX | options, &dictionary, error);
    kws_dictionary_free(dictionary);
    return status;
}

Test(regex, refusals_name_their_cause_and_place) {
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"é(ab", "at character 2 ('(ab'): this ( has no )"},
        {"a[bc", "at character 2 ('[bc'): this [ has no ]"},
        {"[[:alpha:", "at character 2 ('[:alpha:'): this [ has no ]"},
        {"(a)\\1", "at character 4 ('\\1'): back-references"},
        {"a(?=b)", "at character 2 ('(?=b)'): look-around"},
        {"(?<!b)a", "look-around"},
        {"(?i)a", "use ignore-case"},
        {"a|*b", "at character 3 ('*b'): there is nothing to repeat"},
        {"a{3,2}", "at character 2 ('{3,2}'): the first count is greater"},
        {"a{99999999999}", "32,767"},
        {"[z-a]", "runs backwards"},
        {"[a-c-e]", "a - must come"},
        {"[[:letter:]]", "unknown class name"},
        {"[:digit:]", "second pair of brackets"},
        {"\\p{L}", "unknown escape"},
        {"\x1b\\", "'?\\', at character 2 ('\\'): a backslash ends it"},
        {"(a|b)*a(a|b){20}", "limit of 250,000 states"},
        {"((a{999}){999}){999}", "too complex"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kws_error error = {};
        kws_status status = compile_one(cases[i].text, 0, &error);
        cr_expect_eq(status, strstr(error.message, "too complex") ? KWS_ERROR_LIMIT : KWS_ERROR_KEYWORD);
        cr_expect(strstr(error.message, cases[i].message), "%s: %s", cases[i].text, error.message);
    }
    kws_error error;
    cr_expect_eq(compile_one("a", KWS_NORMALIZE | KWS_IGNORE_CASE | KWS_WILDCARD, &error), KWS_ERROR_ARGUMENT);
    cr_expect_str_eq(error.message, "regex cannot be combined with normalize wildcard");
    char deep[1000] = {};
    cr_expect_eq(compile_one(memset(deep, '(', sizeof deep - 1), 0, &error), KWS_ERROR_KEYWORD);
    cr_expect(strstr(error.message, "nested too deeply"));
}

Test(regex, ordinary_expressions_are_within_the_limits) {
    static const char *const texts[] = {
        "aws.{0,20}['\"][0-9a-zA-Z/+]{40}['\"]",
        ".*password.{0,100}secret.{0,100}[0-9]+",
        "foo.{30}bar",
        "\\w{1,64}@\\w{1,255}\\.\\w{2,63}",
        "(\\w+\\W+){0,20}error",
        "^.{1000,}$",
        "([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|([0-9a-f]{1,4}:){1,7}:|:(:[0-9a-f]{1,4}){1,7}",
        "([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\\.)+[a-z]{2,63}",
        "(\\b[0-9][ -]?){13,19}",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        MUST(compile_one(texts[i], KWS_IGNORE_CASE, &error));
}

Test(regex, dictionary_files_keep_expressions) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        rng random = random_new(seed);
        problem next = random_regex_problem(seed, 300, &random);
        kws_dictionary *saved = problem_compile(&next), *loaded = nullptr;
        void *bytes = nullptr;
        size_t size = 0;
        MUST(kws_dictionary_to_bytes(saved, &bytes, &size, &error));
        kws_dictionary_free(saved);
        MUST(kws_dictionary_from_bytes(bytes, size, &loaded, &error));
        subject tested = subject_new(loaded, &(kws_scanner_options){.device = KWS_DEVICE_CPU, .offsets = next.offsets});
        check_subject(&tested, &next, &random);
        subject_free(&tested);
        kws_dictionary_free(loaded);
        free(bytes);
        problem_free(&next);
    }
}
