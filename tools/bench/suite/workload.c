#include "tools/bench/suite/workload.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/amount.h"

typedef struct field {
    const char *key;
    size_t at;
    bool numeric;
} field;

static const field fields[] = {
    {"name", offsetof(workload, name), false},
    {"list", offsetof(workload, list.file), false},
    {"options", offsetof(workload, list.options), false},
    {"match", offsetof(workload, list.match), false},
    {"add", offsetof(workload, list.add), false},
    {"expressions", offsetof(workload, list.expressions), false},
    {"keywords", offsetof(workload, list.keywords), true},
    {"wildcards", offsetof(workload, list.wildcards), true},
    {"domains", offsetof(workload, list.domains), true},
    {"add-random", offsetof(workload, list.add_random), true},
    {"text", offsetof(workload, text), false},
    {"fill", offsetof(workload, fill), false},
    {"near-misses", offsetof(workload, near_misses), false},
    {"plant", offsetof(workload, plant), true},
    {"rows", offsetof(workload, row_bytes), true},
    {"size", offsetof(workload, size), true},
    {"offsets", offsetof(workload, offsets), false},
    {"events", offsetof(workload, events), false},
    {"leftmost_longest", offsetof(workload, leftmost_longest), false},
};

kws_status parse_amount(const char *text, int64_t *amount, kws_error *error) {
    if (!read_number(text, true, amount) || *amount > (int64_t)1 << 40)
        return FAIL(error, KWS_ERROR_ARGUMENT, "'%s' is not an amount, such as 100, 64K or 1G", text);
    return KWS_OK;
}

kws_status read_whole_file(const char *path, buffer *contents, kws_error *error) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL(error, KWS_ERROR_IO, "%s: %m", path);
    kws_status status = KWS_OK;
    char part[1 << 16];
    while (status == KWS_OK && !feof(file) && !ferror(file))
        status = buffer_append(contents, part, fread(part, 1, sizeof part, file), error);
    if (status == KWS_OK && ferror(file))
        status = FAIL(error, KWS_ERROR_IO, "%s: %m", path);
    fclose(file);
    TRY(status);
    TRY(buffer_append(contents, "", 1, error));
    contents->size--;
    return KWS_OK;
}

// Takes over an allocation, which is null if making it failed.
static kws_status keep(catalog *self, char *string, kws_error *error) {
    if (string && buffer_append(&self->strings, &string, sizeof string, error) == KWS_OK)
        return KWS_OK;
    free(string);
    return OUT_OF_MEMORY(error);
}

static kws_status read_and_keep(catalog *self, const char *path, char **text, kws_error *error) {
    buffer contents = {};
    kws_status status = read_whole_file(path, &contents, error);
    *text = status == KWS_OK ? strdup(contents.data) : nullptr;
    buffer_free(&contents);
    return status == KWS_OK ? keep(self, *text, error) : status;
}

static const workload *find(const catalog *self, const char *name) {
    const workload *next;
    for (size_t i = 0; (next = catalog_at(self, i)); i++)
        if (!strcmp(next->name, name))
            break;
    return next;
}

// A file is named by its path, by its name in a folder of the corpus, or by a workload that has it.
static kws_status locate(catalog *self, const char *folder, const char **file, kws_error *error) {
    const workload *other = find(self, *file);
    if (other)
        *file = strcmp(folder, "text") ? other->list.file : other->text;
    if (other || strchr(*file, '/'))
        return KWS_OK;
    char *path;
    if (asprintf(&path, "%s/%s/%s", self->corpus, folder, *file) < 0)
        return OUT_OF_MEMORY(error);
    *file = path;
    return keep(self, path, error);
}

// A file of expressions is named by its path, or by its stem in a folder beside the file of workloads.
static kws_status locate_expressions(catalog *self, const char **file, kws_error *error) {
    if (strchr(*file, '/'))
        return KWS_OK;
    const char *beside = self->definitions ? self->definitions : "", *slash = strrchr(beside, '/');
    char *path;
    if (asprintf(&path, "%.*sexpressions/%s.txt", slash ? (int)(slash + 1 - beside) : 0, beside, *file) < 0)
        return OUT_OF_MEMORY(error);
    *file = path;
    return keep(self, path, error);
}

static kws_status set_field(catalog *self, workload *made, const char *key, const char *value, kws_error *error) {
    if (!strcmp(key, "rows") && !strcmp(value, "whole")) {
        made->row_bytes = WHOLE_TEXT;
        return KWS_OK;
    }
    if (!strcmp(key, "list") || !strcmp(key, "text"))
        TRY(locate(self, strcmp(key, "text") ? "lists" : "text", &value, error));
    if (!strcmp(key, "expressions"))
        TRY(locate_expressions(self, &value, error));
    for (const field *next = fields; next < fields + COUNT_OF(fields); next++) {
        if (strcmp(next->key, key) != 0)
            continue;
        void *place = (char *)made + next->at;
        if (next->numeric)
            return parse_amount(value, place, error);
        *(const char **)place = value;
        return KWS_OK;
    }
    return FAIL(error, KWS_ERROR_ARGUMENT, "a workload has no field '%s'", key);
}

