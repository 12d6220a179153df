// Turning a field into its row.
#pragma once

#include "automaton/json.h"

// Writes the `value.size` bytes of the row, for a field that a walk has accepted.
WALK void unescape(const marked_text *text, field value, uint8_t *to) {
    int32_t at = value.start, extra = value.end - value.start - value.size;
    if (extra && value.kind == FIELD_STRING) {
        at--;
        (void)json_string(text, &at, &value, to);
        return;
    }
    mark_cursor cursor = {0, 0};
    if (extra)
        cursor = marks_from(text, at);
    for (; extra; extra--) { // keeps the first quote of each pair
        int32_t quote = next_mark(text, &cursor);
        while (text->bytes[quote] != '"')
            quote = next_mark(text, &cursor);
        (void)next_mark(text, &cursor);
        copy_run(to, text->bytes + at, quote + 1 - at);
        to += quote + 1 - at;
        at = quote + 2;
    }
    copy_run(to, text->bytes + at, value.end - at);
}
