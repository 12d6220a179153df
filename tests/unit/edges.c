// Inputs that random ones seldom are: empty, made to flood, or wrong.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "automaton/rows.h"
#include "tests/support/checker.h"

static void solve_and_check(problem *self, const char *name, kws_device device) {
    rng random = random_new(first_seed());
    snprintf(self->name, sizeof self->name, "%s", name);
    problem_solve(self);
    check_problem(self, device, &random);
}

TEST_ON_EACH_DEVICE(nothing_to_find) {
    problem next = {};
    solve_and_check(&next, "no keywords and no rows", device);
    problem_add_row(&next, "abc", 3);
    solve_and_check(&next, "no keywords", device);
    problem_add_keyword(&next, "", 0, 0);
    solve_and_check(&next, "an empty keyword", device);
    problem_add_keyword(&next, "b", 1, 0);
    ((test_row *)next.rows.data)->null = true;
    solve_and_check(&next, "only a null row", device);
    problem_clear_rows(&next);
    solve_and_check(&next, "no rows", device);
    for (int i = 0; i < 1000; i++)
        problem_add_row(&next, "", 0);
    solve_and_check(&next, "only empty rows", device);
    problem_free(&next);
}

TEST_ON_EACH_DEVICE(near_misses) {
    enum {
        SIZE = 100000
    };
    char *text = memset(allocate(SIZE), 'a', SIZE);
    text[4096] = text[70001] = text[SIZE - 1] = 'b';
    problem next = {};
    problem_add_keyword(&next, text + 4096 - 31, 32, 0);
    problem_add_keyword(&next, text + 4096, 32, 0);
    problem_add_keyword(&next, text + 4096 - 150, 300, 0);
    problem_add_row(&next, text, SIZE);
    solve_and_check(&next, "aaa...ab in aaaa...", device);
    problem_free(&next);
    free(text);
}

TEST_ON_EACH_DEVICE(many_equal_keywords) {
    problem next = {};
    for (int i = 0; i < 15000; i++) // more than a histogram in shared memory holds
        problem_add_keyword(&next, "abc", 2 + i % 2, 0);
    problem_add_row(&next, "abcab", 5);
    problem_add_row(&next, "c", 1);
    solve_and_check(&next, "many equal keywords", device);
    problem_free(&next);
}

static void set_offset(const placed *offsets, int32_t bits, int64_t index, int64_t value) {
    int32_t narrow = value;
    transfer(offsets->memory, (char *)offsets->data + index * bits / 8, bits == 32 ? (void *)&narrow : &value,
             bits / 8);
}

// Makes one offset descend or leave the buffer. The rows are ten bytes each.
static void spoil(layout *self, rng *random) {
    const kws_rows *rows = &self->rows;
    int64_t largest = rows->offset_bits == 32 ? INT32_MAX : INT64_MAX;
    int64_t middle = random_between(random, 2, rows->count - 3), row = RANDOM_OF(random, 0, middle, rows->count - 1);
    int64_t value = RANDOM_OF(random, -1, -largest - 1, rows->size + 1, largest, row * 10 - 11);
    if (random_chance(random, 50))
        set_offset(&self->offsets, rows->offset_bits, row, value);
    else if (rows->ends)
        set_offset(&self->ends, rows->offset_bits, row, value);
    else
        set_offset(&self->offsets, rows->offset_bits, row + 1, value);
}

static void check_refusal(const subject *tested, const problem *source, kws_memory memory, rng *random) {
    layout laid = layout_new(source, memory, random);
    spoil(&laid, random);
    results buffers = results_new(source, tested->keyword_count, memory, random);
    for (result_call call = 0; call <= CALL_COUNT; call++) {
        kws_error error = {};
        kws_events events;
        kws_status status = call == CALL_COUNT ? kws_find(tested->scanner, &laid.rows, &events, &error)
                                               : results_call(&buffers, call, tested->scanner, &laid.rows, &error);
        if (status == KWS_OK && memory == KWS_MEMORY_DEVICE && call != CALL_COUNT)
            status = kws_scanner_wait(tested->scanner, &error);
        // An offset far outside the buffer also makes its row too long.
        cr_assert(status == KWS_ERROR_ROWS || status == KWS_ERROR_LIMIT, "%s: %s, memory %d, call %d gave %d: %s",
                  source->name, tested->name, memory, call, status, error.message);
        cr_assert(error.status == status && *error.message);
    }
    results_check_guards(&buffers, source->name);
    results_free(&buffers);
    layout_free(&laid);
}

