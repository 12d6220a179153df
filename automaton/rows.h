// Reading kws_rows, wherever they are.
#pragma once

#include "automaton/base.h"

SHARED int64_t offset_at(const void *offsets, int32_t bits, int64_t index) {
    return bits == 32 ? ((const int32_t *)offsets)[index] : ((const int64_t *)offsets)[index];
}

SHARED int64_t row_start(const kws_rows *rows, int64_t row) {
    return offset_at(rows->offsets, rows->offset_bits, row);
}

SHARED int64_t row_end(const kws_rows *rows, int64_t row) {
    return rows->ends ? offset_at(rows->ends, rows->offset_bits, row) : row_start(rows, row + 1);
}

SHARED bool bit_at(const uint8_t *bits, int64_t index) {
    return bits[index >> 3] >> (index & 7) & 1;
}

SHARED bool row_is_skipped(const kws_rows *rows, int64_t row) {
    return (rows->validity && !bit_at(rows->validity, rows->validity_offset + row)) ||
           (rows->skip && bit_at(rows->skip, row));
}

// The first row from `low` up to `high` that ends after `position`, or `high`.
SHARED int64_t row_ending_after(const kws_rows *rows, int64_t low, int64_t high, int64_t position) {
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (row_end(rows, middle) > position)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// What is wrong with a row's offsets, if anything. `floor` is where the row before it ends, or 0.
SHARED kws_status check_row(int64_t floor, int64_t start, int64_t end, int64_t size) {
    if (start < floor || end < start || end > size)
        return KWS_ERROR_ROWS;
    return end - start > KWS_MAX_ROW_BYTES ? KWS_ERROR_LIMIT : KWS_OK;
}

SHARED uint8_t row_code(bool skipped, int64_t count, int64_t capacity) {
    if (skipped)
        return KWS_ROW_SKIPPED;
    return count > capacity ? KWS_ROW_OVERFLOW : KWS_ROW_OK;
}
