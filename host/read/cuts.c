#include "host/read/cuts.h"

#include <string.h>

uint32_t text_map(const record_format *format, const char *text, int64_t size) {
    uint32_t map = CSV_NOTHING;
    while (size && map != (map & 3) * CSV_MAP(1U, 1U, 1U, 1U)) {
        uint32_t step = csv_byte_map(format, (uint8_t)text[--size]);
        map = csv_compose(step, map);
        if (step != CSV_QUOTE) {
            const char *quote = format->quoted ? memrchr(text, '"', (size_t)size) : nullptr;
            size = quote ? quote + 1 - text : 0;
        }
    }
    return map;
}

// Goes from quote to quote, as the text between two is either all quoted or all not.
static int64_t cut_forwards(const record_format *format, const char *text, int64_t size, uint32_t *state) {
    int64_t cut = 0;
    for (int64_t at = 0; at < size;) {
        const char *quote = format->quoted ? memchr(text + at, '"', (size_t)(size - at)) : nullptr;
        int64_t end = quote ? quote - text : size;
        const char *line_end = *state == CSV_QUOTED ? nullptr : memrchr(text + at, format->newline, (size_t)(end - at));
        if (line_end)
            cut = line_end + 1 - text;
        if (end > at)
            *state = csv_apply(csv_byte_map(format, (uint8_t)text[end - 1]), *state);
        if (quote)
            *state = csv_apply(CSV_QUOTE, *state);
        at = end + 1;
    }
    return cut;
}

int64_t first_cut(const record_format *format, const char *text, int64_t size, uint32_t *state) {
    for (int64_t at = 0; at < size;) {
        const char *line_end = memchr(text + at, format->newline, (size_t)(size - at));
        int64_t end = line_end ? line_end + 1 - text : size;
        *state = csv_apply(text_map(format, text + at, end - at), *state);
        if (line_end && *state == CSV_START)
            return end;
        at = end;
    }
    return 0;
}

int64_t last_cut(const record_format *format, const char *text, int64_t size, uint32_t *state) {
    int64_t tail = MAX(size - 4096, 0);
    uint32_t tail_state = csv_apply(text_map(format, text, tail), *state);
    int64_t cut = cut_forwards(format, text + tail, size - tail, &tail_state);
    cut = cut ? tail + cut : cut_forwards(format, text, tail, state);
    *state = tail_state;
    return cut;
}
