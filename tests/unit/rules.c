#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "automaton/rows.h"
#include "tests/support/checker.h"

enum {
    KEYWORDS = 12,
    LABELS = 4,
    ANY = LABELS
};

static const char *const labels[LABELS] = {"pay", "count", "two words", "šest"};
static const char *const written_labels[LABELS + 1] = {"pay", "count", "'two words'", "\"šest\"", "*"};

// Keyword i is one letter or, from the seventh on, that letter twice.
static kws_dictionary *labelled_dictionary(uint32_t options, problem *source) {
    kws_builder *builder = nullptr;
    kws_dictionary *dictionary = nullptr;
    MUST(kws_builder_new(&builder, &error));
    for (int id = 0; id < KEYWORDS; id++) {
        char keyword[2] = {'a' + id % 6, 'a' + id % 6};
        MUST(kws_builder_add(builder, keyword, 1 + id / 6, labels[id % LABELS], options, &error));
        problem_add_keyword(source, keyword, 1 + id / 6, options);
    }
    MUST(kws_builder_compile(builder, source->match, &dictionary, &error));
    kws_builder_free(builder);
    return dictionary;
}

static void say(buffer *text, const char *words) {
    append(text, words, strlen(words));
}

static bool random_test(rng *random, const int64_t *counts, buffer *text) {
    static const char *const signs[] = {"<", "<=", "=", "==", "!=", ">=", ">"};
    int64_t label = random_between(random, 0, ANY), kind = random_between(random, 0, 2), value = 0;
    int64_t sign = random_between(random, 0, COUNT_OF(signs) - 1), number = RANDOM_OF(random, 0, 1, 2, 3, 9, 700);
    for (int id = 0; id < KEYWORDS; id++)
        if (label == ANY || id % LABELS == label)
            value += kind == 2 ? counts[id] > 0 : counts[id];
    char words[64];
    if (text && kind)
        snprintf(words, sizeof words, "%s(%s)%s%" PRId64, kind == 2 ? "distinct" : "count", written_labels[label],
                 signs[sign], number);
    if (text)
        say(text, kind ? words : written_labels[label]);
    bool outcomes[] = {
        value<number, value <= number, value == number, value == number, value != number, value >= number, value>
            number};
    return kind ? outcomes[sign] : value > 0;
}

// Makes up a rule and judges one row by it, given each keyword's count. With `text`, it also writes the rule there.
static bool random_rule(rng *random, int depth, const int64_t *counts, buffer *text) {
    bool any = false, all = true;
    for (int64_t factors = random_between(random, 1, 3); factors--;) {
        bool negated = random_chance(random, 30), nested = depth && random_chance(random, 40);
        if (text)
            say(text, negated ? (nested ? "not(" : "NOT ") : (nested ? "( " : ""));
        all &= negated != (nested ? random_rule(random, depth - 1, counts, text) : random_test(random, counts, text));
        bool ends_run = !factors || random_chance(random, 50);
        if (text && nested)
            say(text, ")");
        if (text && factors)
            say(text, ends_run ? " or " : " and ");
        any |= ends_run && all;
        all |= ends_run;
    }
    return any;
}

static void check_verdicts(const problem *source, const uint8_t *bits, rng maker, const char *text) {
    const test_event *event = source->events.data, *end = event + ITEM_COUNT(&source->events, test_event);
    int64_t rows = ITEM_COUNT(&source->rows, test_row);
    for (int64_t row = 0; row < round_up(rows, 8); row++) {
        int64_t counts[KEYWORDS] = {};
        for (; event < end && event->row == row; event++)
            counts[event->keyword_id]++;
        rng again = maker;
        bool scanned = row < rows && !((const test_row *)source->rows.data)[row].null;
        if (bit_at(bits, row) != (scanned && random_rule(&again, 2, counts, nullptr)))
            FAIL_TEST("%s: row %" PRId64 " has the wrong verdict for: %s", source->name, row, text);
    }
}

