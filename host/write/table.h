// Writing a table in any of its formats.
#pragma once

#include "host/write/arrow.h"

// These two look at the extension before any for compression, in any letter case.
bool has_extension(const char *path, const char *extension);
// False if it names no format.
bool table_format_of(const char *path, table_format *format);
// With its dot.
const char *table_extension(table_format format);

// What goes before and after a value in a line of text. Each takes at most GLUE_ROOM bytes.
#define GLUE_ROOM 16
char *put_before_cell(char *to, const table_layout *layout, int column);
char *put_after_cell(char *to, const table_layout *layout, int column);

// Appends the columns from `first` up to `last` of a line of text, with all that goes before and after each.
// `cells` has a value for every column. Any thread may do this, and pass whole lines to the output in its turn.
kws_status append_cells(buffer *to, const table_layout *layout, int first, int last, const cell *cells,
                        kws_error *error);

// All zeros is a writer that has not begun.
typedef struct table_writer {
    const table_layout *layout;
    output *output;
    arrow_writer *arrow; // only for that format
    buffer lines;
} table_writer;

// Writes the header.
kws_status table_begin(table_writer *self, const table_layout *layout, output *to, kws_error *error);
kws_status table_add(table_writer *self, const cell *cells, kws_error *error);
kws_status table_end(table_writer *self, kws_error *error);
void table_free(table_writer *self);
