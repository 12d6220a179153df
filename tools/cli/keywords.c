#include "tools/cli/keywords.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "automaton/forms.h"
#include "automaton/options.h"
#include "host/dictionary.h"
#include "host/options.h"
#include "host/read/list.h"
#include "host/read/names.h"
#include "host/write/text.h"
#include "tools/cli/messages.h"

typedef struct loader {
    const options *given;
    kws_builder *builder;
    kws_match match;
    kws_dictionary *compiled; // the last that was read
} loader;

static void warn_of_list(void *, const char *message) {
    complain("warning: %s", message);
}

static kws_status read_list(const loader *self, const char *path, bool allow, list_summary *summary, kws_error *error) {
    const options *given = self->given;
    list_options reading = {.format = given->list_format,
                            .encoding = given->list_encoding,
                            .options = given->flags,
                            .allow = allow,
                            .warn = warn_of_list};
    if (allow && reading.format == LIST_CSV) // phrases have no labels, so they are usually plain lines
        reading.format = LIST_AUTO;
    return list_read(path, &reading, self->builder, summary, error);
}

static kws_status check_compiled(const loader *self, const char *path, kws_error *error) {
    const options *given = self->given;
    for (int32_t i = 0; given->flags && i < kws_keyword_count(self->compiled); i++) {
        uint32_t own = kws_keyword_at(self->compiled, i).options;
        char words[OPTIONS_TEXT_BYTES];
        if (own == (uint32_t)given->flags)
            continue;
        options_describe(own, words);
        return FAIL(error, KWS_ERROR_ARGUMENT,
                    "%s was compiled with other options (%s): give none, or compile it again", path,
                    own ? words : "none");
    }
    // These two hold for a whole dictionary, so they would spread to the other lists.
    bool is_alone = given->sources.size == sizeof(keyword_source);
    if ((given->match || !is_alone) && self->match != self->compiled->matcher.shape.match)
        return FAIL(error, KWS_ERROR_ARGUMENT, "%s was compiled with another --match", path);
    if (!is_alone && self->compiled->allowed.texts.count)
        return FAIL(error, KWS_ERROR_ARGUMENT, "%s was compiled with --allow, so it cannot go with other keywords",
                    path);
    if (given->allow.size)
        return FAIL(error, KWS_ERROR_ARGUMENT, "%s is compiled, so --allow must be given when it is compiled", path);
    return KWS_OK;
}

// Beside other keywords, or for `compile`, a compiled dictionary is one more list, and its tables go unused.
static kws_status merge_compiled(loader *self, kws_error *error) {
    const kws_dictionary *from = self->compiled;
    for (int32_t i = 0; i < kws_keyword_count(from); i++) {
        kws_keyword keyword = kws_keyword_at(from, i);
        TRY(kws_builder_add(self->builder, keyword.bytes, keyword.length, keyword.label, keyword.options, error));
    }
    for (uint32_t i = 0; i < from->allowed.texts.count; i++) {
        kws_keyword phrase = keyword_list_at(&from->allowed, i);
        TRY(kws_builder_allow(self->builder, phrase.bytes, phrase.length, phrase.options, error));
    }
    self->match = from->matcher.shape.match;
    kws_dictionary_free(self->compiled);
    self->compiled = nullptr;
    return KWS_OK;
}

// A rule that names a list must still hold on the day that the list is empty.
static kws_status keep_label(const loader *self, const char *path, kws_error *error) {
    text_span stem = stem_of_path(path);
    char label[NAME_MAX + 1];
    snprintf(label, sizeof label, "%.*s", (int)stem.size, stem.bytes);
    return strcmp(path, "-") == 0 ? KWS_OK : builder_add_label(self->builder, label, error);
}

