#include "host/cpu/lines.h"

#include "host/cpu/masks.h"

enum {
    CHUNK = 4096 // bytes whose line feeds are listed at once
};

// Lists the line feeds of one chunk, and notes whether it holds a carriage return.
SPECIALIZED size_t list_feeds(cpu_level level, const uint8_t *chunk, size_t size, uint32_t *feeds, bool *has_returns) {
    uint32_t *end = feeds, at = 0;
    uint64_t returns = 0;
    for (; at + 64 <= size; at += 64) {
        __builtin_prefetch(chunk + at + 1024);
        returns |= equal_bytes(level, chunk + at, '\r');
        end = append_set_bits(end, equal_bytes(level, chunk + at, '\n'), at);
    }
    for (; at < size; at++) {
        returns |= chunk[at] == '\r';
        *end = at;
        end += chunk[at] == '\n';
    }
    *has_returns = returns;
    return (size_t)(end - feeds);
}

SPECIALIZED void set_offset(buffer *offsets, int32_t bits, int64_t index, int64_t value) {
    if (bits == 32)
        ((int32_t *)offsets->data)[index] = (int32_t)value;
    else
        ((int64_t *)offsets->data)[index] = value;
}

static kws_status reserve_lines(line_offsets *self, int32_t bits, int64_t count, kws_error *error) {
    TRY(buffer_reserve(&self->starts, (size_t)(count * bits / 8), error));
    return buffer_reserve(&self->ends, (size_t)(count * bits / 8), error);
}

SPECIALIZED kws_status split(line_offsets *self, cpu_level level, int32_t bits, kws_rows *rows, kws_error *error) {
    const uint8_t *text = rows->bytes;
    int64_t size = rows->size, count = 0;
    TRY(reserve_lines(self, bits, 1, error));
    set_offset(&self->starts, bits, 0, 0);
    for (int64_t base = 0; base < size; base += CHUNK) {
        uint32_t feeds[CHUNK + 4];
        bool has_returns;
        int64_t found = (int64_t)list_feeds(level, text + base, (size_t)MIN(size - base, CHUNK), feeds, &has_returns);
        TRY(reserve_lines(self, bits, count + found + 1, error));
        line_offsets lines = *self;
        for (int64_t i = 0; i < found; i++) {
            set_offset(&lines.ends, bits, count + i, base + feeds[i]);
            set_offset(&lines.starts, bits, count + i + 1, base + feeds[i] + 1);
        }
        if (has_returns || (base && text[base - 1] == '\r'))
            for (int64_t i = 0; i < found; i++) {
                int64_t feed = base + feeds[i];
                set_offset(&lines.ends, bits, count + i, feed - (feed && text[feed - 1] == '\r'));
            }
        count += found;
    }
    if (size && text[size - 1] != '\n')
        set_offset(&self->ends, bits, count++, size);
    rows->count = count;
    return KWS_OK;
}

SPECIALIZED kws_status split_at_level(line_offsets *self, cpu_level level, kws_rows *rows, kws_error *error) {
    return rows->offset_bits == 32 ? split(self, level, 32, rows, error) : split(self, level, 64, rows, error);
}

static kws_status split_portable(line_offsets *self, kws_rows *rows, kws_error *error) {
    return split_at_level(self, CPU_PORTABLE, rows, error);
}

TARGET_AVX2 static kws_status split_avx2(line_offsets *self, kws_rows *rows, kws_error *error) {
    return split_at_level(self, CPU_AVX2, rows, error);
}

TARGET_AVX512 static kws_status split_avx512(line_offsets *self, kws_rows *rows, kws_error *error) {
    return split_at_level(self, CPU_AVX512, rows, error);
}

kws_status cpu_split_lines(line_offsets *self, cpu_level level, const void *bytes, int64_t size, kws_rows *rows,
                           kws_error *error) {
    kws_rows lines = {.bytes = bytes, .size = size, .offset_bits = size <= INT32_MAX ? 32 : 64};
    TRY(FOR_LEVEL(level, split_portable, split_avx2, split_avx512)(self, &lines, error));
    lines.offsets = self->starts.data;
    lines.ends = self->ends.data;
    *rows = lines;
    return KWS_OK;
}

void line_offsets_free(line_offsets *self) {
    buffer_free(&self->starts);
    buffer_free(&self->ends);
}
