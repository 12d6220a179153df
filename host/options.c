#include "host/options.h"

#include <stdio.h>
#include <string.h>

#include "automaton/options.h"

static const struct {
    const char *word;
    uint32_t bit;
} option_words[] = {
    {"none", 0},
    {"ignore-case", KWS_IGNORE_CASE},
    {"normalize", KWS_NORMALIZE},
    {"strip-accents", KWS_STRIP_ACCENTS},
    {"collapse-space", KWS_COLLAPSE_SPACE},
    {"wildcard", KWS_WILDCARD},
    {"regex", KWS_REGEX},
    {"boundary=word", KWS_BOUNDARY_WORD},
    {"boundary=word-start", KWS_BOUNDARY_WORD_START},
    {"boundary=row", KWS_BOUNDARY_ROW},
    {"boundary=domain", KWS_BOUNDARY_DOMAIN},
};

static bool is_separator(char byte) {
    return byte == ',' || byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static kws_status add_option(const char *word, size_t length, uint32_t *options, kws_error *error) {
    for (size_t i = 0; i < COUNT_OF(option_words); i++) {
        if (strlen(option_words[i].word) == length && strncasecmp(option_words[i].word, word, length) == 0) {
            *options |= option_words[i].bit;
            return KWS_OK;
        }
    }
    return FAIL(error, KWS_ERROR_ARGUMENT,
                "unknown option '%.*s': the options are none, ignore-case, normalize, strip-accents, collapse-space, "
                "wildcard, regex and boundary=word, word-start, row or domain",
                (int)MIN(length, 60), word);
}

kws_status options_parse(const char *text, size_t length, uint32_t *options, kws_error *error) {
    *options = 0;
    for (size_t start = 0, end = 0; start < length; start = ++end) {
        while (end < length && !is_separator(text[end]))
            end++;
        if (end > start)
            TRY(add_option(text + start, end - start, options, error));
    }
    return options_check(*options, error);
}

void options_describe(uint32_t options, char text[OPTIONS_TEXT_BYTES]) {
    size_t used = 0;
    text[0] = 0;
    for (size_t i = 0; i < COUNT_OF(option_words) && used < OPTIONS_TEXT_BYTES; i++)
        if (options & option_words[i].bit)
            used += snprintf(text + used, OPTIONS_TEXT_BYTES - used, "%s%s", used ? " " : "", option_words[i].word);
}

kws_status options_check(uint32_t options, kws_error *error) {
    uint32_t unknown = options & ~(uint32_t)(FOLD_OPTIONS | BOUNDARY_OPTIONS | KWS_WILDCARD | KWS_REGEX);
    if (unknown)
        return FAIL(error, KWS_ERROR_ARGUMENT, "unknown keyword options %#x", unknown);
    if (__builtin_popcount(options & BOUNDARY_OPTIONS) > 1)
        return FAIL(error, KWS_ERROR_ARGUMENT, "a keyword can have only one boundary");
    uint32_t clashing = options & KWS_REGEX ? options & (FOLD_OPTIONS | KWS_WILDCARD) & ~KWS_IGNORE_CASE : 0;
    if (clashing) {
        char words[OPTIONS_TEXT_BYTES];
        options_describe(clashing, words);
        return FAIL(error, KWS_ERROR_ARGUMENT, "regex cannot be combined with %s", words);
    }
    return KWS_OK;
}
