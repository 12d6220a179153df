// The shape of a table, and the values in it.
#pragma once

#include "automaton/base.h"

#define MAX_COLUMNS 16

typedef enum table_format {
    TABLE_AS_TSV,
    TABLE_AS_CSV,
    TABLE_AS_JSONL,
    TABLE_AS_ARROW
} table_format;

typedef enum column_type {
    COLUMN_INT32,
    COLUMN_INT64,
    COLUMN_BOOL,
    COLUMN_TEXT,
    COLUMN_BINARY // as text, but for Arrow, which is told that it need not be UTF-8
} column_type;

typedef struct table_column {
    const char *name; // at most 12 bytes, none of which needs an escape
    column_type type;
} table_column;

typedef struct table_layout {
    table_format format;
    int count;
    table_column columns[MAX_COLUMNS];
    int twin_of[MAX_COLUMNS]; // for text that is never null: an earlier column, from 1, that always has the same
    const char *offset_unit;  // for Arrow's metadata, or null
} table_layout;

// A number, which is not negative, or text. Null text has no `bytes`, and size 0.
typedef struct cell {
    const char *bytes;
    int64_t value; // the number, or the text's size
} cell;

static inline bool holds_text(column_type type) {
    return type >= COLUMN_TEXT;
}
