// Parses a rule into tests that branch to one another:
//
//   rule    = all {"or" all}
//   all     = factor {"and" factor}
//   factor  = "not" factor | "(" rule ")" | ("count" | "distinct") "(" label ")" comparison number | label
#include "automaton/rule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/utf8.h"
#include "host/dictionary.h"

#define SPACES " \t\n\v\f\r"

enum {
    MAX_DEPTH = 100,
    MAX_NUMBER = 2000000000,
    QUOTED_BYTES = 40 // of the rule, in a message
};

typedef struct parser {
    const keyword_list *keywords;
    const char *text, *at;
    int depth;
    buffer label;
    kws_rule *rule;
    kws_error *error;
} parser;

static size_t word_length(const char *at) {
    return strcspn(at, SPACES "()<>=!");
}

static void advance(parser *self, size_t length) {
    self->at += length;
    self->at += strspn(self->at, SPACES);
}

static bool take_word(parser *self, const char *word) {
    size_t length = strlen(word);
    bool found = word_length(self->at) == length && strncasecmp(self->at, word, length) == 0;
    if (found)
        advance(self, length);
    return found;
}

static bool take_sign(parser *self, const char *sign) {
    bool found = strncmp(self->at, sign, strlen(sign)) == 0;
    if (found)
        advance(self, strlen(sign));
    return found;
}

// Fails with the place, as a character's number and as the text that starts there.
static kws_status refuse(const parser *self, const char *at, const char *cause) {
    if (!*at)
        return FAIL(self->error, KWS_ERROR_RULE, "at the end of the rule: %s", cause);
    size_t column = 1, shown = 0;
    for (const char *byte = self->text; byte < at; byte++)
        column += !utf8_is_continuation(*byte);
    while ((uint8_t)at[shown] >= ' ' && shown < QUOTED_BYTES)
        shown++;
    while (shown && utf8_is_continuation(at[shown]))
        shown--;
    return FAIL(self->error, KWS_ERROR_RULE, "at character %zu of the rule, '%.*s': %s", column, (int)shown, at, cause);
}

static kws_status refuse_label(const parser *self, const char *at) {
    char cause[320];
    uint32_t count = self->keywords->labels.count, listed = 0;
    int used = snprintf(cause, sizeof cause, "unknown label '%.60s'; %s", (const char *)self->label.data,
                        count ? "the labels are" : "there are no keywords");
    for (; listed < count && used < 240; listed++)
        used += snprintf(cause + used, sizeof cause - used, "%s '%.40s'", listed ? "," : "",
                         keyword_list_label(self->keywords, (int32_t)listed));
    if (listed < count)
        snprintf(cause + used, sizeof cause - used, " and %u more", count - listed);
    return refuse(self, at, cause);
}

// Copies a label that is in quotes, where two quotes stand for one.
static kws_status take_quoted(parser *self) {
    const char *at = self->at + 1;
    for (char quote = *self->at; at[0] != quote || at[1] == quote; at += 1 + (*at == quote)) {
        if (!*at)
            return refuse(self, self->at, "the quote is never closed");
        TRY(buffer_append(&self->label, at, 1, self->error));
    }
    advance(self, at + 1 - self->at);
    return KWS_OK;
}

static kws_status parse_label(parser *self, int32_t *label) {
    const char *start = self->at;
    size_t length = word_length(start);
    *label = RULE_ANY_LABEL;
    if (take_word(self, "*"))
        return KWS_OK;
    if (!length || take_word(self, "and") || take_word(self, "or"))
        return refuse(self, start, "expected a label");
    self->label.size = 0;
    if (*start == '"' || *start == '\'') {
        TRY(take_quoted(self));
    } else {
        TRY(buffer_append(&self->label, start, length, self->error));
        advance(self, length);
    }
    TRY(buffer_append(&self->label, "", 1, self->error));
    *label = keyword_list_find_label(self->keywords, self->label.data);
    return *label < 0 ? refuse_label(self, start) : KWS_OK;
}

static kws_status parse_comparison(parser *self, rule_test *test) {
    enum {
        T = RULE_TRUE,
        F = RULE_FALSE
    };
    static const struct {
        const char *sign;
        uint8_t next[3];
    } signs[] = {{"<=", {T, T, F}}, {">=", {F, T, T}}, {"==", {F, T, F}}, {"!=", {T, F, T}},
                 {"<", {T, F, F}},  {">", {F, F, T}},  {"=", {F, T, F}}};
    size_t found = 0;
    while (found < COUNT_OF(signs) && !take_sign(self, signs[found].sign))
        found++;
    if (found == COUNT_OF(signs))
        return refuse(self, self->at, "expected one of < <= = != >= > and a number");
    memcpy(test->next, signs[found].next, sizeof test->next);
    size_t digits = strspn(self->at, "0123456789");
    if (!digits || digits != word_length(self->at))
        return refuse(self, self->at, "expected a whole number");
    unsigned long long number = strtoull(self->at, nullptr, 10);
    if (number > MAX_NUMBER)
        return refuse(self, self->at, "the number is past the limit of 2,000,000,000");
    test->number = (uint32_t)number;
    advance(self, digits);
    return KWS_OK;
}

