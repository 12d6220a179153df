// Tables in Arrow's IPC formats. Where record batches end depends only on the values, not on how they were added.
#pragma once

#include "host/write/layout.h"
#include "host/write/output.h"

typedef struct arrow_writer arrow_writer;

// The values of one column for a number of rows.
typedef struct column_cells {
    const cell *cells;
    bool repeats;             // the first cell stands for all rows
    const char *readable_end; // optional: every text lies in one block of memory that ends here
} column_cells;

// Writes the schema, as the file format with `as_file` and otherwise as the stream format.
kws_status arrow_begin(const table_layout *layout, output *to, bool as_file, arrow_writer **made, kws_error *error);
// In a COLUMN_TEXT, bytes that are not UTF-8 are written as \xNN.
kws_status arrow_add(arrow_writer *self, const column_cells *columns, int64_t count, kws_error *error);
kws_status arrow_end(arrow_writer *self, kws_error *error);
void arrow_free(arrow_writer *self);
