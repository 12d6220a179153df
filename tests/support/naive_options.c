#include "tests/support/naive_options.h"

#include <string.h>

#include "tests/support/naive_regex.h"

enum {
    FOLDS = KWS_IGNORE_CASE | KWS_NORMALIZE | KWS_STRIP_ACCENTS | KWS_COLLAPSE_SPACE,
    ANY_PIECE = INT32_MAX
};

static void add_literal(buffer *pattern, buffer *literal, uint32_t options) {
    naive_text text = naive_read(literal->data, (int64_t)literal->size, options);
    append(pattern, text.folded.data, text.folded.size);
    naive_text_free(&text);
    literal->size = 0;
}

static buffer make_pattern(const char *bytes, size_t length, uint32_t options) {
    buffer pattern = {}, literal = {};
    bool wild = options & KWS_WILDCARD;
    for (size_t i = 0; i < length; i++) {
        if (wild && bytes[i] == '?') {
            add_literal(&pattern, &literal, options);
            APPEND_ITEM(&pattern, int32_t, ANY_PIECE);
            continue;
        }
        if (wild && i + 1 < length && (!memcmp(bytes + i, "\\?", 2) || !memcmp(bytes + i, "\\\\", 2)))
            i++;
        append(&literal, bytes + i, 1);
    }
    add_literal(&pattern, &literal, options);
    buffer_free(&literal);
    return pattern;
}

buffer *naive_patterns(const problem *self) {
    const test_keyword *keywords = self->keywords.data;
    buffer *patterns = allocate(ITEM_COUNT(&self->keywords, test_keyword) * sizeof *patterns);
    for (int64_t id = 0; id < ITEM_COUNT(&self->keywords, test_keyword); id++)
        if (keywords[id].options & KWS_REGEX)
            APPEND_ITEM(
                &patterns[id], syntax_tree *,
                naive_regex_new(keywords[id].length ? (const char *)self->keyword_bytes.data + keywords[id].at : "",
                                keywords[id].length, keywords[id].options));
        else if (keywords[id].length)
            patterns[id] = make_pattern((const char *)self->keyword_bytes.data + keywords[id].at, keywords[id].length,
                                        keywords[id].options);
    return patterns;
}

void naive_patterns_free(const problem *self, buffer *patterns) {
    for (int64_t id = 0; patterns && id < ITEM_COUNT(&self->keywords, test_keyword); id++) {
        if (((const test_keyword *)self->keywords.data)[id].options & KWS_REGEX)
            naive_regex_free(*(syntax_tree **)patterns[id].data);
        buffer_free(&patterns[id]);
    }
    free(patterns);
}

// The last of the pieces from `first` on that spell a pattern, or -1.
static int64_t spell(const naive_text *row, int64_t first, const buffer *pattern) {
    const naive_piece *pieces = row->pieces.data;
    const int32_t *wanted = pattern->data, *end = wanted + ITEM_COUNT(pattern, int32_t);
    for (int64_t i = first; i < ITEM_COUNT(&row->pieces, naive_piece); i++) {
        int64_t from = i ? pieces[i - 1].fold_end : 0, count = *wanted == ANY_PIECE ? 1 : pieces[i].fold_end - from;
        if (*wanted != ANY_PIECE &&
            (count > end - wanted || memcmp(wanted, (const int32_t *)row->folded.data + from, count * 4) != 0))
            return -1;
        if ((wanted += count) == end)
            return i;
    }
    return -1;
}

static void find_pieces(const naive_text *row, const buffer *pattern, uint32_t options, int32_t id, buffer *found) {
    const naive_piece *pieces = row->pieces.data;
    const int64_t *offsets = row->offsets.data;
    for (int64_t first = 0; first < ITEM_COUNT(&row->pieces, naive_piece); first++) {
        int64_t last = spell(row, first, pattern);
        if (last >= 0 && naive_is_bounded(row, pieces[first].first, pieces[last].last, options))
            APPEND_ITEM(found, test_event, 0, id, offsets[pieces[first].first], offsets[pieces[last].last]);
    }
}

static void find_bytes(const char *row, size_t size, const char *keyword, size_t length, int32_t id, buffer *found) {
    for (size_t at = 0; at + length <= size; at++)
        if (!memcmp(row + at, keyword, length))
            APPEND_ITEM(found, test_event, 0, id, at, at + length);
}

static int by_start_end_id(const void *left, const void *right) {
    const test_event *a = left, *b = right;
    if (a->start != b->start)
        return a->start - b->start;
    return a->end != b->end ? a->end - b->end : a->keyword_id - b->keyword_id;
}

static bool is_allowed(const test_event *event, const buffer *allowed) {
    const test_event *spans = allowed->data;
    for (int64_t i = 0; i < ITEM_COUNT(allowed, test_event); i++)
        if (spans[i].start <= event->start && event->end <= spans[i].end)
            return true;
    return false;
}

// Takes the row's events in order, and keeps those that the kind of match does.
static void select_event(problem *self, test_event event) {
    test_event *last = self->events.size ? (test_event *)((char *)self->events.data + self->events.size) - 1 : nullptr;
    if (self->match == KWS_MATCH_ALL || !last || last->row != event.row || event.start >= last->end)
        append(&self->events, &event, sizeof event);
    else if (event.start == last->start &&
             (self->match == KWS_MATCH_LEFTMOST_LONGEST ? event.end > last->end : event.keyword_id < last->keyword_id))
        *last = event;
}

void naive_solve_row(problem *self, const buffer *patterns, int64_t row) {
    const test_row *bounds = (const test_row *)self->rows.data + row;
    int64_t size = bounds->end - bounds->start;
    const char *text = size ? (const char *)self->text.data + bounds->start : "";
    naive_text views[FOLDS + 1] = {};
    buffer found = {}, allowed = {};
    for (int32_t id = 0; id < ITEM_COUNT(&self->keywords, test_keyword); id++) {
        const test_keyword *keyword = (const test_keyword *)self->keywords.data + id;
        buffer *list = keyword->allowed ? &allowed : &found;
        naive_text *view = &views[keyword->options & FOLDS];
        if (!patterns[id].size)
            continue;
        if (!keyword->options && self->offsets == KWS_OFFSETS_BYTES) {
            find_bytes(text, size, (const char *)self->keyword_bytes.data + keyword->at, keyword->length, id, list);
            continue;
        }
        if (!view->offsets.size)
            *view = naive_read(text, size, keyword->options & FOLDS);
        if (!(keyword->options & KWS_REGEX))
            find_pieces(view, &patterns[id], keyword->options, id, list);
        else if (naive_regex_find(*(syntax_tree **)patterns[id].data, view, keyword->options, id, list) &&
                 !keyword->allowed)
            APPEND_ITEM(&self->empty_matches, int64_t, row);
    }
    test_event *events = found.data;
    if (found.size)
        qsort(events, ITEM_COUNT(&found, test_event), sizeof *events, by_start_end_id);
    for (int64_t i = 0; i < ITEM_COUNT(&found, test_event); i++) {
        events[i].row = row;
        if (!is_allowed(&events[i], &allowed))
            select_event(self, events[i]);
    }
    for (size_t i = 0; i < COUNT_OF(views); i++)
        naive_text_free(&views[i]);
    buffer_free(&found);
    buffer_free(&allowed);
}
