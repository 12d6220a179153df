// The records of one batch, and the rows that they hold.
//
// Indexing finds only what a scan needs. Columns, keys and source positions are worked out for the records that are
// asked about, which are usually few.
#pragma once

#include "automaton/fields.h"
#include "host/read/input.h"

typedef struct record_work record_work;

// All zeros is an empty index. Reuse it, for any input, to reuse its memory. It borrows the batch and the input.
typedef struct record_index {
    kws_rows rows;         // decoded, in the order of the source; a record may have any number, or none
    int64_t count;         // of records, without the bad ones
    int64_t lines;         // in the batch
    int64_t bad_count;     // of malformed records, which have no rows
    bool rows_are_records; // row i is record i, and is the source text itself

    record_work *work;
} record_index;

// Fails only for want of memory.
kws_status records_index(record_index *self, input *source, const input_batch *batch, kws_error *error);
// The same, but it tries to index CSV and JSONL on a GPU, and then leaves `rows` in that GPU's memory.
// An index keeps to one GPU.
kws_status records_index_on_gpu(record_index *self, input *source, const input_batch *batch, int device_index,
                                kws_error *error);
void records_free(record_index *self);

// Text between records, which is blank lines or bad records, is in no span.
record_span record_at(const record_index *self, int64_t record);
// The record that holds a row. The search starts at `from`, which must not be past it.
int64_t record_of_row(const record_index *self, int64_t row, int64_t from);

// Bad records are in order. `why`, if given, gets the cause, with neither the name nor the line.
record_span bad_record_at(const record_index *self, int64_t number, kws_error *why);

typedef struct field_view {
    field source;     // its place in the batch, inside any quotes
    text_span text;   // decoded: the row
    text_span column; // the header's name for it, else its number; a JSON path; empty for lines
} field_view;

typedef struct record_view {
    const field_view *fields; // for the record's rows, from its first_row on
    int64_t count;
    text_span key; // decoded; `bytes` is null if the record has none
} record_view;

// The view lasts until the next call for another record. Asking for the same record again is free.
kws_status record_open(record_index *self, int64_t record, record_view *view, kws_error *error);

// Maps byte offsets in a row to offsets in the batch. Start one as {.text = batch text, .source = the field}.
typedef struct source_cursor {
    const char *text;
    field source;
    int32_t decoded, consumed;
} source_cursor;

// Offsets must not descend. One that falls inside an escape gives the escape's start, or with `is_end` its end.
int64_t source_offset(source_cursor *self, int64_t offset, bool is_end);
