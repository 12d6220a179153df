// Comparing one keyword with a row, at one position.
#pragma once

#include "automaton/boundary.h"
#include "automaton/matcher.h"
#include "automaton/text.h"

#define HIGH_BITS 0x8080808080808080U

// Where a comparison ended.
typedef struct comparison {
    const uint8_t *end; // of the match, or null
    uint32_t agreed;    // the bytes of the form that fit; if there are more, no form that shares the next one fits
} comparison;

SHARED comparison compared(const uint8_t *end, uint32_t agreed) {
    comparison result = {end, agreed};
    return result;
}

SHARED bool ignores_ascii_case(uint32_t options) {
    return options & (KWS_IGNORE_CASE | KWS_NORMALIZE);
}

SHARED uint8_t lower_byte(uint8_t byte) {
    return (uint8_t)(byte - 'A') < 26 ? byte | 0x20 : byte;
}

// Whether the byte at `at` is a piece of its own that folds to one byte, and the next piece starts right after it.
SHARED bool is_simple_piece(const row_view *row, const uint8_t *at) {
    return *at < 0x80 && (at + 1 == row->end || at[1] < 0x80) &&
           !((row->options & KWS_COLLAPSE_SPACE) && is_ascii_space(*at));
}

// Compares the form with the pieces from `at` on.
SHARED_RARE comparison compare_pieces(row_view row, const uint8_t *at, const uint8_t *form, uint32_t length) {
    const uint8_t *end = at;
    uint32_t done = 0;
    while (done < length && at < row.end) {
        if (is_simple_piece(&row, at)) {
            uint32_t byte = ignores_ascii_case(row.options) ? lower_byte(*at) : *at;
            if (form[done] != byte && form[done] != FORM_WILDCARD)
                break;
            done++;
            end = ++at;
            continue;
        }
        piece source = piece_at(&row, at);
        end = source.end;
        at = source.next;
        if (form[done] == FORM_WILDCARD) {
            done++;
            continue;
        }
        uint32_t codes[LONGEST_PIECE], count = fold_piece(&row, source, codes), bytes;
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t left = utf8_pack(codes[i], &bytes); left; left--, bytes >>= 8, done++)
                if (done == length || form[done] != (uint8_t)bytes)
                    return compared(nullptr, done);
    }
    return compared(done == length ? end : nullptr, done);
}

// Whether the bytes at `at` are the form's own, ASCII case aside, and nothing after them is part of their last piece.
SHARED bool spells_form(const row_view *row, const uint8_t *at, const uint64_t *form, uint32_t length) {
    int64_t room = row->end - at;
    bool same = length <= room;
    for (uint32_t done = 0; same && done < length; done += 8) {
        uint64_t word = low_bytes(text_word(at, room, done), MIN(length - done, 8));
        same = (ignores_ascii_case(row->options) ? lower_ascii(word) : word) == form[done / 8];
    }
    return same && (length == room || starts_piece(row, at + length));
}

// The first of a form's first eight bytes that ASCII text plainly differs from, or 8.
SHARED uint32_t first_plain_difference(const row_view *row, const uint8_t *at, uint64_t form, uint32_t length) {
    uint64_t word = text_word(at, row->end - at, 0), others = (form & HIGH_BITS) >> 7; // such as wildcards
    uint64_t differing = low_bytes((word ^ form) & ~(others * 0xff) & 0x5f5f5f5f5f5f5f5f, MIN(length, 8));
    if ((word & HIGH_BITS) || !differing || (row->options & KWS_COLLAPSE_SPACE))
        return 8;
#ifdef __CUDA_ARCH__
    return (uint32_t)(__ffsll((long long)differing) - 1) / 8;
#else
    return (uint32_t)__builtin_ctzll(differing) / 8;
#endif
}

SHARED comparison compare_folded(const row_view *row, const uint8_t *at, const keyword_form *form,
                                 const uint64_t *words) {
    if (!starts_piece(row, at))
        return compared(nullptr, 0);
    if ((form->flags & FORM_LITERAL) && spells_form(row, at, words, form->length))
        return compared(at + form->length, form->length);
    uint32_t agreed = first_plain_difference(row, at, words[0], form->length);
    return agreed < 8 ? compared(nullptr, agreed) : compare_pieces(*row, at, (const uint8_t *)words, form->length);
}

SHARED comparison compare_raw(const row_view *row, const uint8_t *at, const uint8_t *form, uint32_t length) {
    uint32_t done = 0, room = (uint32_t)MIN(row->end - at, (int64_t)length);
    while (done < room && at[done] == form[done])
        done++;
    return compared(done == length ? at + length : nullptr, done);
}

// `row` has the form's options. With `whole_chars`, even exact bytes must not split a character.
SHARED comparison confirm(const matcher *self, const keyword_form *form, const row_view *row, const uint8_t *at,
                          bool whole_chars) {
    comparison result;
    if (form->flags & FORM_CERTAIN)
        result = compared(form->length <= row->end - at ? at + form->length : nullptr, form->length);
    else if (form->flags & FORM_RAW)
        result = compare_raw(row, at, (const uint8_t *)form_words(self, form), form->length);
    else
        result = compare_folded(row, at, form, form_words(self, form));
    if (!result.end)
        return result;
    bool splits = (form->flags & FORM_BROKEN) && (whole_chars || form->options) &&
                  !(starts_char(row, at) && starts_char(row, result.end));
    return compared(splits || !is_bounded(row, at, result.end) ? nullptr : result.end, result.agreed);
}
