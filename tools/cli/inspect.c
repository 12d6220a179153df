// kwscan inspect.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "automaton/forms.h"
#include "automaton/options.h"
#include "automaton/utf8.h"
#include "host/cpu/chooser.h"
#include "host/cpu/engine.h"
#include "host/dictionary.h"
#include "host/options.h"
#include "host/read/names.h"
#include "host/write/text.h"
#include "tools/cli/session.h"

enum {
    SHOWN_BYTES = 200
};

// Keywords are duplicates if they have the same options and fold to the same text.
typedef struct fingerprint {
    XXH128_hash_t hash;
    int32_t keyword_id;
} fingerprint;

typedef struct inspection {
    const kws_dictionary *dictionary;
    int32_t count;
    int32_t *first_equal; // for each keyword, the first that it duplicates, or itself
    fingerprint *prints;
    buffer text;
} inspection;

static int by_hash_then_id(const void *left, const void *right) {
    const fingerprint *a = left, *b = right;
    int order = XXH128_cmp(&a->hash, &b->hash);
    return order ? order : a->keyword_id - b->keyword_id;
}

static kws_status find_duplicates(inspection *self, kws_error *error) {
    for (int32_t id = 0; id < self->count; id++) {
        kws_keyword keyword = kws_keyword_at(self->dictionary, id);
        uint16_t flags;
        self->text.size = 0;
        TRY(fold_keyword((const uint8_t *)keyword.bytes, keyword.length, keyword.options, &self->text, &flags, error));
        self->prints[id] = (fingerprint){XXH3_128bits_withSeed(self->text.data, self->text.size, keyword.options), id};
    }
    qsort(self->prints, self->count, sizeof *self->prints, by_hash_then_id);
    for (int32_t i = 0, first = 0; i < self->count; i++) {
        if (!XXH128_isEqual(self->prints[i].hash, self->prints[first].hash))
            first = i;
        self->first_equal[self->prints[i].keyword_id] = self->prints[first].keyword_id;
    }
    return KWS_OK;
}

static bool is_hidden(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0xa0) || code == 0xad || code == 0x200b || code == 0x2060 ||
           code == 0xfeff;
}

static bool holds(kws_keyword keyword, const char *part) {
    return memmem(keyword.bytes, keyword.length, part, strlen(part));
}

// Why a keyword probably doesn't do what its writer meant, or null.
static const char *suspicion(kws_keyword keyword) {
    const uint8_t *start = (const uint8_t *)keyword.bytes, *end = start + keyword.length;
    if (folds_to_nothing(keyword.bytes, keyword.length, keyword.options))
        return "never matches, as it is empty or folds to nothing";
    if (!is_valid_utf8(start, keyword.length) || holds(keyword, "\xef\xbf\xbd"))
        return "is not UTF-8, or was decoded wrongly";
    if (trim((text_span){keyword.bytes, keyword.length}).size < (int64_t)keyword.length)
        return "begins or ends with white space";
    for (const uint8_t *at = start; at < end && !(keyword.options & KWS_NORMALIZE);) {
        uint32_t code;
        at += utf8_decode(at, end, &code);
        if (is_hidden(code))
            return "holds a control or invisible character";
    }
    if (keyword.length > 2 && *start == '"' && end[-1] == '"')
        return "is in quotes, which must match too";
    if (keyword.options & KWS_REGEX)
        return nullptr;
    if (*start == '*' || end[-1] == '*' || holds(keyword, ".*") || holds(keyword, "\\b"))
        return "looks like a pattern, but is matched as plain text";
    if (keyword.length <= 2 && !(keyword.options & BOUNDARY_OPTIONS) && is_ascii(start, keyword.length))
        return "is very short and has no boundary, so it matches inside many words";
    return nullptr;
}

static void print_keyword(const char *finding, int32_t id, kws_keyword keyword) {
    char text[SHOWN_BYTES * ESCAPE_GROWTH];
    int size = put_escaped(text, keyword.bytes, MIN(keyword.length, SHOWN_BYTES), STYLE_TSV) - text;
    printf("%s: keyword %d '%.*s%s' ", finding, id, size, text, keyword.length > SHOWN_BYTES ? "..." : "");
}

static void print_findings(const inspection *self) {
    int64_t duplicates = 0, suspects = 0;
    for (int32_t id = 0; id < self->count; id++) {
        duplicates += self->first_equal[id] != id;
        suspects += suspicion(kws_keyword_at(self->dictionary, id)) != nullptr;
    }
    printf("duplicates: %" PRId64 "\nsuspects: %" PRId64 "\n", duplicates, suspects);
    for (int32_t id = 0; id < self->count; id++) {
        kws_keyword keyword = kws_keyword_at(self->dictionary, id);
        const char *why = suspicion(keyword);
        if (self->first_equal[id] != id) {
            print_keyword("duplicate", id, keyword);
            printf("repeats keyword %d\n", self->first_equal[id]);
        }
        if (why) {
            print_keyword("suspect", id, keyword);
            printf("%s\n", why);
        }
    }
}

