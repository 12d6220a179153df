// Running one expression's DFA over a row. Positions count from the row's start.
#pragma once

#include "automaton/boundary.h"
#include "automaton/regex/tables.h"

// An expression and a row.
typedef struct regex_view {
    const expression *own;
    const uint32_t *words, *cells;
    const unicode_tables *unicode;
    const uint8_t *text;
    int32_t length;
    uint32_t boundary;
} regex_view;

// The start of a character, or the row's end.
typedef struct regex_cursor {
    int32_t at, size;
    uint32_t symbol, column;
} regex_cursor;

SHARED regex_view view_row(const regex_tables *tables, uint32_t id, const uint8_t *text, int64_t length) {
    const expression *own = tables->expressions + id;
    regex_view view = {own,          tables->words, tables->words + own->cells, tables->unicode, text, (int32_t)length,
                       own->boundary};
    return view;
}

SHARED bool is_word_kind(uint32_t kind) {
    return LETTER_KINDS >> kind & 1;
}

// The symbol of a character beyond ASCII, and above it the character's size.
SHARED_RARE uint32_t read_wide(const expression *own, const uint32_t *words, const unicode_tables *unicode,
                               const uint8_t *at, const uint8_t *end) {
    uint32_t code, size = utf8_decode(at, end, &code), kind = char_lookup(unicode, code)->kind, interval = 0;
    const uint32_t *firsts = words + own->intervals;
    for (uint32_t left = own->interval_count; left > 1; left -= left / 2)
        interval += firsts[interval + left / 2] <= code ? left / 2 : 0;
    return firsts[own->interval_count + interval * CHAR_KINDS + kind] | (is_word_kind(kind) ? SYMBOL_WORD : 0) |
           size << 16;
}

// Reads the character at the cursor, but leaves its column.
SHARED void read_symbol(const regex_view *view, regex_cursor *cursor) {
    cursor->symbol = BARRIER;
    cursor->size = 1;
    if (cursor->at >= view->length)
        return;
    const uint8_t *at = view->text + cursor->at;
    if (*at < 0x80) {
        cursor->symbol = view->own->symbols[*at];
        return;
    }
    uint32_t packed = read_wide(view->own, view->words, view->unicode, at, view->text + view->length);
    cursor->symbol = packed & UINT16_MAX;
    cursor->size = (int32_t)(packed >> 16);
}

SHARED uint32_t symbol_class(uint32_t symbol) {
    return symbol & (SYMBOL_INNER - 1);
}

// Where the character that holds a byte of the row starts.
SHARED int32_t char_start(const regex_view *view, int32_t at) {
    if (!utf8_is_continuation(view->text[at]))
        return at;
    return (int32_t)(utf8_character_start(view->text, view->text + at, view->text + view->length) - view->text);
}

SHARED regex_cursor char_before(const regex_view *view, int32_t at) {
    regex_cursor before = {char_start(view, at - 1), 0, 0, 0};
    read_symbol(view, &before);
    return before;
}

// Reads the character at the cursor. `look` is what is known from before it.
SHARED void settle_cursor(const regex_view *view, regex_cursor *cursor, uint32_t look) {
    read_symbol(view, cursor);
    look |= (cursor->at >= view->length ? LOOK_ROW_END : 0) | (cursor->symbol & SYMBOL_WORD ? LOOK_WORD_AFTER : 0);
    cursor->column = view->own->look_columns[look] + symbol_class(cursor->symbol);
}

SHARED uint32_t look_behind(uint32_t symbol) {
    return symbol & SYMBOL_WORD ? LOOK_WORD_BEFORE : 0;
}

SHARED regex_cursor cursor_on(const regex_view *view, int32_t at) {
    regex_cursor cursor = {at, 0, 0, 0};
    settle_cursor(view, &cursor, at ? look_behind(char_before(view, at).symbol) : (uint32_t)LOOK_ROW_START);
    return cursor;
}

SHARED void step_cursor(const regex_view *view, regex_cursor *cursor) {
    cursor->at += cursor->size;
    settle_cursor(view, cursor, look_behind(cursor->symbol));
}

// Whether a match with the row's boundary can start at `at`, or else end there.
SHARED_RARE bool judge_edge(row_view row, const uint8_t *at, bool starts) {
    if (row.options & KWS_BOUNDARY_ROW)
        return at == (starts ? row.begin : row.end);
    if (row.options & KWS_BOUNDARY_DOMAIN)
        return starts ? starts_domain(&row, at) : ends_domain(&row, at);
    return starts ? starts_word(&row, at) : (row.options & KWS_BOUNDARY_WORD_START) || ends_word(&row, at);
}

SHARED bool is_edge(const regex_view *view, int32_t at, bool starts) {
    row_view row = {view->unicode, view->text, view->text + view->length, view->boundary};
    return !view->boundary || judge_edge(row, view->text + at, starts);
}

// The state after the first character of a match that starts at the cursor.
SHARED uint32_t first_step(const regex_view *view, const regex_cursor *cursor) {
    uint32_t state = view->cells[view->own->columns + cursor->column] >> 1;
    return state != DEAD_STATE && is_edge(view, cursor->at, true) ? state : (uint32_t)DEAD_STATE;
}

