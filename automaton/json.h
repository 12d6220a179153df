// The rules of JSON lines: RFC 8259, and the NaN and Infinity that Python writes.
#pragma once

#include "automaton/fields.h"
#include "automaton/utf8.h"

#define JSON_MOST_DEPTH 1000

// The end of the text reads as a line end, which nothing steps over.
SHARED uint8_t json_byte(const marked_text *text, int32_t at) {
    return at < text->size ? text->bytes[at] : (uint8_t)'\n';
}

// Moves over white space, and gives the byte after it.
WALK uint8_t json_token(const marked_text *text, int32_t *at) {
    for (;; ++*at) {
        uint8_t byte = json_byte(text, *at);
        if (byte > ' ' || (byte != ' ' && byte != '\t' && byte != '\r'))
            return byte;
    }
}

// ---- Escapes ----

// What an escape stands for: `size` bytes, lowest first. `length` is its own, or 0 if it is not one.
typedef struct escape {
    uint32_t bytes;
    int32_t size, length;
} escape;

// The value of the four hexadecimal digits at `at`, or -1. All four are worked on at once.
WALK int32_t json_hex(const marked_text *text, int32_t at) {
    if (at + 4 > text->size)
        return -1;
    const uint8_t *from = text->bytes + at;
    uint32_t word = (uint32_t)from[0] << 24 | (uint32_t)from[1] << 16 | (uint32_t)from[2] << 8 | from[3];
    uint32_t lower = word | 0x20202020;
    uint32_t digits = (word + 0x50505050) & ~(word + 0x46464646),
             letters = (lower + 0x1f1f1f1f) & ~(lower + 0x19191919);
    if (((digits | letters) & ~word & 0x80808080) != 0x80808080)
        return -1;
    uint32_t nibbles = (word & 0x0f0f0f0f) + (word >> 6 & 0x01010101) * 9;
    nibbles = (nibbles | nibbles >> 4) & 0x00ff00ff;
    return (int32_t)((nibbles | nibbles >> 8) & 0xffff);
}

// Half a surrogate pair is U+FFFD: one character of three bytes, so offsets agree with other readers'.
WALK escape json_unicode_escape(const marked_text *text, int32_t at) {
    escape found = {0, 0, 0};
    int32_t code = json_hex(text, at + 2);
    if (code < 0)
        return found;
    found.length = 6;
    if (code >> 11 == 0xd800 >> 11) {
        bool paired = code < 0xdc00 && json_byte(text, at + 6) == '\\' && json_byte(text, at + 7) == 'u';
        int32_t low = paired ? json_hex(text, at + 8) : 0;
        paired = low >= 0xdc00 && low <= 0xdfff;
        code = paired ? 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff) : 0xfffd;
        found.length = paired ? 12 : 6;
    }
    found.size = (int32_t)utf8_pack((uint32_t)code, &found.bytes);
    return found;
}

WALK escape json_escape(const marked_text *text, int32_t at) {
    uint8_t letter = json_byte(text, at + 1);
    if (letter == 'u')
        return json_unicode_escape(text, at);
    escape found = {letter, 1, 2};
    if (letter == 'n')
        found.bytes = '\n';
    else if (letter == 't')
        found.bytes = '\t';
    else if (letter == 'r')
        found.bytes = '\r';
    else if (letter == 'b')
        found.bytes = '\b';
    else if (letter == 'f')
        found.bytes = '\f';
    else if (letter != '"' && letter != '\\' && letter != '/')
        found.length = 0;
    return found;
}

// ---- Scalars: each starts at `*at`, and leaves it after the value or at the fault ----

// Also decodes the string, if `to` is not null.
WALK record_fault json_string(const marked_text *text, int32_t *at, field *value, uint8_t *to) {
    int32_t start = ++*at, size = 0;
    for (;;) {
        int32_t mark = first_mark(text, *at);
        if (to)
            copy_run(to + size, text->bytes + *at, mark - *at);
        size += mark - *at;
        *at = mark;
        uint8_t byte = json_byte(text, mark);
        if (byte == '"')
            break;
        if (byte != '\\')
            return byte == '\n' || byte == '\r' ? FAULT_OPEN_STRING : FAULT_CONTROL;
        escape found = json_escape(text, mark);
        if (!found.length)
            return FAULT_ESCAPE;
        if (to)
            put_bytes(to + size, found.bytes, found.size);
        size += found.size;
        *at += found.length;
    }
    field found = {start, *at, size, FIELD_STRING};
    *value = found;
    ++*at;
    return FAULT_NONE;
}

SHARED bool json_digits(const marked_text *text, int32_t *at) {
    int32_t start = *at;
#ifdef __CUDA_ARCH__
    while ((uint8_t)(json_byte(text, *at) - '0') < 10)
        ++*at;
#else // eight at a time, or the processor would have to guess each number's length
    for (; *at < text->size; *at += 8) {
        uint64_t word;
        memcpy(&word, text->bytes + *at, sizeof word);
        word ^= 0x3030303030303030;
        uint64_t others = (word | (word + 0x7676767676767676)) & 0x8080808080808080;
        if (others) {
            *at += lowest_mark(others) >> 3;
            break;
        }
    }
    *at = MIN(*at, text->size);
#endif
    return *at > start;
}

// A branch, so that the next load need not wait for this one.
SHARED bool json_either(const marked_text *text, int32_t *at, uint8_t one, uint8_t other) {
    uint8_t byte = json_byte(text, *at);
    if (__builtin_expect(byte != one && byte != other, 1))
        return false;
    ++*at;
    return true;
}

SHARED bool json_number(const marked_text *text, int32_t *at) {
    if (!json_either(text, at, '0', '0') && !json_digits(text, at))
        return false;
    if (json_either(text, at, '.', '.') && !json_digits(text, at))
        return false;
    if (!json_either(text, at, 'e', 'E'))
        return true;
    (void)json_either(text, at, '+', '-');
    return json_digits(text, at);
}

