#include "host/cpu/accept.h"

#include "host/cpu/features.h"

enum {
    ROW_STRIDE = 16,
    NEAR_ROWS = 512,
    LINKS_AHEAD = 16 // hits
};

// The next hit is seldom far away, so this strides over the nearest rows and counts the last without a branch.
// Past those it gallops.
SPECIALIZED int64_t find_row(const kws_rows *rows, int64_t row, int64_t position) {
    if (rows->offset_bits == 32) {
        const int32_t *ends = rows->ends ? (const int32_t *)rows->ends : (const int32_t *)rows->offsets + 1;
        for (int64_t last = MIN(row + NEAR_ROWS, rows->count) - ROW_STRIDE; row <= last; row += ROW_STRIDE) {
            __builtin_prefetch(ends + row + 8 * ROW_STRIDE);
            if (ends[row + ROW_STRIDE - 1] <= position)
                continue;
            int32_t passed = 0;
#pragma GCC unroll 1 // which leaves the loop to the vectorizer
            for (int i = 0; i < ROW_STRIDE; i++)
                passed += ends[row + i] <= (int32_t)position;
            return row + passed;
        }
    }
    int64_t step = 1;
    for (; row + step < rows->count && row_end(rows, row + step - 1) <= position; step *= 4)
        row += step;
    return row_ending_after(rows, row, MIN(row + step, rows->count) - 1, position);
}

SPECIALIZED void seek(row_cursor *self, int64_t position) {
    if (position < self->end)
        return;
    self->row = find_row(self->rows, self->row, position);
    self->end = row_end(self->rows, self->row);
    self->start = row_is_skipped(self->rows, self->row) ? self->end : row_start(self->rows, self->row);
}

void row_cursor_seek(row_cursor *self, int64_t position) {
    seek(self, position);
}

size_t accept_hits(row_cursor *cursor, const automaton *source, int64_t base, hit_list found, row_hit *accepted) {
    const entry_link *links = automaton_links(source);
    row_cursor here = *cursor;
    row_hit *next = accepted;
    for (size_t i = 0; i < found.count; i++) {
        int64_t position = base + found.hits[i].at;
        __builtin_prefetch(links + found.hits[MIN(i + LINKS_AHEAD, found.count - 1)].entry);
        seek(&here, position);
        if (position < here.start)
            continue;
        uint32_t entry = found.hits[i].entry;
        if (RARELY(links[entry].length > here.end - position)) {
            entry = links[entry].count < LONG_CHAIN ? longest_within(links, entry, here.end - position)
                                                    : longest_within_far(source, entry, here.end - position);
            if (entry == NO_ENTRY)
                continue;
        }
        int32_t start = (int32_t)(position - here.start);
        *next++ = (row_hit){here.row, start, start + (int32_t)links[entry].length, entry, links[entry].count};
    }
    *cursor = here;
    return (size_t)(next - accepted);
}
