#include "tests/support/results.h"

#include <inttypes.h>
#include <string.h>

enum {
    UNTOUCHED = 0xa5,
    GUARD_BYTES = 128,
    MOST_SLOTS = 1 << 18
};

enum {
    TOTAL,
    EVENT_ROW,
    EVENT_KEYWORD,
    EVENT_START,
    EVENT_END,
    SLOT_COUNT,
    SLOT_CODE,
    SLOT_KEYWORD,
    SLOT_START,
    SLOT_END,
    BITS,
    ROW_COUNTS,
    KEYWORD_COUNTS
};

static const struct {
    const char *name;
    size_t width;
} kinds[RESULT_COLUMNS] = {
    [TOTAL] = {"kws_find_into: total", 8},
    [EVENT_ROW] = {"kws_find_into: row", 8},
    [EVENT_KEYWORD] = {"kws_find_into: keyword_id", 4},
    [EVENT_START] = {"kws_find_into: start", 4},
    [EVENT_END] = {"kws_find_into: end", 4},
    [SLOT_COUNT] = {"kws_find_bounded: count", 8},
    [SLOT_CODE] = {"kws_find_bounded: code", 1},
    [SLOT_KEYWORD] = {"kws_find_bounded: keyword_id", 4},
    [SLOT_START] = {"kws_find_bounded: start", 4},
    [SLOT_END] = {"kws_find_bounded: end", 4},
    [BITS] = {"kws_contains: bits", 1},
    [ROW_COUNTS] = {"kws_count_by_row: counts", 8},
    [KEYWORD_COUNTS] = {"kws_count_by_keyword: counts", 8},
};

static void *expected(const results *self, int column) {
    return self->expected + self->columns[column].at;
}

static void *actual(const results *self, int column) {
    return (uint8_t *)self->actual.data + self->columns[column].at;
}

static int64_t choose_capacity(const problem *source, rng *random) {
    const test_event *events = source->events.data;
    int64_t fullest = 0, run = 0;
    for (int64_t i = 0; i < ITEM_COUNT(&source->events, test_event); i++) {
        run = i && events[i].row == events[i - 1].row ? run + 1 : 1;
        fullest = MAX(fullest, run);
    }
    int64_t capacity = RANDOM_OF(random, 0, 1, 2, 4, 40, fullest, fullest, MAX(fullest - 1, 0));
    return MIN(capacity, MAX(MOST_SLOTS / (ITEM_COUNT(&source->rows, test_row) + 1), 1));
}

// Gives the size of the allocation.
static size_t lay_out(results *self, int64_t rows, int64_t events, int32_t keywords, rng *random) {
    size_t size = 0;
    for (int i = 0; i < RESULT_COLUMNS; i++) {
        bool of_events = i >= EVENT_ROW && i <= EVENT_END;
        int64_t count = i == TOTAL                           ? 1
                        : of_events                          ? self->room
                        : i >= SLOT_KEYWORD && i <= SLOT_END ? rows * self->capacity
                        : i == BITS                          ? divide_up(rows, 8)
                        : i == KEYWORD_COUNTS                ? keywords
                                                             : rows;
        size_t at = round_up(size + GUARD_BYTES, 16) + RANDOM_OF(random, 0, 0, 1, 2, 3) * kinds[i].width;
        self->columns[i] = (result_column){at, count, of_events ? MIN(count, events) : count};
        size = at + count * kinds[i].width;
    }
    return round_up(size + GUARD_BYTES, 16);
}

static void expect_match(results *self, int first_column, int64_t index, const test_event *event) {
    ((int32_t *)expected(self, first_column))[index] = event->keyword_id;
    ((int32_t *)expected(self, first_column + 1))[index] = event->start;
    ((int32_t *)expected(self, first_column + 2))[index] = event->end;
}

static void expect(results *self, const problem *source) {
    for (int i = BITS; i <= KEYWORD_COUNTS; i++)
        memset(expected(self, i), 0, self->columns[i].count * kinds[i].width);
    int64_t *row_counts = expected(self, ROW_COUNTS), total = ITEM_COUNT(&source->events, test_event);
    *(int64_t *)expected(self, TOTAL) = total;
    for (int64_t i = 0; i < total; i++) {
        const test_event *event = (const test_event *)source->events.data + i;
        if (i < self->room) {
            ((int64_t *)expected(self, EVENT_ROW))[i] = event->row;
            expect_match(self, EVENT_KEYWORD, i, event);
        }
        int64_t slot = row_counts[event->row]++;
        if (slot < self->capacity)
            expect_match(self, SLOT_KEYWORD, event->row * self->capacity + slot, event);
        ((uint8_t *)expected(self, BITS))[event->row / 8] |= 1 << event->row % 8;
        ((int64_t *)expected(self, KEYWORD_COUNTS))[event->keyword_id]++;
    }
    for (int64_t i = 0; i < ITEM_COUNT(&source->empty_matches, int64_t); i++) {
        int64_t row = ((const int64_t *)source->empty_matches.data)[i];
        ((uint8_t *)expected(self, BITS))[row / 8] |= 1 << row % 8;
    }
    for (int64_t i = 0; i < ITEM_COUNT(&source->rows, test_row); i++) {
        const test_row *row = (const test_row *)source->rows.data + i;
        ((int64_t *)expected(self, SLOT_COUNT))[i] = row_counts[i];
        ((uint8_t *)expected(self, SLOT_CODE))[i] = row->null || row->skip           ? KWS_ROW_SKIPPED
                                                    : row_counts[i] > self->capacity ? KWS_ROW_OVERFLOW
                                                                                     : KWS_ROW_OK;
    }
}

