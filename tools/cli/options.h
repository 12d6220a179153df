// The command line, parsed and checked.
#pragma once

#include "automaton/buffer.h"

typedef enum command_id {
    COMMAND_FIND,
    COMMAND_GREP,
    COMMAND_COUNT,
    COMMAND_REDACT,
    COMMAND_COMPILE,
    COMMAND_INSPECT,
    COMMAND_BENCH,
    COMMAND_NONE
} command_id;

typedef struct keyword_source {
    const char *text;
    bool is_path;
} keyword_source;

// The values of choices. Each counts from 1 in the order of its option's text, and 0 means that it was not given.
enum {
    BY_KEYWORD = 1,
    BY_LABEL,
    BY_ROW,
    BY_FILE
};
enum {
    COLOR_AUTO = 1,
    COLOR_ALWAYS,
    COLOR_NEVER
};
enum {
    ANSWER_YES = 1,
    ANSWER_NO
};

#define NO_LIMIT INT64_MAX

typedef struct options {
    command_id command;
    int help, version;

    buffer sources; // keyword_source
    buffer allow;   // const char *, as in `paths` and `columns`
    const char *list_encoding;
    int list_format, empty_ok;
    int flags; // keyword options, as in kwscan.h
    int match;

    buffer paths, columns;
    const char *encoding, *bad_records;
    int recursive, from, delimiter, quote, header;

    const char *out, *out_dir, *select, *key;
    int to, offsets, by;
    int64_t max_events;

    const char *rest, *where;
    int invert, count, list_files, line_number, with_names, only_matching, quiet, color, fixed;
    int64_t max_count;

    const char *replacement;

    int device, device_index, engine, stats, job;
    int64_t threads, batch_bytes, size;
} options;

// The options borrow `argv`, and must be freed even if this fails.
kws_status options_read(options *self, int argc, char **argv, kws_error *error);
void options_free(options *self);

static inline size_t text_count(const buffer *texts) {
    return texts->size / sizeof(const char *);
}

static inline const char *text_at(const buffer *texts, size_t index) {
    return ((const char *const *)texts->data)[index];
}

// A choice as an enum that starts at 0 with its default.
static inline int choice_of(int value) {
    return value ? value - 1 : 0;
}
