// Two choices; a line that may be a regular expression; and lines of rows.
// It must be refused with one line of printable text, or else give the naive matcher's results.
#include "automaton/regex/syntax.h"
#include "automaton/regex/tables.h"
#include "host/read/names.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/checker.h"

enum {
    MOST_ROW_BYTES = 60,
    MOST_ROUNDS = 300 // of nested repeats, for the naive matcher to finish
};

static uint64_t rounds_in(const syntax_tree *tree, const syntax_node *node) {
    uint64_t most = 1;
    for (uint32_t i = 0; i < node->child_count; i++) {
        uint64_t rounds = rounds_in(tree, child_at(tree, node, i));
        most = MAX(most, rounds);
    }
    return node->kind == NODE_REPEAT ? MIN(most * (node->least + 3), UINT32_MAX) : most;
}

static bool is_quick(text_span text) {
    syntax_tree tree = {};
    MUST(syntax_parse(&tree, (const uint8_t *)text.bytes, (size_t)text.size, nullptr, &error));
    bool quick = rounds_in(&tree, node_at(&tree, tree.root)) <= MOST_ROUNDS;
    syntax_free(&tree);
    return quick;
}

static void check_matches(const kws_dictionary *dictionary, text_span text, uint32_t options, text_span rows) {
    problem self = {.name = "the input"};
    problem_add_keyword(&self, text.bytes, (size_t)text.size, options);
    for (text_span row = text; row.size || rows.size; row = take_line(&rows))
        problem_add_row(&self, row.bytes, (size_t)MIN(row.size, MOST_ROW_BYTES));
    problem_solve(&self);
    rng random = random_new(0);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CPU, .threads = 1});
    check_subject(&tested, &self, &random);
    subject_free(&tested);
    problem_free(&self);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    text_span input = {(const char *)data, (int64_t)size};
    uint32_t options = KWS_REGEX | choose(&input, 2) * KWS_IGNORE_CASE;
    options |= boundary_option(choose(&input, BOUNDARY_KINDS));
    text_span text = take_line(&input);
    kws_dictionary *dictionary = nullptr;
    kws_error error;
    kws_status status = kws_compile(&text.bytes, &(size_t){(size_t)text.size}, 1, options, &dictionary, &error);
    REQUIRE_THAT(status == KWS_OK || status == KWS_ERROR_KEYWORD || status == KWS_ERROR_LIMIT);
    for (const char *at = error.message; status != KWS_OK && *at; at++)
        REQUIRE_THAT((uint8_t)*at >= ' ');
    if (dictionary && is_quick(text))
        check_matches(dictionary, text, options, input);
    kws_dictionary_free(dictionary);
    return 0;
}
