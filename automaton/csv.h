// The rules of CSV, as one state table.
#pragma once

#include "automaton/fields.h"

typedef enum csv_state {
    CSV_START,  // of a field
    CSV_PLAIN,  // in a field whose quotes are only text
    CSV_QUOTED, // between quotes
    CSV_CLOSED  // after a quote that closes the field, unless another follows
} csv_state;

// A map gives the state after some text for each state before it, in two bits each.
#define CSV_MAP(start, plain, quoted, closed) ((start) | (plain) << 2 | (quoted) << 4 | (closed) << 6)

enum {
    // clang-format off
    //                     from START  PLAIN      QUOTED      CLOSED
    CSV_NOTHING   = CSV_MAP(CSV_START,  CSV_PLAIN, CSV_QUOTED, CSV_CLOSED),
    CSV_TEXT      = CSV_MAP(CSV_PLAIN,  CSV_PLAIN, CSV_QUOTED, CSV_PLAIN),
    CSV_QUOTE     = CSV_MAP(CSV_QUOTED, CSV_PLAIN, CSV_CLOSED, CSV_QUOTED),
    CSV_SEPARATOR = CSV_MAP(CSV_START,  CSV_START, CSV_QUOTED, CSV_START) // a delimiter or a line end
    // clang-format on
};

SHARED uint32_t csv_apply(uint32_t map, uint32_t state) {
    return map >> 2 * state & 3;
}

SHARED uint32_t csv_compose(uint32_t first, uint32_t then) {
    return CSV_MAP(csv_apply(then, first & 3), csv_apply(then, first >> 2 & 3), csv_apply(then, first >> 4 & 3),
                   csv_apply(then, first >> 6));
}

// Also the map of any text that ends in this byte, if the text has no quote.
SHARED uint32_t csv_byte_map(const record_format *format, uint8_t byte) {
    if (byte == format->delimiter || byte == format->newline)
        return CSV_SEPARATOR;
    return byte == '"' && format->quoted ? CSV_QUOTE : CSV_TEXT;
}

SHARED bool csv_is_blank(const uint8_t *bytes, int32_t start, int32_t end) {
    while (start < end && (bytes[start] == ' ' || bytes[start] == '\t' || bytes[start] == '\r' || bytes[start] == '\n'))
        start++;
    return start == end;
}

// Reads a quoted field, with `*mark` at its first quote. Leaves `*mark` at its separator.
WALK record_fault csv_quoted_field(const record_format *format, record_walk *walk, mark_cursor *cursor, int32_t *mark,
                                   field *value) {
    const marked_text *text = &walk->text;
    int32_t start = *mark + 1, close, doubled = 0;
    for (;; doubled++) { // from QUOTED to CLOSED, and back if another quote follows at once
        while ((close = next_mark(text, cursor)) < text->size && text->bytes[close] != '"')
            walk->newlines += text->bytes[close] == format->newline;
        *mark = close;
        if (close == text->size)
            return FAULT_OPEN_QUOTE;
        *mark = next_mark(text, cursor);
        if (*mark == text->size || text->bytes[close + 1] != '"')
            break;
    }
    while (*mark < text->size && text->bytes[*mark] == '"') // PLAIN
        *mark = next_mark(text, cursor);
    field found = {start, close, close - start - doubled, FIELD_QUOTED};
    *value = found;
    return csv_is_blank(text->bytes, close + 1, *mark) ? FAULT_NONE : FAULT_AFTER_QUOTE;
}

// Reads the field at `start`, and leaves `*mark` at its separator.
WALK record_fault csv_field(const record_format *format, record_walk *walk, mark_cursor *cursor, int32_t start,
                            int32_t *mark, field *value) {
    const marked_text *text = &walk->text;
    for (;;) {
        *mark = next_mark(text, cursor);
        if (*mark == text->size || text->bytes[*mark] != '"')
            break;
        if (csv_apply(CSV_QUOTE, *mark == start ? CSV_START : CSV_PLAIN) == CSV_QUOTED)
            return csv_quoted_field(format, walk, cursor, mark, value);
    }
    field found = {start, *mark, *mark - start, FIELD_PLAIN};
    *value = found;
    return FAULT_NONE;
}

WALK record_fault csv_walk(const record_format *format, record_walk *walk, field_taker take, void *context) {
    const marked_text *text = &walk->text;
    mark_cursor cursor = marks_from(text, walk->at);
    record_fault fault = FAULT_NONE;
    int32_t mark = walk->at - 1, column = 0;
    for (bool last = false; !last; column++) {
        field value = {0, 0, 0, FIELD_PLAIN};
        record_fault found = csv_field(format, walk, &cursor, mark + 1, &mark, &value);
        fault = fault ? fault : found;
        last = mark == text->size || text->bytes[mark] == format->newline;
        if (last && !found && value.kind == FIELD_PLAIN) {
            if (column == 0 && csv_is_blank(text->bytes, value.start, value.end))
                fault = FAULT_BLANK;
            while (value.size && text->bytes[value.end - 1] == '\r') // text mode on Windows makes CRLF into CRCRLF
                value.size = --value.end - value.start;
        }
        uint32_t role = format->common_role | (column < format->role_count ? format->roles[column] : 0);
        if (role && !fault)
            take(context, value, role, column);
    }
    walk->newlines += mark < text->size;
    walk->at = mark + (mark < text->size);
    walk->detail = column;
    if (!fault && (column < format->fewest_fields || column > format->most_fields))
        return FAULT_FIELD_COUNT;
    return fault;
}
