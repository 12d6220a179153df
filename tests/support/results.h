// The caller's buffers for every kind of result, beside what they must come to hold. They lie in one allocation, with
// guard bytes around each, and each is aligned only as its type demands.
#pragma once

#include "tests/support/memory.h"
#include "tests/support/problem.h"
#include "tests/support/random.h"

// The calls that fill the caller's buffers.
typedef enum result_call {
    CALL_FIND_INTO,
    CALL_FIND_BOUNDED,
    CALL_CONTAINS,
    CALL_COUNT_BY_ROW,
    CALL_COUNT_BY_KEYWORD,
    CALL_COUNT
} result_call;

enum {
    RESULT_COLUMNS = 13
};

typedef struct result_column {
    size_t at;
    int64_t count;
    int64_t defined; // how many elements have a value that is promised
} result_column;

typedef struct results {
    int64_t room, capacity; // chosen at random, with a taste for 0, 1 and exactly enough
    result_column columns[RESULT_COLUMNS];
    uint8_t *expected; // the whole allocation, as it must end up
    placed actual;
} results;

results results_new(const problem *source, int32_t keyword_count, kws_memory memory, rng *random);
void results_free(results *self);

// Puts the buffers back as they were before any call.
void results_erase(results *self);
kws_status results_call(results *self, result_call call, kws_scanner *scanner, const kws_rows *rows, kws_error *error);

// Each fails the test at the first difference, with a message that starts with `label`.
void results_check(const results *self, const char *label);
void results_check_guards(const results *self, const char *label);
