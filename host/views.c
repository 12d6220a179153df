#include "host/views.h"

#include <inttypes.h>
#include <string.h>

kws_status check_views(const kws_rows *rows, int64_t first, int64_t end, kws_error *error) {
    const kws_views *views = &rows->views;
    for (int64_t row = first; row < end; row++) {
        const string_view *view = view_at(rows, row);
        if (view->length <= VIEW_INLINE_BYTES)
            continue;
        if (view->buffer >= views->buffer_count ||
            (int64_t)view->offset + view->length > views->buffer_sizes[view->buffer])
            return FAIL(error, KWS_ERROR_ROWS, "row %" PRId64 " has a view that leaves its buffer", row);
        if (view->length > KWS_MAX_ROW_BYTES)
            return FAIL(error, KWS_ERROR_LIMIT, "row %" PRId64 " is over the limit of 1 GiB", row);
    }
    return KWS_OK;
}

// Long rows mostly follow one another in their buffer, so each such run is one copy.
static void copy_views(const kws_rows *rows, char *bytes, int32_t *offsets) {
    const char *run = "";
    size_t run_length = 0, size = 0;
    offsets[0] = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        row_text text = text_of_row(rows, row);
        if (text.length <= VIEW_INLINE_BYTES || text.bytes != run + run_length) {
            if (run_length)
                memcpy(bytes + size - run_length, run, run_length);
            run = text.bytes;
            run_length = 0;
        }
        if (text.length <= VIEW_INLINE_BYTES)
            memcpy(bytes + size, text.bytes, VIEW_INLINE_BYTES);
        else
            run_length += text.length;
        size += text.length;
        offsets[row + 1] = (int32_t)size;
    }
    memcpy(bytes + size - run_length, run, run_length);
}

kws_status gather_views(gathered_views *self, kws_rows *rows, int64_t size, kws_error *error) {
    TRY(buffer_reserve(&self->bytes, size + VIEW_INLINE_BYTES, error));
    TRY(buffer_reserve(&self->offsets, (rows->count + 1) * sizeof(int32_t), error));
    copy_views(rows, self->bytes.data, self->offsets.data);
    rows->bytes = self->bytes.data;
    rows->size = size;
    rows->offsets = self->offsets.data;
    rows->ends = nullptr;
    rows->offset_bits = 32;
    rows->views = (kws_views){};
    return KWS_OK;
}

void gathered_views_free(gathered_views *self) {
    buffer_free(&self->bytes);
    buffer_free(&self->offsets);
}
