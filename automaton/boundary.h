// The boundaries of a match. They are judged on the row's own characters, never on folded ones.
#pragma once

#include "automaton/fold.h"

SHARED bool is_word(const row_view *row, uint32_t code) {
    return code < 0x80 ? is_ascii_word(code) : char_is(row->unicode, code, CHAR_WORD);
}

SHARED bool starts_word(const row_view *row, const uint8_t *start) {
    const uint8_t *outside = start;
    return !is_word(row, previous_char(row, &outside)) || !is_word(row, next_char(row, &start));
}

SHARED bool ends_word(const row_view *row, const uint8_t *end) {
    const uint8_t *outside = end;
    uint32_t after = next_char(row, &outside);
    if (after >= 0x80 && char_is(row->unicode, after, CHAR_MARK))
        return false;
    return !is_word(row, after) || !is_word(row, previous_char(row, &end));
}

// Whether these two digits, after a '%', stand for one of the separators " ./=@".
SHARED bool escapes_separator(uint32_t high, uint32_t low) {
    uint32_t letter = low | 0x20;
    return ((high == '2' || high == '4') && low == '0') || (high == '2' && (letter == 'e' || letter == 'f')) ||
           (high == '3' && letter == 'd');
}

SHARED bool starts_domain(const row_view *row, const uint8_t *start) {
    uint32_t before = previous_char(row, &start);
    if (!is_word(row, before))
        return before != '-';
    return escapes_separator(previous_char(row, &start), before) && previous_char(row, &start) == '%';
}

SHARED bool ends_domain(const row_view *row, const uint8_t *end) {
    uint32_t after = next_char(row, &end);
    if (after == '.')
        after = next_char(row, &end);
    return !is_ascii_word(after) && after != '-';
}

SHARED bool fills_row(const row_view *row, const uint8_t *start, const uint8_t *end) {
    previous_char(row, &start);
    next_char(row, &end);
    return !start && !end;
}

SHARED_RARE bool judge_boundary(row_view row, const uint8_t *start, const uint8_t *end) {
    if (row.options & KWS_BOUNDARY_ROW)
        return fills_row(&row, start, end);
    if (row.options & KWS_BOUNDARY_DOMAIN)
        return starts_domain(&row, start) && ends_domain(&row, end);
    return starts_word(&row, start) && ((row.options & KWS_BOUNDARY_WORD_START) || ends_word(&row, end));
}

// Whether a match has the boundary that the row's options ask for.
SHARED bool is_bounded(const row_view *row, const uint8_t *start, const uint8_t *end) {
    if (!(row->options & BOUNDARY_OPTIONS))
        return true;
    uint32_t before = start > row->begin ? start[-1] : NO_CHAR, after = end < row->end ? *end : NO_CHAR;
    if ((row->options & KWS_BOUNDARY_WORD) && (before | *start | end[-1] | after) < 0x80)
        return !(is_ascii_word(before) && is_ascii_word(*start)) && !(is_ascii_word(end[-1]) && is_ascii_word(after));
    return judge_boundary(*row, start, end);
}