// Walks on until the cursor reaches `stop`, and gives the state there. `*end` gets where the last match on the way
// ends. With `any`, the first will do.
SHARED uint32_t walk_states(const regex_view *view, regex_cursor *cursor, uint32_t state, int32_t stop, bool any,
                            int32_t *end) {
    while (cursor->at < stop) {
        uint32_t cell = view->cells[state + cursor->column];
        state = cell >> 1;
        if ((cell & CELL_ACCEPTS) && is_edge(view, cursor->at, false)) {
            *end = cursor->at;
            state = any ? (uint32_t)DEAD_STATE : state;
        }
        if (state == DEAD_STATE)
            break;
        step_cursor(view, cursor);
    }
    return state;
}

// The first position at which a match that holds the character at `at` may start. It stops at `floor`, or within a
// character of it, and after `reach` characters.
SHARED int32_t earliest_start(const regex_view *view, int32_t at, int32_t floor, uint32_t reach) {
    for (; at > floor && reach; reach--) {
        regex_cursor before = char_before(view, at);
        if (symbol_class(before.symbol) == BARRIER)
            break;
        at = before.at;
    }
    return at;
}

typedef enum search_result {
    SEARCH_DONE,
    SEARCH_FOUND,
    SEARCH_TOO_LONG // the budget is spent: trying start after start can take quadratic time
} search_result;

// Tries each start from `at` to `last`, which is in the row.
typedef struct regex_search {
    int32_t at, last;
    int32_t budget; // in steps
    bool any;       // the shortest match will do
    int32_t start;  // of the match that was found, which ends at `at`
} regex_search;

SHARED bool starts_nothing(const regex_view *view, uint8_t byte) {
    return byte < 0x80 && (view->own->symbols[byte] & SYMBOL_INNER);
}

// A start that is in the same state as an earlier one that failed will fail too, as all of a run do for \w+@.
// Gives the first start from the cursor on that is not, if the failed one is in `state` there.
SHARED int32_t pass_failures(const regex_view *view, regex_cursor cursor, uint32_t state, int32_t stop) {
    while (cursor.at < stop && state != DEAD_STATE && view->cells[state + cursor.column] >> 1 == state &&
           view->cells[view->own->columns + cursor.column] >> 1 == state)
        step_cursor(view, &cursor);
    return cursor.at;
}

SHARED search_result search_next(const regex_view *view, regex_search *search) {
    for (;;) {
        int32_t from = search->at;
        while (search->at <= search->last && starts_nothing(view, view->text[search->at]))
            search->at++;
        search->budget -= search->at - from + 1;
        if (search->at > search->last)
            return SEARCH_DONE;
        if (search->budget < 0)
            return SEARCH_TOO_LONG;
        regex_cursor cursor = cursor_on(view, search->at);
        uint32_t state = first_step(view, &cursor);
        step_cursor(view, &cursor);
        regex_cursor ahead = cursor;
        int32_t end = 0, stop = cursor.at + MIN(search->budget, view->length + 1 - cursor.at);
        if (walk_states(view, &ahead, state, stop, search->any, &end) != DEAD_STATE)
            return SEARCH_TOO_LONG;
        search->budget -= ahead.at - cursor.at;
        search->start = search->at;
        search->at = end ? end : pass_failures(view, cursor, state, ahead.at);
        if (end)
            return SEARCH_FOUND;
    }
}

// Where a search for a candidate at `at` must begin when nothing is known about the matches before it: at a place that
// no match spans. Gives `floor` or less if there is none after that.
SHARED int32_t independent_start(const regex_view *view, int32_t at, int32_t floor, int32_t budget) {
    int32_t start = earliest_start(view, at, floor, view->own->lead);
    regex_search before = {earliest_start(view, start, floor, view->own->longest - 1), start - 1, budget, true, 0};
    if (before.at > floor && search_next(view, &before) == SEARCH_DONE)
        return start;
    return earliest_start(view, start, floor, UINT32_MAX);
}

// Whether a keyword matches the empty string somewhere in a row.
SHARED bool row_matches_empty(const regex_tables *tables, const uint8_t *text, int64_t length) {
    const uint32_t inner_looks = 0x1111; // those at neither edge
    regex_view view = view_row(tables, 0, text, length);
    for (uint32_t kind = 0; kind < BOUNDARY_KINDS; kind++) {
        uint32_t looks = tables->empty_looks[kind];
        view.boundary = boundary_option(kind);
        bool at_edges = !(looks & inner_looks) || view.boundary == KWS_BOUNDARY_ROW;
        for (regex_cursor cursor = {0, 0, 0, 0}; looks && cursor.at <= view.length;) {
            uint32_t look = cursor.at ? look_behind(char_before(&view, cursor.at).symbol) : (uint32_t)LOOK_ROW_START;
            read_symbol(&view, &cursor);
            look |= (cursor.at == view.length ? LOOK_ROW_END : 0) | (cursor.symbol & SYMBOL_WORD ? LOOK_WORD_AFTER : 0);
            if ((looks >> look & 1) && is_edge(&view, cursor.at, true) && is_edge(&view, cursor.at, false))
                return true;
            cursor.at = at_edges && cursor.at < view.length ? view.length : cursor.at + cursor.size;
        }
    }
    return false;
}
