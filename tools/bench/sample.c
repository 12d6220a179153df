#include "tools/bench/sample.h"

#include "automaton/rows.h"

kws_status sample_add(sample *self, const void *bytes, int64_t size, kws_error *error) {
    if (size)
        TRY(buffer_append(&self->bytes, bytes, size, error));
    int64_t end = self->bytes.size;
    return buffer_append(&self->ends, &end, sizeof end, error);
}

kws_status sample_add_rows(sample *self, const kws_rows *rows, kws_error *error) {
    for (int64_t row = 0; row < rows->count; row++) {
        int64_t start = row_start(rows, row);
        if (!row_is_skipped(rows, row))
            TRY(sample_add(self, (const char *)rows->bytes + start, row_end(rows, row) - start, error));
    }
    return KWS_OK;
}

void sample_free(sample *self) {
    buffer_free(&self->bytes);
    buffer_free(&self->ends);
}
