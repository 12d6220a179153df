// Small jobs on text that people typed: file names, column names and list entries.
#pragma once

#include "host/read/input.h"

// The format that a path's extension suggests, and for CSV the delimiter.
input_format format_of_path(const char *path, char *delimiter);
// A path's last part, without its compression and its extension.
text_span stem_of_path(const char *path);

text_span span_of(const char *string);
text_span span_from(text_span text, int64_t start);
bool starts_with(text_span text, const char *prefix);

// Without Unicode white space, or stray byte-order marks, at either end.
text_span trim(text_span text);
// Also without the quotes of a CSV field that a space kept from being a quoted one.
text_span trim_field(text_span text);

// The column that a name is the number of, from 1, or 0.
int64_t column_number(const char *name);
// Whether a header's field is this name, in any letter case.
bool is_named(text_span header_field, const char *name);

// Whether a text starts with a bracket on a line of its own, and goes on as indented JSON does.
bool is_indented_json(text_span text);
// Whether every other one of the first bytes is NUL.
bool is_wide(text_span text);

// How many of the first bytes are valid UTF-8.
int64_t valid_prefix(text_span text);

// Names for an error message, as "a, b, c". All zeros is an empty list.
typedef struct name_list {
    char text[320];
    bool full;
} name_list;

// Adds a name unless it is there already.
void name_list_add(name_list *self, text_span name);
