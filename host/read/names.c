#include "host/read/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "automaton/forms.h"
#include "automaton/utf8.h"

text_span span_of(const char *string) {
    return (text_span){string, (int64_t)strlen(string)};
}

text_span span_from(text_span text, int64_t start) {
    return (text_span){text.bytes + start, text.size - start};
}

bool starts_with(text_span text, const char *prefix) {
    size_t size = strlen(prefix);
    return (size_t)text.size >= size && memcmp(text.bytes, prefix, size) == 0;
}

static bool has_extension(text_span name, const char *extension) {
    int64_t size = (int64_t)strlen(extension);
    return name.size >= size && strncasecmp(name.bytes + name.size - size, extension, (size_t)size) == 0;
}

static text_span uncompressed_name(const char *path) {
    const char *slash = strrchr(path, '/');
    text_span name = span_of(slash ? slash + 1 : path);
    name.size -= has_extension(name, ".gz") ? 3 : has_extension(name, ".zst") ? 4 : 0;
    return name;
}

input_format format_of_path(const char *path, char *delimiter) {
    static const struct {
        const char *extension;
        input_format format;
        char delimiter;
    } known[] = {{".csv", INPUT_CSV, ','},     {".tsv", INPUT_CSV, '\t'},     {".psv", INPUT_CSV, '|'},
                 {".jsonl", INPUT_JSONL, ','}, {".ndjson", INPUT_JSONL, ','}, {".json", INPUT_JSONL, ','}};
    text_span name = uncompressed_name(path);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (has_extension(name, known[i].extension)) {
            *delimiter = known[i].delimiter;
            return known[i].format;
        }
    }
    *delimiter = ',';
    return INPUT_LINES;
}

text_span stem_of_path(const char *path) {
    text_span name = uncompressed_name(path);
    const char *dot = memrchr(name.bytes, '.', (size_t)name.size);
    if (dot && dot > name.bytes)
        name.size = dot - name.bytes;
    return name;
}

static uint32_t first_character(text_span text, uint32_t *code) {
    return utf8_decode((const uint8_t *)text.bytes, (const uint8_t *)text.bytes + text.size, code);
}

static bool is_trimmed(uint32_t code) {
    if (code < 0x80)
        return code == ' ' || (code >= '\t' && code <= '\r');
    utf8proc_category_t category = utf8proc_category((int32_t)code);
    return code == 0x85 || code == 0xfeff || (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

text_span trim(text_span text) {
    uint32_t code;
    while (text.size) {
        uint32_t length = first_character(text, &code);
        if (!is_trimmed(code))
            break;
        text = span_from(text, length);
    }
    while (text.size) {
        const uint8_t *begin = (const uint8_t *)text.bytes, *end = begin + text.size;
        uint32_t length = utf8_decode(utf8_character_start(begin, end - 1, end), end, &code);
        if (!is_trimmed(code))
            break;
        text.size -= length;
    }
    return text;
}

text_span trim_field(text_span text) {
    text_span inner = trim(text);
    if (inner.bytes > text.bytes && inner.size >= 2 && inner.bytes[0] == '"' && inner.bytes[inner.size - 1] == '"')
        return (text_span){inner.bytes + 1, inner.size - 2};
    return inner;
}

static int32_t take_caseless(text_span *text) {
    uint32_t code;
    *text = span_from(*text, first_character(*text, &code));
    return utf8proc_tolower(utf8proc_toupper((int32_t)code));
}

int64_t column_number(const char *name) {
    return name[strspn(name, "0123456789")] ? 0 : strtoll(name, nullptr, 10);
}

bool is_named(text_span header_field, const char *name) {
    text_span one = trim_field(header_field), other = trim(span_of(name));
    while (one.size && other.size)
        if (take_caseless(&one) != take_caseless(&other))
            return false;
    return !one.size && !other.size;
}

bool is_indented_json(text_span text) {
    text = trim(text);
    if (text.size < 2 || (text.bytes[0] != '{' && text.bytes[0] != '[') ||
        (text.bytes[1] != '\n' && text.bytes[1] != '\r'))
        return false;
    text_span rest = trim(span_from(text, 1));
    return (starts_with(rest, "\"") && rest.size > 1 && rest.bytes[1] > ' ') ||
           (text.bytes[0] == '[' && starts_with(rest, "{"));
}

bool is_wide(text_span text) {
    for (int64_t at = 1; at < MIN(text.size, 64); at++)
        if (!text.bytes[at] == !text.bytes[at - 1])
            return false;
    return text.size >= 8;
}

int64_t valid_prefix(text_span text) {
    return (int64_t)valid_utf8_length((const uint8_t *)text.bytes, (size_t)text.size);
}

void name_list_add(name_list *self, text_span name) {
    enum {
        LONGEST = 60
    };
    char quoted[LONGEST + 3];
    name.size = valid_prefix((text_span){name.bytes, MIN(name.size, LONGEST)});
    (void)snprintf(quoted, sizeof quoted, "'%.*s'", (int)name.size, name.bytes);
    for (char *at = quoted; *at; at++)
        if ((uint8_t)*at < ' ' || *at == 0x7f)
            *at = ' ';
    if (self->full || strstr(self->text, quoted))
        return;
    size_t used = strlen(self->text);
    self->full = used + strlen(quoted) + sizeof ", , ..." > sizeof self->text;
    (void)snprintf(self->text + used, sizeof self->text - used, "%s%s", used ? ", " : "", self->full ? "..." : quoted);
}
