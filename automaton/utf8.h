// UTF-8, one character at a time. A character is a well-formed sequence, or one byte that is part of none.
#pragma once

#include "automaton/base.h"

#define UTF8_INVALID 0x110000U // an invalid byte decodes to this plus its value

SHARED bool utf8_is_continuation(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

// Decodes the character at `at`, which is before `end`, and gives its length.
SHARED uint32_t utf8_decode(const uint8_t *at, const uint8_t *end, uint32_t *code) {
    uint32_t lead = at[0];
    *code = lead;
    if (lead < 0x80)
        return 1;
    *code = UTF8_INVALID + lead;
    if (lead < 0xc2 || end - at < 2 || !utf8_is_continuation(at[1]))
        return 1;
    uint32_t value = (lead & 0x1f) << 6 | (at[1] & 0x3f);
    if (lead < 0xe0) {
        *code = value;
        return 2;
    }
    if (end - at < 3 || !utf8_is_continuation(at[2]))
        return 1;
    value = value << 6 | (at[2] & 0x3f);
    if (lead < 0xf0) {
        if (value < 0x800 || value >> 11 == 0xd800 >> 11)
            return 1;
        *code = value;
        return 3;
    }
    if (lead > 0xf4 || end - at < 4 || !utf8_is_continuation(at[3]))
        return 1;
    value = (value & 0x7fff) << 6 | (at[3] & 0x3f);
    if (value < 0x10000 || value > 0x10ffff)
        return 1;
    *code = value;
    return 4;
}

// Where the character that holds the byte at `at` starts, in a row from `begin` to `end`.
SHARED const uint8_t *utf8_character_start(const uint8_t *begin, const uint8_t *at, const uint8_t *end) {
    const uint8_t *lead = at;
    while (lead > begin && at - lead < 3 && utf8_is_continuation(*lead))
        lead--;
    uint32_t code;
    return lead < at && lead + utf8_decode(lead, end, &code) > at ? lead : at;
}

// Encodes a code point as the bytes of one word, lowest first, and gives their number. An invalid byte's code
// takes four, so that two of them side by side never read as a character.
SHARED uint32_t utf8_pack(uint32_t code, uint32_t *bytes) {
    uint32_t three = (code >> 12 & 0x3f) | (code >> 6 & 0x3f) << 8 | (code & 0x3f) << 16;
    if (code < 0x800) {
        *bytes = code < 0x80 ? code : three >> 8 | 0x80c0;
        return code < 0x80 ? 1 : 2;
    }
    *bytes = code < 0x10000 ? three | 0x8080e0 : code >> 18 | three << 8 | 0x808080f0;
    return code < 0x10000 ? 3 : 4;
}
