// The matcher that the engines are compared with. It shares no code with them, and leaves UTF-8 to utf8proc.
#include <string.h>
#include <utf8proc.h>

#include "tests/support/naive_options.h"

static int compare_ends(const void *left, const void *right) {
    const test_event *a = left, *b = right;
    return a->end != b->end ? a->end - b->end : a->keyword_id - b->keyword_id;
}

// Adds the events that start at one byte of a row. `ids` are the keywords that begin with that byte.
static void match_at(problem *self, const buffer *ids, int64_t row, int32_t start) {
    const test_row *bounds = (const test_row *)self->rows.data + row;
    const uint8_t *text = (const uint8_t *)self->text.data + bounds->start + start;
    int64_t first = ITEM_COUNT(&self->events, test_event);
    for (int64_t i = 0; i < ITEM_COUNT(ids, int32_t); i++) {
        int32_t id = ((const int32_t *)ids->data)[i];
        const test_keyword *keyword = (const test_keyword *)self->keywords.data + id;
        if ((int64_t)keyword->length <= bounds->end - bounds->start - start &&
            !memcmp(text, (const uint8_t *)self->keyword_bytes.data + keyword->at, keyword->length))
            APPEND_ITEM(&self->events, test_event, row, id, start, start + keyword->length);
    }
    int64_t found = ITEM_COUNT(&self->events, test_event) - first;
    if (found > 1)
        qsort((test_event *)self->events.data + first, found, sizeof(test_event), compare_ends);
}

// Turns the offsets of a row's events, which are those from `first` on, into characters.
// A match that starts or ends inside a character is no event.
static void count_characters(problem *self, const test_row *row, int64_t first) {
    int64_t size = row->end - row->start;
    int32_t *before = allocate((size + 1) * sizeof *before);
    memset(before + 1, -1, size * sizeof *before);
    for (int64_t at = 0, characters = 1; at < size; characters++) {
        utf8proc_int32_t code;
        int64_t length = utf8proc_iterate((const uint8_t *)self->text.data + row->start + at, size - at, &code);
        at += MAX(length, 1);
        before[at] = characters;
    }
    test_event *events = self->events.data;
    int64_t kept = first;
    for (int64_t i = first; i < ITEM_COUNT(&self->events, test_event); i++) {
        test_event event = {events[i].row, events[i].keyword_id, before[events[i].start], before[events[i].end]};
        if (event.start >= 0 && event.end >= 0)
            events[kept++] = event;
    }
    self->events.size = kept * sizeof *events;
    free(before);
}

static bool has_options(const problem *self) {
    const test_keyword *keywords = self->keywords.data;
    for (int64_t id = 0; id < ITEM_COUNT(&self->keywords, test_keyword); id++)
        if (keywords[id].options || keywords[id].allowed)
            return true;
    return self->match != KWS_MATCH_ALL;
}

void problem_solve(problem *self) {
    buffer *patterns = has_options(self) ? naive_patterns(self) : nullptr;
    buffer by_first_byte[256] = {};
    const test_keyword *keywords = self->keywords.data;
    for (int32_t id = 0; id < ITEM_COUNT(&self->keywords, test_keyword); id++)
        if (keywords[id].length)
            APPEND_ITEM(&by_first_byte[((const uint8_t *)self->keyword_bytes.data)[keywords[id].at]], int32_t, id);

    self->events.size = self->empty_matches.size = 0;
    for (int64_t number = 0; number < ITEM_COUNT(&self->rows, test_row); number++) {
        const test_row *row = (const test_row *)self->rows.data + number;
        if (row->null || row->skip)
            continue;
        int64_t first = ITEM_COUNT(&self->events, test_event);
        if (patterns)
            naive_solve_row(self, patterns, number);
        for (int64_t at = row->start; !patterns && at < row->end; at++)
            match_at(self, &by_first_byte[((const uint8_t *)self->text.data)[at]], number, at - row->start);
        if (self->offsets == KWS_OFFSETS_CHARS)
            count_characters(self, row, first);
    }
    for (int byte = 0; byte < 256; byte++)
        buffer_free(&by_first_byte[byte]);
    naive_patterns_free(self, patterns);
}
