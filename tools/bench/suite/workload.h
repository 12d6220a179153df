// A workload is data: a list, a text, and what is done to them. docs/benchmarks.md describes the fields.
#pragma once

#include "tools/bench/sample.h"

#define WHOLE_TEXT INT64_MAX

// The fields that decide the dictionary. Strings are null, and numbers 0, where they are not given.
typedef struct list_recipe {
    const char *file, *options, *match, *add, *expressions;
    int64_t keywords, wildcards, domains, add_random;
} list_recipe;

typedef struct workload {
    const char *name;
    list_recipe list;
    const char *text, *fill, *near_misses;
    int64_t plant, row_bytes, size;
    const char *offsets;
    const char *events, *leftmost_longest; // counts for one copy of the text
    bool of_corpus, chosen;
    bool optional; // from a file of definitions, which may name what this corpus lacks
} workload;

// All zeros, with `corpus` set, is an empty catalog.
typedef struct catalog {
    const char *corpus;
    const char *definitions; // the path of the file of workloads, if there is one
    buffer workloads;
    buffer strings; // the allocations that the workloads point into
} catalog;

kws_status catalog_read_corpus(catalog *self, kws_error *error);
// Adds a workload for each line that is not blank or a comment.
kws_status catalog_read(catalog *self, const char *path, kws_error *error);
// Chooses the workloads that a shell pattern names, or adds and chooses one from a line "NAME KEY=VALUE...".
kws_status catalog_choose(catalog *self, const char *pattern, kws_error *error);
void catalog_free(catalog *self);

static inline workload *catalog_at(const catalog *self, size_t index) {
    return index < self->workloads.size / sizeof(workload) ? (workload *)self->workloads.data + index : nullptr;
}

bool same_list(const list_recipe *a, const list_recipe *b);
// A number, with K, M or G for powers of 1024.
kws_status parse_amount(const char *text, int64_t *amount, kws_error *error);
// Appends a file's bytes, and puts a NUL after them.
kws_status read_whole_file(const char *path, buffer *contents, kws_error *error);