static kws_status add_list(loader *self, const char *path, kws_error *error) {
    list_summary summary;
    TRY(read_list(self, path, false, &summary, error));
    if (summary.compiled) {
        self->compiled = summary.compiled;
        TRY(check_compiled(self, path, error));
        summary.entries = kws_keyword_count(self->compiled);
        if (self->given->sources.size > sizeof(keyword_source) || self->given->command == COMMAND_COMPILE)
            TRY(merge_compiled(self, error));
    }
    if (!summary.entries && !self->given->empty_ok)
        return FAIL(error, KWS_ERROR_FORMAT, "%s has no keywords, so nothing could match; --empty-ok accepts that",
                    path);
    return summary.entries || summary.compiled ? KWS_OK : keep_label(self, path, error);
}

static kws_status add_keyword(loader *self, const char *keyword, kws_error *error) {
    size_t length = strlen(keyword);
    TRY(kws_builder_add(self->builder, keyword, length, nullptr, self->given->flags, error));
    bool is_alone = self->given->sources.size == sizeof(keyword_source);
    if (!length && is_alone && !(self->given->flags & KWS_REGEX) && !self->given->empty_ok)
        return FAIL(error, KWS_ERROR_KEYWORD, "-e is empty, so nothing could match; --empty-ok accepts that");
    if (folds_to_nothing(keyword, length, self->given->flags))
        complain("warning: -e '%s' %s, so it never matches", keyword, length ? "folds to nothing" : "is empty");
    return KWS_OK;
}

static kws_status load(loader *self, kws_dictionary **dictionary, kws_error *error) {
    const options *given = self->given;
    const keyword_source *sources = given->sources.data;
    for (size_t i = 0; i < given->sources.size / sizeof *sources; i++)
        TRY((sources[i].is_path ? add_list : add_keyword)(self, sources[i].text, error));
    for (size_t i = 0; i < text_count(&given->allow); i++) {
        list_summary summary;
        TRY(read_list(self, text_at(&given->allow, i), true, &summary, error));
        if (summary.compiled) {
            kws_dictionary_free(summary.compiled);
            return FAIL(error, KWS_ERROR_ARGUMENT, "%s is compiled, but --allow takes a list",
                        text_at(&given->allow, i));
        }
    }
    if (!self->compiled)
        return kws_builder_compile(self->builder, self->match, dictionary, error);
    *dictionary = self->compiled;
    self->compiled = nullptr;
    return KWS_OK;
}

kws_status load_dictionary(const options *given, kws_dictionary **dictionary, kws_error *error) {
    loader self = {.given = given, .match = choice_of(given->match)};
    TRY(kws_builder_new(&self.builder, error));
    kws_status status = load(&self, dictionary, error);
    kws_builder_free(self.builder);
    kws_dictionary_free(self.compiled);
    return status;
}

bool keywords_are_exact(const kws_dictionary *dictionary) {
    return !(dictionary->matcher.shape.any_options & ~BOUNDARY_OPTIONS);
}

static bool any_holds(const keyword_list *list, char byte) {
    const buffer *bytes = &list->texts.bytes;
    return bytes->size && memchr(bytes->data, byte, bytes->size);
}

// To these options, a separator is just what a row's edge is: no part of a match, a word or a domain.
bool match_may_hold(const kws_dictionary *dictionary, char separator) {
    const uint32_t blind = KWS_IGNORE_CASE | KWS_BOUNDARY_WORD | KWS_BOUNDARY_WORD_START | KWS_BOUNDARY_DOMAIN;
    return (dictionary->matcher.shape.any_options & ~blind) || any_holds(&dictionary->keywords, separator) ||
           any_holds(&dictionary->allowed, separator);
}

bool keywords_are_ascii(const kws_dictionary *dictionary) {
    const buffer *bytes = &dictionary->keywords.texts.bytes;
    return is_ascii(bytes->data, bytes->size);
}

bool keywords_are_utf8(const kws_dictionary *dictionary) {
    for (int32_t i = keywords_are_ascii(dictionary) ? 0 : kws_keyword_count(dictionary); i-- > 0;) {
        kws_keyword keyword = kws_keyword_at(dictionary, i);
        if (!is_valid_utf8((const uint8_t *)keyword.bytes, keyword.length))
            return false;
    }
    return true;
}
