#include "tools/bench/suite/material.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/options.h"

enum {
    GENERATED_TEXT_BYTES = 4 << 20,
    GENERATED_ROW_BYTES = 100
};

typedef struct dice {
    unsigned short state[3];
} dice;

static int64_t roll(dice *self, int64_t sides) {
    return nrand48(self->state) % sides;
}

static void write_letters(char *to, int64_t count, dice *random) {
    for (int64_t i = 0; i < count; i++)
        to[i] = 'a' + roll(random, 26);
}

// In a pattern, \xNN is a byte, and {N} after a byte makes N of it.
static kws_status expand_pattern(const char *pattern, buffer *to, kws_error *error) {
    while (*pattern) {
        char byte = *pattern++, *end;
        if (byte == '\\' && pattern[0] == 'x' && isxdigit((uint8_t)pattern[1]) && isxdigit((uint8_t)pattern[2])) {
            byte = strtol((char[]){pattern[1], pattern[2], 0}, nullptr, 16);
            pattern += 3;
        }
        long count = *pattern == '{' ? strtol(pattern + 1, &end, 10) : 1;
        if (*pattern == '{' && (*end != '}' || count < 1 || count > KWS_MAX_KEYWORD_BYTES))
            return FAIL(error, KWS_ERROR_ARGUMENT, "'%s' does not start with a count, such as {31}", pattern);
        if (*pattern == '{')
            pattern = end + 1;
        while (count--)
            TRY(buffer_append(to, &byte, 1, error));
    }
    return KWS_OK;
}

static kws_status add_lines(sample *to, const buffer *text, bool empty_too, kws_error *error) {
    for (const char *at = text->data, *end = at + text->size, *stop; at < end; at = stop + 1) {
        stop = memchr(at, '\n', end - at);
        stop = stop ? stop : end;
        if (stop > at || empty_too)
            TRY(sample_add(to, at, stop - at, error));
    }
    return KWS_OK;
}

// Puts `?` in the place of as many bytes of each keyword, as long as more than half of it is left.
static void add_wildcards(int64_t count, sample *keywords) {
    dice random = {{7, 8, 9}};
    for (int64_t i = 0, size; i < sample_count(keywords); i++) {
        char *keyword = (char *)sample_at(keywords, i, &size);
        for (int64_t left = MIN(count, (size - 1) / 2), at = 0; left && at < size; at++) {
            if (roll(&random, size - at) < left) {
                keyword[at] = '?';
                left--;
            }
        }
    }
}

static kws_status add_list(const list_recipe *recipe, buffer *scratch, sample *keywords, kws_error *error) {
    sample all = {};
    TRY(read_whole_file(recipe->file, scratch, error));
    kws_status status = add_lines(&all, scratch, false, error);
    int64_t count = sample_count(&all), wanted = recipe->keywords ? MIN(recipe->keywords, count) : count;
    for (int64_t i = 0, size; i < wanted && status == KWS_OK; i++) { // evenly spread, as lists are often sorted
        const char *keyword = sample_at(&all, (2 * i + 1) * count / (2 * wanted), &size);
        status = sample_add(keywords, keyword, size, error);
    }
    sample_free(&all);
    add_wildcards(recipe->wildcards, keywords);
    return status;
}

// Names with the lengths, common starts and common ends of those in blocklists.
static kws_status add_domains(int64_t count, sample *keywords, kws_error *error) {
    static const char *const starts[] = {"", "", "", "", "www.", "www.", "ads.", "cdn.", "track.", "mail."};
    static const char *const ends[] = {".com", ".com", ".com", ".com", ".net", ".org", ".info", ".ru", ".de", ".co.uk"};
    dice random = {{1, 2, 3}};
    for (int64_t i = 0; i < count; i++) {
        char name[64], *at = stpcpy(name, starts[roll(&random, COUNT_OF(starts))]);
        int64_t letters = 6 + roll(&random, 17);
        write_letters(at, letters, &random);
        at = stpcpy(at + letters, ends[roll(&random, COUNT_OF(ends))]);
        TRY(sample_add(keywords, name, at - name, error));
    }
    return KWS_OK;
}

static kws_status add_keywords(const list_recipe *recipe, buffer *scratch, sample *keywords, kws_error *error) {
    if (recipe->file)
        TRY(add_list(recipe, scratch, keywords, error));
    TRY(add_domains(recipe->domains, keywords, error));
    if (recipe->add) {
        scratch->size = 0;
        TRY(expand_pattern(recipe->add, scratch, error));
        TRY(add_lines(keywords, scratch, false, error));
    }
    if (recipe->add_random) {
        TRY(buffer_reserve(scratch, recipe->add_random, error));
        write_letters(scratch->data, recipe->add_random, &(dice){{4, 5, 6}});
        TRY(sample_add(keywords, scratch->data, recipe->add_random, error));
    }
    return sample_count(keywords) || recipe->expressions ? KWS_OK
                                                         : FAIL(error, KWS_ERROR_ARGUMENT, "there are no keywords");
}

kws_status make_keywords(const list_recipe *recipe, sample *keywords, kws_error *error) {
    buffer scratch = {};
    kws_status status = add_keywords(recipe, &scratch, keywords, error);
    buffer_free(&scratch);
    return status;
}