// Takes a function's name and its opening bracket. Without the bracket, the name is a label.
static bool take_function(parser *self, const char *name) {
    const char *start = self->at;
    if (take_word(self, name) && take_sign(self, "("))
        return true;
    self->at = start;
    return false;
}

// A set that is at most half full when it has seen all the keywords that the test can tell apart.
static uint32_t set_slots(const keyword_list *keywords, const rule_test *test) {
    const int32_t *labels = keywords->label_ids.data;
    uint32_t count = 0;
    for (uint32_t id = 0; id < keywords->texts.count && count <= test->number; id++)
        count += test->label == RULE_ANY_LABEL || labels[id] == test->label;
    return 2 * count;
}

static kws_status parse_test(parser *self) {
    kws_rule *rule = self->rule;
    const char *start = self->at;
    rule_test test = {.word = rule->words, .next = {RULE_FALSE, RULE_FALSE, RULE_TRUE}};
    bool distinct = take_function(self, "distinct"), counted = distinct || take_function(self, "count");
    TRY(parse_label(self, &test.label));
    if (counted && !take_sign(self, ")"))
        return refuse(self, self->at, "expected ')'");
    if (counted)
        TRY(parse_comparison(self, &test));
    test.slots = distinct ? set_slots(self->keywords, &test) : 0;
    if (rule->test_count == RULE_MAX_TESTS)
        return refuse(self, start, "the rule has more labels and counts than the limit of 128");
    if (rule->words + test.slots > INT32_MAX)
        return refuse(self, start, "the rule tells too many distinct keywords apart");
    rule->words += 1 + test.slots;
    rule->tests[rule->test_count++] = test;
    return KWS_OK;
}

// Gives new destinations to the branches that leave the tests from `first` on.
static void redirect(kws_rule *rule, uint32_t first, uint8_t if_true, uint8_t if_false) {
    for (uint32_t i = first; i < rule->test_count; i++)
        for (uint8_t *next = rule->tests[i].next; next < rule->tests[i].next + 3; next++)
            if (*next >= RULE_TRUE)
                *next = *next == RULE_TRUE ? if_true : if_false;
}

static kws_status parse_any(parser *self);

static kws_status parse_factor(parser *self) {
    uint32_t first = self->rule->test_count;
    bool negated = false;
    while (take_word(self, "not"))
        negated = !negated;
    if (*self->at == '(') {
        if (++self->depth > MAX_DEPTH)
            return refuse(self, self->at, "brackets are nested past the limit of 100");
        advance(self, 1);
        TRY(parse_any(self));
        if (!take_sign(self, ")"))
            return refuse(self, self->at, "expected 'and', 'or' or ')'");
        self->depth--;
    } else {
        TRY(parse_test(self));
    }
    if (negated)
        redirect(self->rule, first, RULE_FALSE, RULE_TRUE);
    return KWS_OK;
}

static kws_status parse_all(parser *self) {
    uint32_t first = self->rule->test_count;
    TRY(parse_factor(self));
    while (take_word(self, "and")) {
        redirect(self->rule, first, (uint8_t)self->rule->test_count, RULE_FALSE);
        TRY(parse_factor(self));
    }
    return KWS_OK;
}

static kws_status parse_any(parser *self) {
    uint32_t first = self->rule->test_count;
    TRY(parse_all(self));
    while (take_word(self, "or")) {
        redirect(self->rule, first, RULE_TRUE, (uint8_t)self->rule->test_count);
        TRY(parse_all(self));
    }
    return KWS_OK;
}

kws_status kws_rule_parse(const kws_dictionary *dictionary, const char *text, kws_rule **rule, kws_error *error) {
    *rule = nullptr;
    parser self = {.keywords = &dictionary->keywords, .text = text, .at = text, .error = error};
    self.rule = calloc(1, sizeof *self.rule);
    if (!self.rule)
        return OUT_OF_MEMORY(error);
    self.rule->dictionary = dictionary;
    advance(&self, 0);
    kws_status status = parse_any(&self);
    if (status == KWS_OK && *self.at)
        status = refuse(&self, self.at, "expected 'and', 'or' or the end");
    buffer_free(&self.label);
    if (status == KWS_OK)
        *rule = self.rule;
    else
        free(self.rule);
    return status;
}

void kws_rule_free(kws_rule *rule) {
    free(rule);
}
