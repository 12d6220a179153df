// Where a row of a chunk lies in its record.
#pragma once

#include "host/pipeline/pipeline.h"

static inline bool has_columns(const input_facts *facts) {
    return facts->format == INPUT_CSV || facts->format == INPUT_JSONL;
}

// Start one as all zeros for each chunk, and move it to rows in ascending order.
typedef struct row_place {
    int64_t record;
    record_span span;
    field_view field; // its text and `key` last until the place moves to another record
    text_span key;
} row_place;

static inline kws_status move_to_row(row_place *self, const record_chunk *chunk, int64_t row, kws_error *error) {
    record_view view;
    self->record = chunk->records->rows_are_records ? row : record_of_row(chunk->records, row, self->record);
    self->span = record_at(chunk->records, self->record);
    TRY(record_open(chunk->records, self->record, &view, error));
    self->field = view.fields[row - self->span.first_row];
    self->key = view.key;
    return KWS_OK;
}

static inline source_cursor cursor_at(const row_place *self, const record_chunk *chunk) {
    return (source_cursor){.text = chunk->text, .source = self->field.source};
}

// Follows the records of ascending rows, and looks one up only when a row has left the last. Start as all zeros.
typedef struct record_finder {
    int64_t record, rows_end;
} record_finder;

// True if `row` is in another record than the row before.
static inline bool find_record(record_finder *self, const record_index *records, int64_t row) {
    if (row < self->rows_end)
        return false;
    if (records->rows_are_records) {
        *self = (record_finder){row, row + 1};
        return true;
    }
    self->record = record_of_row(records, row, self->record);
    bool is_last = self->record + 1 == records->count;
    self->rows_end = is_last ? records->rows.count : record_at(records, self->record + 1).first_row;
    return true;
}