static kws_status add(catalog *self, const workload *made, kws_error *error) {
    if (!made->name || !(made->text || made->fill || made->near_misses))
        return FAIL(error, KWS_ERROR_ARGUMENT, "workload %s has no text", made->name ? made->name : "without a name");
    return buffer_append(&self->workloads, made, sizeof *made, error);
}

kws_status catalog_read_corpus(catalog *self, kws_error *error) {
    const char *path = "workloads.tsv";
    char *text, *lines, *keys[COUNT_OF(fields)], *place;
    TRY(locate(self, ".", &path, error));
    TRY(read_and_keep(self, path, &text, error));
    size_t count = 0;
    char *header = strtok_r(text, "\r\n", &lines);
    while (count < COUNT_OF(keys) && (keys[count] = strsep(&header, "\t")))
        count++;
    for (char *line; (line = strtok_r(nullptr, "\r\n", &lines));) {
        workload made = {.of_corpus = true};
        for (size_t i = 0; i < count && (place = strsep(&line, "\t")); i++)
            if (*place)
                TRY(set_field(self, &made, keys[i], place, error));
        TRY(add(self, &made, error));
    }
    return KWS_OK;
}

// `from` takes a workload's list and text, and lets `events` name one of its counts.
static kws_status define(catalog *self, char *line, bool chosen, kws_error *error) {
    char *words;
    workload made = {.name = strtok_r(line, " \t", &words), .chosen = chosen, .optional = !chosen}, base = {};
    if (!made.name || *made.name == '#')
        return KWS_OK;
    for (char *value; (value = strtok_r(nullptr, " \t", &words));) {
        const char *key = strsep(&value, "=");
        if (!value)
            return FAIL(error, KWS_ERROR_ARGUMENT, "workload %s: '%s' is not KEY=VALUE", made.name, key);
        if (!strcmp(key, "from")) {
            const workload *found = find(self, value);
            if (!found) // this corpus lacks it, which matters only if it was asked for
                return chosen ? FAIL(error, KWS_ERROR_ARGUMENT, "there is no workload '%s'", value) : KWS_OK;
            base = *found;
            made.list.file = base.list.file;
            made.text = base.text;
        } else if (!strcmp(key, "events") && (!strcmp(value, "same") || !strcmp(value, "leftmost_longest"))) {
            made.events = strcmp(value, "same") ? base.leftmost_longest : base.events;
        } else {
            TRY(set_field(self, &made, key, value, error));
        }
    }
    return add(self, &made, error);
}

kws_status catalog_read(catalog *self, const char *path, kws_error *error) {
    char *text, *lines;
    self->definitions = path;
    TRY(read_and_keep(self, path, &text, error));
    for (char *line = strtok_r(text, "\r\n", &lines); line; line = strtok_r(nullptr, "\r\n", &lines))
        TRY(define(self, line, false, error));
    return KWS_OK;
}

kws_status catalog_choose(catalog *self, const char *pattern, kws_error *error) {
    if (strchr(pattern, '=')) {
        char *line = strdup(pattern);
        TRY(keep(self, line, error));
        return define(self, line, true, error);
    }
    bool any = false;
    workload *next;
    for (size_t i = 0; (next = catalog_at(self, i)); i++)
        if (strcmp(pattern, "corpus") ? !fnmatch(pattern, next->name, 0) : next->of_corpus)
            any = next->chosen = true;
    return any ? KWS_OK : FAIL(error, KWS_ERROR_ARGUMENT, "no workload is named '%s'", pattern);
}

void catalog_free(catalog *self) {
    for (size_t i = 0; i < self->strings.size / sizeof(char *); i++)
        free(((char **)self->strings.data)[i]);
    buffer_free(&self->strings);
    buffer_free(&self->workloads);
}

static bool same_text(const char *a, const char *b) {
    return a && b ? !strcmp(a, b) : a == b;
}

bool same_list(const list_recipe *a, const list_recipe *b) {
    return same_text(a->file, b->file) && same_text(a->options, b->options) && same_text(a->match, b->match) &&
           same_text(a->add, b->add) && same_text(a->expressions, b->expressions) && a->keywords == b->keywords &&
           a->wildcards == b->wildcards && a->domains == b->domains && a->add_random == b->add_random;
}
