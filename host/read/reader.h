// The inside of an input, for the files of this folder.
#pragma once

#include <pthread.h>

#include "automaton/fields.h"
#include "host/cpu/features.h"
#include "host/read/input.h"
#include "host/read/stream.h"

typedef enum open_purpose {
    OPEN_DATA,
    OPEN_LIST,
    OPEN_RAW_LIST // which is not decompressed, and keeps any byte-order mark
} open_purpose;

typedef struct kept_fields {
    buffer text, offsets; // decoded
    buffer sources;       // a `field` for each
} kept_fields;

struct input {
    input_facts facts;
    input_options options;
    open_purpose purpose;
    char *name;
    cpu_level level;

    text_stream stream;
    backlog ahead;     // text that is read but not claimed, with BATCH_PADDING after it until the first claim
    kws_error failure; // of the stream, to be reported once the text before it is claimed

    record_format format;
    buffer roles, paths;
    buffer sample;             // CSV: the title and header. JSON: the first lines, to list their columns.
    kept_fields title, header; // behind facts.title_rows and facts.header_rows

    bool ranged; // claims are ranges of a file, up to `range_end`
    bool finished;
    int64_t claims, position, range_end, stored_claimed;

    pthread_mutex_t lock; // for the rest
    pthread_cond_t turn_passed;
    int64_t turn;   // the batch that may next advance `state`
    uint32_t state; // the CSV state at the start of that batch's range
    buffer seen;    // by state of format.paths
    bool has_records;
};

// The columns that were asked for, and then the key, which may be null.
static inline const char *wanted_name(const input_options *options, size_t i) {
    return i < options->column_count ? options->columns[i] : options->key;
}

// ---- input.c ----

kws_status input_open_as(const char *path, const input_options *options, open_purpose purpose, input **opened,
                         kws_error *error);

// Reads more of the input's start into `ahead`. False if nothing came: it has ended or failed, or a pipe is silent.
bool read_ahead(input *self, int patience);
// Whether `ahead` holds the whole input.
bool is_all_ahead(const input *self);

// Puts "NAME:LINE: " before an error's message, or "NAME: " if the line is 0, and gives its status.
kws_status locate_error(kws_error *error, const char *name, int64_t line);

// ---- marks.c ----

// Marks `size` bytes, which have BATCH_PADDING after them. The result points into `marks`.
kws_status mark_text(const record_format *format, cpu_level level, const char *bytes, int64_t size, buffer *marks,
                     marked_text *text, kws_error *error);

// ---- csv_head.c ----

// Settles the delimiter, the header and the columns, and moves `ahead` past the header.
kws_status read_csv_head(input *self, kws_error *error);

// ---- json_columns.c ----

kws_status prepare_json(input *self, kws_error *error);
// Whether a line, with BATCH_PADDING after it, is one JSON object or an array of them. Its start may rule that out.
bool may_be_json_object(text_span text);
kws_status is_json_object(const input *self, text_span line, bool *answer, kws_error *error);
// Appends the dotted path of the value that a walk has reached.
kws_status append_json_path(const record_walk *walk, int32_t depth, buffer *path, kws_error *error);

// ---- fields.c ----

void describe_fault(const input *self, record_fault fault, int32_t detail, kws_error *why);
// Appends a field's row to `to`.
kws_status append_unescaped(const marked_text *text, field value, buffer *to, kws_error *error);
