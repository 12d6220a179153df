#include "host/write/text.h"

#include "automaton/utf8.h"

bool is_ascii(const void *text, size_t size) {
    uint8_t all = 0;
    for (size_t i = 0; i < size; i++)
        all |= ((const uint8_t *)text)[i];
    return all < 0x80;
}

char *put_long_integer(char *to, uint64_t value) {
    to = put_integer(to, value / 10000);
    uint32_t rest = value % 10000;
    to[0] = '0' + rest / 1000;
    to[1] = '0' + rest / 100 % 10;
    to[2] = '0' + rest / 10 % 10;
    to[3] = '0' + rest % 10;
    return to + 4;
}

static char *put_hex(char *to, const char *prefix, uint8_t byte) {
    to = put_text(to, prefix, strlen(prefix));
    *to++ = "0123456789abcdef"[byte >> 4];
    *to++ = "0123456789abcdef"[byte & 15];
    return to;
}

// The letter of a two-byte escape, or 0.
static char escape_letter(uint32_t code) {
    switch (code) {
    case '\t':
        return 't';
    case '\n':
        return 'n';
    case '\r':
        return 'r';
    case '\\':
        return '\\';
    case '"':
        return '"';
    default:
        return 0;
    }
}

static bool needs_escape(uint32_t code, bool before_line_feed, text_style style) {
    if (code >= UTF8_INVALID)
        return true;
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    switch (style) {
    case STYLE_TSV:
        return control || code == '\\';
    case STYLE_JSON:
        return control || code == '\\' || code == '"';
    case STYLE_UTF8:
        return false;
    default:
        return control && code != '\t' && code != '\n' && !(code == '\r' && before_line_feed);
    }
}

static char *put_escape(char *to, uint32_t code, const uint8_t *bytes, uint32_t length, text_style style) {
    char letter = escape_letter(code);
    if (letter)
        return put_text(to, (char[]){'\\', letter}, 2);
    if (style == STYLE_JSON)
        return code >= UTF8_INVALID ? put_hex(to, "\\udc", bytes[0]) : put_hex(to, "\\u00", code);
    for (uint32_t i = 0; i < length; i++)
        to = put_hex(to, "\\x", bytes[i]);
    return to;
}

char *put_escaped(char *to, const char *text, size_t size, text_style style) {
    const uint8_t *at = (const uint8_t *)text, *end = at + size;
    while (at < end) {
        if (*at >= ' ' && *at < 0x7f && *at != '\\' && *at != '"') {
            *to++ = *at++;
            continue;
        }
        uint32_t code, length = utf8_decode(at, end, &code);
        if (needs_escape(code, at + 1 < end && at[1] == '\n', style)) {
            to = put_escape(to, code, at, length, style);
        } else {
            if (code == '"' && style == STYLE_CSV)
                *to++ = '"';
            for (uint32_t i = 0; i < length; i++)
                *to++ = at[i];
        }
        at += length;
    }
    return to;
}

kws_status append_escaped(buffer *to, const char *text, size_t size, text_style style, kws_error *error) {
    if (size == 0)
        return KWS_OK;
    TRY(buffer_reserve(to, to->size + size * ESCAPE_GROWTH, error));
    buffer_end_at(to, put_escaped(buffer_end(to), text, size, style));
    return KWS_OK;
}
