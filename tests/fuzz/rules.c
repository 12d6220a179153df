// A rule. If it parses, so must its negation, with the opposite verdict on every row.
#include <string.h>

#include "tests/fuzz/fuzz.h"

static kws_dictionary *dictionary;
static kws_scanner *scanner;

static void set_up(void) {
    static const char *const labels[] = {"a", "b", "b", "count", "it's é"};
    kws_builder *builder = nullptr;
    MUST(kws_builder_new(&builder, &error));
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        MUST(kws_builder_add(builder, &"vwxyz"[i], 1, labels[i], 0, &error));
    MUST(kws_builder_compile(builder, KWS_MATCH_ALL, &dictionary, &error));
    kws_builder_free(builder);
    MUST(kws_scanner_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CPU}, &scanner, &error));
}

// The verdicts on eight rows, or -1 if the rule is refused.
static int judge(const char *before, const uint8_t *data, size_t size, const char *after, kws_error *cause) {
    static const char text[] = "\nv\nw\nwx\nwww\nvwxyz\nyz\nvvxxzzz\n";
    buffer source = {};
    append(&source, before, strlen(before));
    append(&source, data, strnlen((const char *)data, size));
    append(&source, after, strlen(after) + 1);
    kws_rule *rule = nullptr;
    kws_status status = kws_rule_parse(dictionary, source.data, &rule, cause);
    buffer_free(&source);
    if (status != KWS_OK) {
        REQUIRE_THAT(status == KWS_ERROR_RULE && !strchr(cause->message, '\n'));
        return -1;
    }
    kws_rows rows;
    uint8_t bits;
    MUST(kws_split_lines(scanner, text, sizeof text - 1, KWS_MEMORY_HOST, &rows, &error));
    MUST(kws_contains(scanner, &rows, rule, &bits, &error));
    kws_rule_free(rule);
    return bits;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!scanner)
        set_up();
    kws_error cause;
    int verdicts = judge("", data, size, "", &cause);
    if (verdicts >= 0) {
        int negated = judge("not (", data, size, ")", &cause);
        REQUIRE_THAT(negated == (verdicts ^ 0xff) || (negated < 0 && strstr(cause.message, "nested past the limit")));
    }
    return 0;
}