SHARED bool json_word(const marked_text *text, int32_t *at, const char *word) {
    int32_t length = 0;
    for (; word[length]; length++)
        if (json_byte(text, *at + length) != (uint8_t)word[length])
            return false;
    *at += length;
    return true;
}

// A number or a word. Words lose the roles that they can't have: none is a row, and null is no key.
WALK record_fault json_bare_value(const marked_text *text, int32_t *at, field *value, uint32_t *role) {
    int32_t start = *at;
    bool negative = json_byte(text, start) == '-';
    *at += negative; // no branch, as signs are random
    if (json_byte(text, *at) <= '9') {
        if (!json_number(text, at))
            return FAULT_NO_VALUE;
    } else if (!negative && json_word(text, at, "null")) {
        *role = 0;
    } else if ((!negative &&
                (json_word(text, at, "true") || json_word(text, at, "false") || json_word(text, at, "NaN"))) ||
               json_word(text, at, "Infinity")) {
        *role &= ROLE_KEY;
    } else {
        return FAULT_NO_VALUE;
    }
    field found = {start, *at, *at - start, FIELD_NUMBER};
    *value = found;
    return FAULT_NONE;
}

// ---- Structure ----

// Where a walk is, and what is wanted of the value that comes next.
typedef struct json_place {
    int32_t at, depth;
    uint32_t path, role;
} json_place;

WALK uint32_t json_follow(const record_format *format, const marked_text *text, uint32_t path, field key) {
    path = format->paths[path * 256 + '.'];
    for (int32_t at = key.start; path != PATH_NONE && at < key.end;) {
        escape piece = {text->bytes[at], 1, 1};
        if (piece.bytes == '\\')
            piece = json_escape(text, at);
        for (int32_t i = 0; i < piece.size; i++)
            path = format->paths[path * 256 + (piece.bytes >> 8 * i & 0xff)];
        at += piece.length;
    }
    return path;
}

// Begins the next member of the innermost container: for an object, reads its key and colon.
WALK record_fault json_member(const record_format *format, record_walk *walk, json_place *place) {
    json_frame *frame = &walk->frames[place->depth - 1];
    place->path = frame->path;
    place->role = frame->role;
    if (frame->closer == ']')
        return FAULT_NONE;
    if (json_token(&walk->text, &place->at) != '"')
        return FAULT_NO_KEY;
    field key;
    record_fault fault = json_string(&walk->text, &place->at, &key, nullptr);
    if (fault)
        return fault;
    if (json_token(&walk->text, &place->at) != ':')
        return FAULT_NO_COLON;
    place->at++;
    frame->key = key.start;
    place->role = (place->role & ROLE_ROW) | format->common_role; // what is under a column is in it; a key is one value
    if (format->paths && place->path != PATH_NONE) {
        place->path = json_follow(format, &walk->text, place->path, key);
        if (place->path != PATH_NONE && format->roles[place->path]) {
            place->role |= format->roles[place->path];
            if (!walk->seen[place->path])
                walk->seen[place->path] = 1;
        }
    }
    return FAULT_NONE;
}

// After a value: closes containers until a comma promises another member, or the record ends at depth 0.
WALK record_fault json_close(record_walk *walk, json_place *place) {
    for (; place->depth; place->depth--) {
        uint8_t byte = json_token(&walk->text, &place->at);
        if (byte != ',' && byte != walk->frames[place->depth - 1].closer)
            return FAULT_NO_COMMA;
        place->at++;
        if (byte == ',')
            return FAULT_NONE;
    }
    return json_token(&walk->text, &place->at) == '\n' ? FAULT_NONE : FAULT_AFTER_VALUE;
}

WALK record_fault json_values(const record_format *format, record_walk *walk, json_place *place, field_taker take,
                              void *context) {
    const marked_text *text = &walk->text;
    for (;;) {
        uint8_t byte = json_token(text, &place->at);
        record_fault fault = FAULT_NONE;
        bool complete = true;
        if (byte == '{' || byte == '[') {
            if (place->depth == walk->most_depth)
                return FAULT_DEPTH;
            json_frame frame = {0, (uint16_t)place->path, (uint8_t)place->role, (uint8_t)(byte == '{' ? '}' : ']')};
            walk->frames[place->depth++] = frame;
            place->at++;
            complete = json_token(text, &place->at) == frame.closer;
        } else {
            field value;
            if (byte != '"')
                fault = json_bare_value(text, &place->at, &value, &place->role);
            else if (place->role & ROLE_ROW && walk->decodes)
                fault = json_string(text, &place->at, &value, walk->next_row);
            else
                fault = json_string(text, &place->at, &value, nullptr);
            if (!fault && place->role)
                take(context, value, place->role, place->depth);
        }
        if (!fault && complete)
            fault = json_close(walk, place);
        if (fault || !place->depth)
            return fault;
        fault = json_member(format, walk, place);
        if (fault)
            return fault;
    }
}

WALK record_fault json_walk(const record_format *format, record_walk *walk, field_taker take, void *context) {
    const marked_text *text = &walk->text;
    json_place place = {walk->at, 0, (uint32_t)(format->paths ? PATH_ROOT : PATH_NONE), format->common_role};
    record_fault fault = FAULT_BLANK;
    if (json_token(text, &place.at) != '\n')
        fault = json_values(format, walk, &place, take, context);
    walk->detail = place.at - walk->at;
    while (fault && json_byte(text, place.at) != '\n')
        place.at = first_mark(text, place.at + 1);
    walk->newlines += place.at < text->size;
    walk->at = place.at + (place.at < text->size);
    return fault;
}
