// The table that `find` writes.
#pragma once

#include "tools/cli/columns.h"
#include "tools/cli/place.h"

typedef enum event_column {
    EVENT_FILE,
    EVENT_LINE,
    EVENT_ROW,
    EVENT_COLUMN,
    EVENT_START,
    EVENT_END,
    EVENT_KEYWORD_ID,
    EVENT_KEYWORD,
    EVENT_LABEL,
    EVENT_MATCH,
    EVENT_KEY,
    EVENT_OVERFLOW,
    EVENT_COLUMNS
} event_column;

typedef struct event_table {
    column_choice columns;
    const kws_dictionary *dictionary;
    bool in_chars;
    bool match_is_keyword; // no keyword can match any text but its own
    bool needs_fields;     // a column needs more of a record than where it is
} event_table;

// The values of one event. The functions below set some of them.
typedef struct event_cells {
    const event_table *table;
    record_chunk *chunk;
    cell cells[EVENT_COLUMNS];
    int64_t row; // in the chunk, or -1
    row_place place;
    int32_t characters, bytes; // a point in the row, in both units
} event_cells;

void start_chunk(event_cells *self, const event_table *table, record_chunk *chunk);
kws_status enter_row(event_cells *self, int64_t row, kws_error *error);
// For events in their order.
cell match_of(event_cells *self, int32_t start, int32_t end);
// Sets the match too, as if it were the keyword.
void set_keyword(event_cells *self, int32_t keyword_id);

// These two take events in order, with their EVENT_OVERFLOW set in the cells, and add them to the chunk's output.
// The state is one thread's, and is made on first use.
typedef struct event_lines event_lines;
kws_status write_event_lines(event_lines **state, event_cells *cells, const kws_events *events, kws_error *error);
kws_status park_events(event_cells *from, const kws_events *events, kws_error *error);
void event_lines_free(event_lines *self);

// Takes the output of park_events, in order. The state is made on first use, and released with free().
typedef struct event_columns event_columns;
kws_status add_parked_events(event_columns **state, const event_table *plan, const input_facts *facts, text_span parked,
                             arrow_writer *to, kws_error *error);