static void check_bad_offsets(kws_device device, const char *first, const char *second, uint32_t flags) {
    problem next = {};
    problem_add_keyword(&next, first, strlen(first), flags);
    problem_add_keyword(&next, second, strlen(second), flags);
    for (int i = 0; i < 4000; i++)
        problem_add_row(&next, i % 3 ? "abcabcabab" : "----------", 10);
    problem_solve(&next);
    kws_dictionary *dictionary = problem_compile(&next);
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(16); seed++) {
        rng random = random_new(seed);
        snprintf(next.name, sizeof next.name, "seed %" PRIu64, seed);
        kws_scanner_options options = {.device = device, .engine = seed % 4, .offsets = seed / 4 % 2, .threads = 2};
        options.batch_bytes = RANDOM_OF(&random, 0, 16384);
        subject tested = subject_new(dictionary, &options);
        for (int turn = 0; turn < 3; turn++)
            for (kws_memory memory = KWS_MEMORY_HOST; memory <= last_memory(device); memory++)
                check_refusal(&tested, &next, memory, &random);
        check_subject(&tested, &next, &random); // it still works
        subject_free(&tested);
    }
    kws_dictionary_free(dictionary);
    problem_free(&next);
}

TEST_ON_EACH_DEVICE(bad_offsets_are_refused) {
    check_bad_offsets(device, "ab", "abcabcab", 0);
}

TEST_ON_EACH_DEVICE(regex_bad_offsets_are_refused) {
    check_bad_offsets(device, "b.*b", "^[a-]+", KWS_REGEX);
}

static void generate_lines(problem *self, rng *random) {
    problem_clear_rows(self);
    int64_t size = RANDOM_OF(random, 0, 1, 2, 63, 64, 129, 4096, 16385, 70000);
    int64_t spacing = RANDOM_OF(random, 1, 2, 30, 3000, 1000000);
    for (int64_t i = 0; i < size; i++) {
        bool ends = !random_between(random, 0, spacing - 1) || (i % 128 == 0 && spacing == 30);
        APPEND_ITEM(&self->text, char, ends ? '\n' : RANDOM_OF(random, 'a', 'b', '\r', '\0', -118));
    }
    const char *text = self->text.data;
    for (int64_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && text[end] != '\n')
            end++;
        bool crlf = end < size && end > start && text[end - 1] == '\r';
        APPEND_ITEM(&self->rows, test_row, .start = start, .end = end - crlf);
    }
    problem_solve(self);
}

static void check_bounds(const problem *source, const kws_rows *rows) {
    cr_assert_eq(rows->count, ITEM_COUNT(&source->rows, test_row), "%s: %" PRId64 " lines", source->name, rows->count);
    size_t width = rows->offset_bits / 8, size = rows->count * width;
    char *offsets = allocate(size + width), *ends = allocate(size);
    transfer(rows->memory, offsets, rows->offsets, size + (rows->ends || !size ? 0 : width));
    transfer(rows->memory, ends, rows->ends, rows->ends ? size : 0);
    kws_rows copy = {.offsets = offsets, .ends = rows->ends ? ends : nullptr, .offset_bits = rows->offset_bits};
    for (int64_t i = 0; i < rows->count; i++) {
        const test_row *line = (const test_row *)source->rows.data + i;
        if (row_start(&copy, i) != line->start || row_end(&copy, i) != line->end)
            FAIL_TEST("%s: line %" PRId64 " is %" PRId64 " to %" PRId64 ", not %" PRId64 " to %" PRId64, source->name,
                      i, row_start(&copy, i), row_end(&copy, i), line->start, line->end);
    }
    free(offsets);
    free(ends);
}

TEST_ON_EACH_DEVICE(lines_are_split) {
    problem next = {};
    problem_add_keyword(&next, "ab\r", 3, 0);
    problem_add_keyword(&next, "b\n", 2, 0);
    kws_dictionary *dictionary = problem_compile(&next);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = device});
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(60); seed++) {
        rng random = random_new(seed);
        generate_lines(&next, &random);
        for (kws_memory memory = KWS_MEMORY_HOST; memory <= last_memory(device); memory++) {
            snprintf(next.name, sizeof next.name, "seed %" PRIu64 ", memory %d", seed, memory);
            placed text = place(memory, next.text.data, next.text.size, RANDOM_OF(&random, 0, 0, 1, 7, 15));
            kws_rows rows = {};
            MUST(kws_split_lines(tested.scanner, text.data, text.size, memory, &rows, &error));
            check_bounds(&next, &rows);
            check_rows(&tested, &next, &rows, &random);
            unplace(&text);
        }
    }
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&next);
}
