// Keyword list files.
#pragma once

#include "automaton/base.h"

typedef enum list_format {
    LIST_AUTO, // csv for the extensions of CSV data, otherwise lines; a list that looks like another format is refused
    LIST_LINES,
    LIST_RAW,
    LIST_CSV,
    LIST_HOSTS
} list_format;

typedef struct list_options {
    list_format format;
    const char *encoding;                             // an iconv name, or null
    uint32_t options;                                 // for keywords that have none of their own
    bool allow;                                       // the entries are allowed phrases, not keywords
    void (*warn)(void *context, const char *message); // optional
    void *context;
} list_options;

typedef struct list_summary {
    int64_t entries;          // how many were added
    kws_dictionary *compiled; // if the file is a compiled dictionary; nothing was added, and the caller frees this
} list_summary;

// Adds the entries of a list, which may be compressed, to `builder`. The path "-" is standard input. Errors and
// warnings start with the file's name and line. A list with no entries is not an error here.
kws_status list_read(const char *path, const list_options *options, kws_builder *builder, list_summary *summary,
                     kws_error *error);