static void check_rule(const kws_dictionary *dictionary, const subject *tested, const problem *source, rng *random) {
    rng maker = *random;
    buffer text = {};
    random_rule(random, 2, (int64_t[KEYWORDS]){}, &text);
    append(&text, "", 1);
    kws_rule *rule = nullptr;
    MUST(kws_rule_parse(dictionary, text.data, &rule, &error));
    size_t size = divide_up(ITEM_COUNT(&source->rows, test_row), 8);
    for (kws_memory memory = KWS_MEMORY_HOST; memory <= last_memory(tested->options.device); memory++) {
        layout laid = layout_new(source, memory, random);
        uint8_t *bits = memset(allocate(size), 0x5a, size);
        placed output = place(memory, bits, size, 1);
        MUST(kws_contains(tested->scanner, &laid.rows, rule, output.data, &error));
        MUST(kws_scanner_wait(tested->scanner, &error));
        transfer(memory, bits, output.data, size);
        check_verdicts(source, bits, maker, text.data);
        unplace(&output);
        free(bits);
        layout_free(&laid);
    }
    kws_rule_free(rule);
    buffer_free(&text);
}

TEST_ON_EACH_DEVICE(random_rules) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(12); seed++) {
        rng random = random_new(seed);
        problem next = {.match = seed % 3};
        snprintf(next.name, sizeof next.name, "seed %" PRIu64, seed);
        kws_dictionary *dictionary = labelled_dictionary(seed % 2 ? KWS_IGNORE_CASE : 0, &next);
        for (int row = 0; row < 301; row++) {
            int64_t start = (int64_t)next.text.size, size = row == 70 ? 20000 : RANDOM_OF(&random, 0, 1, 4, 9, 40);
            while (size--)
                append(&next.text, &"aabcdefAB....."[random_between(&random, 0, 13)], 1);
            APPEND_ITEM(&next.rows, test_row, start, (int64_t)next.text.size, random_chance(&random, 5), false);
        }
        problem_solve(&next);
        kws_scanner_options options = {.device = device, .batch_bytes = RANDOM_OF(&random, 0, 4096), .threads = 2};
        subject tested = subject_new(dictionary, &options);
        for (int turn = 0; turn < 12; turn++)
            check_rule(dictionary, &tested, &next, &random);
        subject_free(&tested);
        kws_dictionary_free(dictionary);
        problem_free(&next);
    }
}

static void check_refusal(const kws_dictionary *dictionary, const char *text, const char *message) {
    kws_rule *rule = nullptr;
    kws_error error = {};
    cr_assert_eq(kws_rule_parse(dictionary, text, &rule, &error), KWS_ERROR_RULE, "%s", text);
    cr_assert(!rule && strstr(error.message, message), "%s: %s", text, error.message);
}

Test(rules, errors_point_at_their_place) {
    static const char *const refusals[][2] = {
        {"", "at the end of the rule: expected a label"},
        {"pay and", "at the end of the rule: expected a label"},
        {"šest and or pay", "at character 10 of the rule, 'or pay': expected a label"},
        {"pay or urgent",
         "at character 8 of the rule, 'urgent': unknown label 'urgent'; the labels are 'pay', 'count'"},
        {"pay count", "at character 5 of the rule, 'count': expected 'and', 'or' or the end"},
        {"(pay or count", "at the end of the rule: expected 'and', 'or' or ')'"},
        {"pay)", "at character 4"},
        {"count(pay)", "expected one of < <= = != >= >"},
        {"count(pay > 1", "at character 11 of the rule, '> 1': expected ')'"},
        {"distinct(*) > 1.5", "at character 15 of the rule, '1.5': expected a whole number"},
        {"count(*) > 99999999999999999999999", "past the limit"},
        {"not 'two words", "at character 5 of the rule, ''two words': the quote is never closed"},
    };
    problem unused = {};
    kws_dictionary *dictionary = labelled_dictionary(0, &unused);
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        check_refusal(dictionary, refusals[i][0], refusals[i][1]);
    buffer deep = {}, wide = {};
    for (int i = 0; i < 1000; i++) {
        say(&deep, "(");
        say(&wide, "pay or ");
    }
    append(&deep, "", 1);
    append(&wide, "", 1);
    check_refusal(dictionary, deep.data, "nested past the limit of 100");
    check_refusal(dictionary, wide.data, "limit of 128");
    buffer_free(&deep);
    buffer_free(&wide);
    kws_dictionary_free(dictionary);
    problem_free(&unused);
}
