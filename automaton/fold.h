// Folding. A row is cut into pieces, such as a letter with its marks or a run of white space, and each is folded
// alone. A match is a run of whole pieces, so its offsets are the row's own.
#pragma once

#include "automaton/options.h"
#include "automaton/text.h"
#include "automaton/unicode.h"

#define NO_CHAR 0U // what lies beyond a row's edge: NUL is neither a word, a mark nor a space

enum {
    LONGEST_PIECE = 32 // in folded characters; marks piled higher than this don't count
};

// A row, as a keyword with these options sees it.
typedef struct row_view {
    const unicode_tables *unicode;
    const uint8_t *begin, *end;
    uint32_t options;
} row_view;

typedef struct piece {
    const uint8_t *start, *end;
    const uint8_t *next; // where the next piece starts, past any invisible characters, or the row's end
} piece;

SHARED bool is_hidden(const row_view *row, uint32_t code) {
    return code >= 0x80 && (row->options & KWS_NORMALIZE) && char_is(row->unicode, code, CHAR_INVISIBLE);
}

// Moves `*at` back to the visible character before it, and gives that. At the row's edge, `*at` becomes null.
SHARED uint32_t previous_char(const row_view *row, const uint8_t **at) {
    while (*at && *at > row->begin) {
        uint32_t code = *--*at;
        if (code < 0x80)
            return code;
        *at = utf8_character_start(row->begin, *at, row->end);
        utf8_decode(*at, row->end, &code);
        if (!is_hidden(row, code))
            return code;
    }
    *at = nullptr;
    return NO_CHAR;
}

// Gives the first visible character from `*at` on, and moves past it. At the row's edge, `*at` becomes null.
SHARED uint32_t next_char(const row_view *row, const uint8_t **at) {
    while (*at && *at < row->end) {
        uint32_t code;
        *at += utf8_decode(*at, row->end, &code);
        if (!is_hidden(row, code))
            return code;
    }
    *at = nullptr;
    return NO_CHAR;
}

SHARED uint32_t decomposition(const row_view *row, const char_info *info) {
    return row->options & KWS_NORMALIZE ? info->normalized : info->canonical;
}

// A quick test that is false for most characters, which start a piece whatever is before them.
SHARED bool may_join(const row_view *row, uint32_t code) {
    uint32_t flags =
        (row->options & KWS_COLLAPSE_SPACE ? CHAR_SPACE : 0) | (row->options & DECOMPOSING_OPTIONS ? CHAR_MAY_JOIN : 0);
    return flags && char_is(row->unicode, code, flags);
}

// Whether a visible character that may join is in the same piece as the one before it.
SHARED bool joins(const row_view *row, uint32_t before, uint32_t code) {
    const char_info *left = char_lookup(row->unicode, before), *right = char_lookup(row->unicode, code);
    if ((left->flags | right->flags) & CHAR_SPACE)
        return left->flags & right->flags & CHAR_SPACE;
    uint32_t sequence = decomposition(row, left);
    uint32_t last = sequence_at(row->unicode, sequence, before, sequence_length(sequence) - 1);
    uint32_t first = sequence_at(row->unicode, decomposition(row, right), code, 0);
    return (right->flags & CHAR_MARK) || char_is(row->unicode, first, CHAR_MARK) ||
           (is_jamo_lead(last) && is_jamo_vowel(first)) || (is_jamo_vowel(last) && is_jamo_tail(first));
}

SHARED bool starts_char(const row_view *row, const uint8_t *at) {
    return at == row->end || utf8_character_start(row->begin, at, row->end) == at;
}

// For any byte of the row.
SHARED bool starts_piece(const row_view *row, const uint8_t *at) {
    if (*at < 0x80 && (*at > ' ' || !(row->options & KWS_COLLAPSE_SPACE)))
        return true;
    if (at > row->begin && (at[-1] | *at) < 0x80)
        return !is_ascii_space(at[-1]) || !is_ascii_space(*at);
    uint32_t code;
    utf8_decode(at, row->end, &code);
    if (!starts_char(row, at) || is_hidden(row, code))
        return false;
    if (!may_join(row, code))
        return true;
    uint32_t before = previous_char(row, &at);
    return !at || !joins(row, before, code);
}

// Padding makes long runs of spaces, and one thread has to cross each.
SHARED bool starts_eight_spaces(const row_view *row, const uint8_t *at) {
    return text_word(row->begin, row->end - row->begin, at - row->begin) == 0x2020202020202020;
}

// The piece that starts at `start`.
SHARED piece piece_at(const row_view *row, const uint8_t *start) {
    uint32_t before, code;
    const uint8_t *at = start + utf8_decode(start, row->end, &before), *end = at;
    while ((row->options & KWS_COLLAPSE_SPACE) && is_ascii_space(before) && at < row->end && is_ascii_space(*at))
        end = at += starts_eight_spaces(row, at) ? 8 : 1;
    while (at < row->end) {
        uint32_t length = utf8_decode(at, row->end, &code);
        bool hidden = is_hidden(row, code);
        if (!hidden && !(may_join(row, code) && joins(row, before, code)))
            break;
        at += length;
        before = hidden ? before : code;
        if (!hidden || char_is(row->unicode, code, CHAR_NONSPACING)) // a variation selector stays with its base
            end = at;
    }
    piece found = {start, end, at};
    return found;
}

// Appends a character, and moves it back before any marks of a higher class.
SHARED void put_in_order(const unicode_tables *unicode, uint32_t *codes, uint32_t count, uint32_t code) {
    uint32_t rank = char_lookup(unicode, code)->combining_class;
    for (; rank && count && char_lookup(unicode, codes[count - 1])->combining_class > rank; count--)
        codes[count] = codes[count - 1];
    codes[count] = code;
}

SHARED uint32_t decompose_piece(const row_view *row, piece source, uint32_t *codes) {
    bool strips = row->options & KWS_STRIP_ACCENTS, bare = false;
    uint32_t count = 0, code;
    for (const uint8_t *at = source.start; at < source.end && count < LONGEST_PIECE;) {
        at += utf8_decode(at, row->end, &code);
        uint32_t sequence = decomposition(row, char_lookup(row->unicode, code));
        for (uint32_t i = 0; i < sequence_length(sequence) && count < LONGEST_PIECE; i++) {
            uint32_t part = sequence_at(row->unicode, sequence, code, i);
            const char_info *info = char_lookup(row->unicode, part);
            bare = info->flags & CHAR_MARK ? bare : info->flags & CHAR_BARE;
            if (!(strips && bare && (info->flags & CHAR_NONSPACING)))
                put_in_order(row->unicode, codes, count++, strips && info->unstroked ? info->unstroked : part);
        }
    }
    return count;
}

// Writes a piece's folded characters, of which there are from 1 to LONGEST_PIECE, and gives their number.
SHARED uint32_t fold_piece(const row_view *row, piece source, uint32_t *codes) {
    uint32_t count = 1;
    utf8_decode(source.start, row->end, codes);
    if ((row->options & KWS_COLLAPSE_SPACE) && char_is(row->unicode, codes[0], CHAR_SPACE))
        codes[0] = ' ';
    else if (row->options & DECOMPOSING_OPTIONS)
        count = decompose_piece(row, source, codes);
    for (uint32_t i = 0; i < count && (row->options & KWS_IGNORE_CASE); i++)
        codes[i] = char_fold_case(row->unicode, codes[i]);
    return count;
}
