#include "tests/unit/cases.h"

#include <stdio.h>
#include <string.h>

#include "tests/support/checker.h"

problem case_problem(const test_case *source) {
    problem made = {.match = source->match, .offsets = source->offsets};
    snprintf(made.name, sizeof made.name, "%s", source->name);
    for (size_t i = 0; i < source->keyword_count; i++)
        problem_add_keyword(&made, source->keywords[i].bytes, source->keywords[i].size, source->options);
    for (size_t i = 0; i < source->allowed_count; i++)
        problem_allow(&made, source->allowed[i].bytes, source->allowed[i].size, source->options);
    for (size_t i = 0; i < source->row_count; i++)
        problem_add_row(&made, source->rows[i].bytes, source->rows[i].size);
    append(&made.events, source->events, source->event_count * sizeof(test_event));
    return made;
}

TEST_ON_EACH_DEVICE(case_table) {
    rng random = random_new(first_seed());
    int64_t step = divide_up(case_count, rounds(case_count));
    for (int64_t i = 0; i < case_count; i += step) {
        problem next = case_problem(&cases[i]);
        check_problem(&next, device, &random);
        problem_free(&next);
    }
}

// The property tests are only as good as their matcher.
Test(naive, agrees_with_the_case_table) {
    for (const test_case *source = cases; source < cases + case_count; source++) {
        problem next = case_problem(source);
        problem_solve(&next);
        cr_assert_eq(ITEM_COUNT(&next.events, test_event), (int64_t)source->event_count, "%s", source->name);
        for (size_t i = 0; i < source->event_count; i++)
            cr_assert(same_event((test_event *)next.events.data + i, &source->events[i]), "%s", source->name);
        problem_free(&next);
    }
}
