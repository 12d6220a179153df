// Turning a field into its row.
#pragma once

#include "automaton/json.h"

SHARED uint8_t escape_start(field value) {
    return value.kind == FIELD_STRING ? '\\' : '"';
}

// The escape at `at`, in a field that a walk has accepted.
WALK escape escape_at(const marked_text *text, field value, int32_t at) {
    escape quote = {'"', 1, 2};
    return value.kind == FIELD_STRING ? json_escape(text, at) : quote;
}

typedef void (*run_copier)(uint8_t *to, const uint8_t *from, int32_t size);

// Writes the `value.size` bytes of a row. The stretches between escapes go through `copy`.
WALK void unescape(const marked_text *text, field value, uint8_t *to, run_copier copy) {
    int32_t at = value.start, extra = value.end - value.start - value.size;
    if (extra) {
        mark_cursor cursor = marks_from(text, at);
        while (extra) {
            int32_t mark = next_mark(text, &cursor);
            if (mark < at || text->bytes[mark] != escape_start(value))
                continue;
            copy(to, text->bytes + at, mark - at);
            to += mark - at;
            escape found = escape_at(text, value, mark);
            for (int32_t i = 0; i < found.size; i++)
                *to++ = (uint8_t)(found.bytes >> 8 * i);
            at = mark + found.length;
            extra -= found.length - found.size;
        }
    }
    copy(to, text->bytes + at, value.end - at);
}