results results_new(const problem *source, int32_t keyword_count, kws_memory memory, rng *random) {
    int64_t events = ITEM_COUNT(&source->events, test_event);
    results self = {.room = RANDOM_OF(random, 0, 1, events / 2, MAX(events - 1, 0), events, events, events + 9)};
    self.capacity = choose_capacity(source, random);
    size_t size = lay_out(&self, ITEM_COUNT(&source->rows, test_row), events, keyword_count, random);
    self.expected = memset(allocate(size), UNTOUCHED, size);
    self.actual = place(memory, self.expected, size, 0);
    expect(&self, source);
    return self;
}

void results_free(results *self) {
    free(self->expected);
    unplace(&self->actual);
}

void results_erase(results *self) {
    uint8_t *blank = memset(allocate(self->actual.size), UNTOUCHED, self->actual.size);
    transfer(self->actual.memory, self->actual.data, blank, self->actual.size);
    free(blank);
}

kws_status results_call(results *self, result_call call, kws_scanner *scanner, const kws_rows *rows, kws_error *error) {
    kws_events room = {self->room, actual(self, EVENT_ROW), actual(self, EVENT_KEYWORD), actual(self, EVENT_START),
                       actual(self, EVENT_END)};
    kws_bounded bounded = {self->capacity,         actual(self, SLOT_KEYWORD), actual(self, SLOT_START),
                           actual(self, SLOT_END), actual(self, SLOT_COUNT),   actual(self, SLOT_CODE)};
    switch (call) {
    case CALL_FIND_INTO:
        return kws_find_into(scanner, rows, &room, actual(self, TOTAL), error);
    case CALL_FIND_BOUNDED:
        return kws_find_bounded(scanner, rows, &bounded, error);
    case CALL_CONTAINS:
        return kws_contains(scanner, rows, nullptr, actual(self, BITS), error);
    case CALL_COUNT_BY_ROW:
        return kws_count_by_row(scanner, rows, actual(self, ROW_COUNTS), error);
    default:
        return kws_count_by_keyword(scanner, rows, actual(self, KEYWORD_COUNTS), error);
    }
}

static int64_t element(const void *values, size_t width, int64_t index) {
    return width == 8   ? ((const int64_t *)values)[index]
           : width == 4 ? ((const int32_t *)values)[index]
                        : ((const uint8_t *)values)[index];
}

static void check_column(const results *self, const uint8_t *found, int column, const char *label) {
    const result_column *shape = &self->columns[column];
    size_t width = kinds[column].width;
    if (!memcmp(found + shape->at, expected(self, column), shape->defined * width))
        return;
    int64_t i = 0;
    while (element(found + shape->at, width, i) == element(expected(self, column), width, i))
        i++;
    FAIL_TEST("%s: %s[%" PRId64 "] of %" PRId64 " is %" PRId64 ", not %" PRId64 " (room %" PRId64 ", capacity %" PRId64
              "; unwritten bytes are %#x)",
              label, kinds[column].name, i, shape->count, element(found + shape->at, width, i),
              element(expected(self, column), width, i), self->room, self->capacity, UNTOUCHED);
}

static void check(const results *self, bool values, const char *label) {
    uint8_t *found = allocate(self->actual.size);
    transfer(self->actual.memory, found, self->actual.data, self->actual.size);
    for (int column = 0; column < RESULT_COLUMNS; column++) {
        if (values)
            check_column(self, found, column, label);
        size_t start = self->columns[column].at, end = start + self->columns[column].count * kinds[column].width;
        for (size_t i = 0; i < GUARD_BYTES; i++)
            if (found[end + i] != UNTOUCHED || found[start - 1 - i] != UNTOUCHED)
                FAIL_TEST("%s: a byte was written beside %s", label, kinds[column].name);
    }
    free(found);
}

void results_check(const results *self, const char *label) {
    check(self, true, label);
}

void results_check_guards(const results *self, const char *label) {
    check(self, false, label);
}