static void print_keywords(const inspection *self) {
    static const char *const matches[] = {"all", "leftmost-longest", "leftmost-first"};
    const kws_dictionary *dictionary = self->dictionary;
    size_t shortest = self->count ? SIZE_MAX : 0, longest = 0, bytes = 0;
    uint32_t common = self->count ? UINT32_MAX : 0, any = 0;
    for (int32_t id = 0; id < self->count; id++) {
        kws_keyword keyword = kws_keyword_at(dictionary, id);
        shortest = MIN(shortest, keyword.length);
        longest = MAX(longest, keyword.length);
        bytes += keyword.length;
        common &= keyword.options;
        any |= keyword.options;
    }
    char words[OPTIONS_TEXT_BYTES];
    options_describe(common, words);
    printf("keywords: %d\nlabels: %d\nallowed_phrases: %u\n", self->count, kws_label_count(dictionary),
           dictionary->allowed.texts.count);
    printf("options: %s%s\n", common ? words : "none", common == any ? "" : " in common; some keywords have more");
    printf("match: %s\nshortest_bytes: %zu\nmean_bytes: %.1f\nlongest_bytes: %zu\nkeyword_bytes: %zu\n",
           matches[dictionary->matcher.shape.match], shortest, (double)bytes / MAX(self->count, 1), longest, bytes);
}

// The share of positions with a hit, in random letters that the keywords use, and spaces.
static kws_status sample_hits(inspection *self, float *rate, kws_error *error) {
    const buffer *letters = &self->dictionary->keywords.texts.bytes;
    TRY(buffer_reserve(&self->text, ENGINE_SLICE, error));
    uint8_t *sample = self->text.data;
    uint64_t random = 1;
    for (size_t i = 0; i < ENGINE_SLICE; i++) {
        random = random * 6364136223846793005U + 1;
        sample[i] = random >> 61 ? ((const uint8_t *)letters->data)[(random >> 24) % letters->size] : ' ';
    }
    const kws_scanner_options by_dfa = {.engine = KWS_ENGINE_AC};
    kws_stats stats = {};
    cpu_engine *engine;
    TRY(engine_new(self->dictionary, &self->dictionary->matcher.exact, &by_dfa, &stats, &engine, error));
    hit_list found;
    kws_status status = engine_scan(engine, (text_slice){sample, ENGINE_SLICE, 0, ENGINE_SLICE}, &found, error);
    *rate = (float)found.count / ENGINE_SLICE;
    engine_free(engine);
    return status;
}

// Builds the DFA, and the tables of the method that `auto` expects to win. Nothing is timed, so every run agrees.
static kws_status build_likely(inspection *self, method *likely, kws_error *error) {
    const automaton *tables = &self->dictionary->matcher.exact;
    TRY(dictionary_need(self->dictionary, 1U << TABLE_DFA | 1U << TABLE_FILTER_PLANS, error));
    float hit_rate = 0;
    if (self->dictionary->keywords.texts.bytes.size)
        TRY(sample_hits(self, &hit_rate, error));
    chooser choice;
    chooser_init(&choice, tables, true);
    chooser_add_filters(&choice, tables->tables[TABLE_FILTER_PLANS].data);
    *likely = chooser_forecast(&choice, hit_rate);
    return dictionary_need(self->dictionary, method_tables(*likely), error);
}

static kws_status inspect(inspection *self, kws_error *error) {
    const automaton *tables = &self->dictionary->matcher.exact;
    method likely = METHOD_FILTER;
    TRY(find_duplicates(self, error));
    if (tables->distinct_count)
        TRY(build_likely(self, &likely, error));
    print_keywords(self);
    printf("classes: %u\nstates: %u\ndfa_bytes: %zu\ntable_bytes: %zu\nlikely_engine: %s\n", tables->class_count,
           tables->dfa.states, tables->tables[TABLE_DFA].size, dictionary_table_bytes(self->dictionary),
           likely == METHOD_AC ? "ac" : "filter");
    print_findings(self);
    return KWS_OK;
}

kws_status run_inspect(session *self, kws_error *error) {
    inspection state = {.dictionary = self->dictionary, .count = kws_keyword_count(self->dictionary)};
    state.first_equal = calloc(state.count + 1, sizeof *state.first_equal);
    state.prints = calloc(state.count + 1, sizeof *state.prints);
    kws_status status = state.first_equal && state.prints ? inspect(&state, error) : OUT_OF_MEMORY(error);
    free(state.first_equal);
    free(state.prints);
    buffer_free(&state.text);
    return status;
}
