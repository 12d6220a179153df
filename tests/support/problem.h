// Keywords, rows, and the events that a scan of them must give. All zeros is an empty problem.
#pragma once

#include "tests/support/must.h"

typedef struct test_keyword {
    size_t at, length; // in `keyword_bytes`
    uint32_t options;
    bool allowed; // an allowed phrase, which has no id: add these after the keywords
} test_keyword;

typedef struct test_row {
    int64_t start, end; // in `text`
    bool null, skip;
} test_row;

typedef struct test_event {
    int64_t row;
    int32_t keyword_id, start, end;
} test_event;

static inline bool same_event(const test_event *a, const test_event *b) {
    return a->row == b->row && a->keyword_id == b->keyword_id && a->start == b->start && a->end == b->end;
}

typedef struct problem {
    char name[96]; // starts each failure's message, so it should tell how to run this problem again
    kws_match match;
    kws_offsets offsets;
    buffer keyword_bytes, keywords; // test_keyword
    buffer text, rows;              // test_row, ascending; the text may go on before, between and after them
    buffer events;                  // test_event, in order
    buffer empty_matches;           // int64_t: rows that an expression selects with no event
} problem;

void problem_add_keyword(problem *self, const void *bytes, size_t length, uint32_t options);
void problem_allow(problem *self, const void *bytes, size_t length, uint32_t options);
void problem_add_row(problem *self, const void *bytes, size_t size);
// Cuts the text into rows of one size, in place of those it had, and solves the problem.
void problem_cut_rows(problem *self, int64_t row_size);
// Drops the text, the rows and the events.
void problem_clear_rows(problem *self);
void problem_free(problem *self);

kws_dictionary *problem_compile(const problem *self);

// Sets the events by comparing each keyword with each place in each row.
void problem_solve(problem *self);
