// Numbers and users' text, written so that they stay text wherever they go.
#pragma once

#include <string.h>

#include "automaton/buffer.h"

// Bytes that are not UTF-8 become \xNN, but in JSON, where they become the surrogates \udcNN.
typedef enum text_style {
    STYLE_TSV,      // backslashes and all control characters are escaped
    STYLE_CSV,      // quotes are doubled; control characters but tabs and line ends are escaped
    STYLE_JSON,     // the inside of a string
    STYLE_TERMINAL, // control characters but tabs and line ends are escaped
    STYLE_UTF8      // only what is not UTF-8 is escaped
} text_style;

#define ESCAPE_GROWTH 6 // the most bytes that one becomes
#define INTEGER_ROOM 20

bool is_ascii(const void *text, size_t size);

// These write at `to` and give the end of what they wrote.
char *put_escaped(char *to, const char *text, size_t size, text_style style);
char *put_long_integer(char *to, uint64_t value);

static inline char *put_text(char *to, const char *bytes, size_t size) {
    return (char *)memcpy(to, bytes, size) + size;
}

// Needs INTEGER_ROOM bytes. Offsets are mostly short and of any length, so their path has no branch on the length.
static inline char *put_integer(char *to, uint64_t value) {
    if (value >= 10000)
        return put_long_integer(to, value);
    uint32_t number = value, hundreds = number * 5243 >> 19;
    uint32_t pairs = hundreds | (number - hundreds * 100) << 16;
    uint32_t tens = (pairs * 103 >> 10) & 0x000f000f;
    uint32_t digits = tens | (pairs - tens * 10) << 8;
    int zeros = __builtin_ctz(digits | 1U << 24) / 8;
    digits = (digits | 0x30303030) >> 8 * zeros;
    memcpy(to, &digits, 4);
    return to + 4 - zeros;
}

kws_status append_escaped(buffer *to, const char *text, size_t size, text_style style, kws_error *error);

static inline kws_status append_string(buffer *to, const char *string, kws_error *error) {
    return buffer_append(to, string, strlen(string), error);
}

// Where the next byte of a buffer goes.
static inline char *buffer_end(const buffer *self) {
    return (char *)self->data + self->size;
}

// Takes what was written up to `end` into the buffer.
static inline void buffer_end_at(buffer *self, const char *end) {
    self->size = end - (char *)self->data;
}