static kws_status parse_match(const char *name, kws_match *match, kws_error *error) {
    static const char *const names[] = {"all", "leftmost-longest", "leftmost-first"};
    for (*match = 0; *match < COUNT_OF(names); ++*match)
        if (!name || !strcmp(name, names[*match]))
            return KWS_OK;
    return FAIL(error, KWS_ERROR_ARGUMENT, "match is all, leftmost-longest or leftmost-first, not '%s'", name);
}

static kws_status add_all(kws_builder *builder, const sample *keywords, uint32_t options, kws_error *error) {
    for (int64_t i = 0, size; i < sample_count(keywords); i++) {
        const char *keyword = sample_at(keywords, i, &size);
        TRY(kws_builder_add(builder, keyword, size, nullptr, options, error));
    }
    return KWS_OK;
}

static kws_status add_expressions(kws_builder *builder, const char *file, uint32_t options, kws_error *error) {
    sample expressions = {};
    kws_status status = make_keywords(&(list_recipe){.file = file}, &expressions, error);
    if (status == KWS_OK)
        status = add_all(builder, &expressions, options | KWS_REGEX, error);
    sample_free(&expressions);
    return status;
}

kws_status make_dictionary(const list_recipe *recipe, const sample *keywords, kws_dictionary **made, kws_error *error) {
    uint32_t options = 0;
    kws_match match;
    if (recipe->options)
        TRY(options_parse(recipe->options, strlen(recipe->options), &options, error));
    TRY(parse_match(recipe->match, &match, error));
    kws_builder *builder;
    TRY(kws_builder_new(&builder, error));
    kws_status status = add_all(builder, keywords, options, error);
    if (status == KWS_OK && recipe->expressions)
        status = add_expressions(builder, recipe->expressions, options, error);
    if (status == KWS_OK)
        status = kws_builder_compile(builder, match, made, error);
    kws_builder_free(builder);
    return status;
}

// Lines of keywords, each with one byte wrong: its last, or any.
static kws_status write_near_misses(const sample *keywords, bool last, buffer *text, kws_error *error) {
    dice random = {{7, 8, 9}};
    for (size_t line = 0; text->size < GENERATED_TEXT_BYTES;) {
        int64_t size;
        const char *keyword = sample_at(keywords, roll(&random, sample_count(keywords)), &size);
        TRY(buffer_append(text, keyword, size, error));
        char *wrong = (char *)text->data + text->size - 1 - (last ? 0 : roll(&random, size));
        *wrong = *wrong == 'q' ? 'z' : 'q';
        bool full = text->size - line >= GENERATED_ROW_BYTES;
        TRY(buffer_append(text, full ? "\n" : " ", 1, error));
        line = full ? text->size : line;
    }
    return KWS_OK;
}

static void plant_keywords(const sample *keywords, int64_t spacing, buffer *text) {
    dice random = {{10, 11, 12}};
    for (int64_t at = 0, size; at < (int64_t)text->size; at += 1 + roll(&random, 2 * spacing - 1)) {
        const char *keyword = sample_at(keywords, roll(&random, sample_count(keywords)), &size);
        memcpy((char *)text->data + at, keyword, MIN(size, (int64_t)text->size - at));
    }
}

static kws_status make_text(const workload *source, const sample *keywords, buffer *text, kws_error *error) {
    if (source->near_misses)
        TRY(write_near_misses(keywords, !strcmp(source->near_misses, "last"), text, error));
    else if (source->fill)
        while (*source->fill && text->size < GENERATED_TEXT_BYTES)
            TRY(expand_pattern(source->fill, text, error));
    else
        TRY(read_whole_file(source->text, text, error));
    if (source->plant)
        plant_keywords(keywords, source->plant, text);
    return KWS_OK;
}

static kws_status cut_rows(const workload *source, const buffer *text, sample *rows, kws_error *error) {
    if (!source->row_bytes)
        return add_lines(rows, text, true, error);
    for (int64_t at = 0, size; at < (int64_t)text->size; at += size) {
        size = MIN(source->row_bytes, (int64_t)text->size - at);
        TRY(sample_add(rows, (const char *)text->data + at, size, error));
    }
    return KWS_OK;
}

// The last row is shortened so that there are exactly `size` bytes.
static void shorten(sample *rows, int64_t size) {
    int64_t *ends = rows->ends.data, last = 0;
    while (ends[last] < size)
        last++;
    rows->bytes.size = ends[last] = size;
    rows->ends.size = (last + 1) * sizeof *ends;
}

kws_status make_rows(const workload *source, const sample *keywords, sample *rows, bool *cut, kws_error *error) {
    buffer text = {};
    kws_status status = make_text(source, keywords, &text, error);
    if (status == KWS_OK)
        status = cut_rows(source, &text, rows, error);
    buffer_free(&text);
    TRY(status);
    if (!rows->bytes.size)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the text is empty");
    *cut = source->size && source->size < (int64_t)rows->bytes.size;
    if (*cut)
        shorten(rows, source->size);
    return KWS_OK;
}
