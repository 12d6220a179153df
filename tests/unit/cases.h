// The table of cases, which the build makes from tests/cases.jsonl.
#pragma once

#include "tests/support/problem.h"

typedef struct case_text {
    const char *bytes;
    size_t size;
} case_text;

typedef struct test_case {
    const char *name;
    uint32_t options;
    kws_match match;
    kws_offsets offsets;
    const case_text *keywords;
    size_t keyword_count;
    const case_text *allowed;
    size_t allowed_count;
    const case_text *rows;
    size_t row_count;
    const test_event *events;
    size_t event_count;
} test_case;

extern const test_case cases[];
extern const int64_t case_count;

problem case_problem(const test_case *source);
