// Which records of a chunk grep selects.
#pragma once

#include "host/rule_judge.h"
#include "tools/cli/place.h"

// All zeros is an empty selection. Reuse it to reuse its memory.
typedef struct selection {
    buffer words; // a bit for each record, in uint64_t
    int64_t records;
    buffer row_bits;
    buffer text, offsets; // for selected_rows
    rule_judge judge;
} selection;

// Selects the records that satisfy `rule` or, if it is null, that hold a match; with `invert`, the others.
kws_status select_records(selection *self, const record_chunk *chunk, const kws_rule *rule, bool invert,
                          kws_error *error);
int64_t selected_count(const selection *self);
void keep_first_selected(selection *self, int64_t count);
// The first record from `from` on that is selected, or that is not; or else the number of records.
int64_t next_record(const selection *self, int64_t from, bool selected);
// The chunk's rows, for a second scan. If few records are selected, it is a copy in which the others' rows are empty.
kws_status selected_rows(selection *self, const record_index *records, kws_rows *rows, kws_error *error);
void selection_free(selection *self);

static inline bool is_selected(const selection *self, int64_t record) {
    return ((const uint64_t *)self->words.data)[record / 64] >> record % 64 & 1;
}
