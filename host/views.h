// Rows in Arrow's string-view layout. The engines want flat text, so each batch is gathered just before its scan.
#pragma once

#include "automaton/buffer.h"
#include "automaton/rows.h"

#define VIEW_INLINE_BYTES 12

typedef struct string_view {
    uint32_t length;
    union {
        char text[VIEW_INLINE_BYTES]; // if it fits
        struct {
            uint32_t prefix, buffer, offset;
        };
    };
} string_view;

typedef struct row_text {
    const char *bytes;
    int64_t length;
} row_text;

static inline bool row_is_null(const kws_rows *rows, int64_t row) {
    return rows->validity && !bit_at(rows->validity, rows->validity_offset + row);
}

// A null row's view may hold anything, so it counts as empty.
static inline const string_view *view_at(const kws_rows *rows, int64_t row) {
    static const string_view empty;
    return row_is_null(rows, row) ? &empty : (const string_view *)rows->views.views + row;
}

// The text of a checked host row, in either layout.
static inline row_text text_of_row(const kws_rows *rows, int64_t row) {
    if (!rows->views.views) {
        int64_t start = row_start(rows, row);
        return (row_text){(const char *)rows->bytes + start, row_end(rows, row) - start};
    }
    const string_view *view = view_at(rows, row);
    if (view->length <= VIEW_INLINE_BYTES)
        return (row_text){view->text, view->length};
    return (row_text){(const char *)rows->views.buffers[view->buffer] + view->offset, view->length};
}

// Fails, naming the row, if a view from `first` up to `end` leaves its buffer or is too long.
kws_status check_views(const kws_rows *rows, int64_t first, int64_t end, kws_error *error);

// All zeros is empty.
typedef struct gathered_views {
    buffer bytes, offsets;
} gathered_views;

// Changes checked rows with views, of `size` bytes in all and under 2 GiB, into rows with offsets into `self`.
kws_status gather_views(gathered_views *self, kws_rows *rows, int64_t size, kws_error *error);
void gathered_views_free(gathered_views *self);
