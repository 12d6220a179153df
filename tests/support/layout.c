#include "tests/support/layout.h"

#include <string.h>

static bool has_gaps(const test_row *rows, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (rows[i].start != rows[i - 1].end)
            return true;
    return false;
}

static void append_offset(buffer *offsets, int32_t bits, int64_t value) {
    if (bits == 32)
        APPEND_ITEM(offsets, int32_t, value);
    else
        APPEND_ITEM(offsets, int64_t, value);
}

static void place_offsets(layout *self, const test_row *rows, rng *random) {
    int64_t count = self->rows.count;
    int32_t bits = self->rows.offset_bits;
    bool with_ends = has_gaps(rows, count) || random_chance(random, 10);
    buffer offsets = {}, ends = {};
    for (int64_t i = 0; i < count; i++) {
        append_offset(&offsets, bits, rows[i].start);
        append_offset(&ends, bits, rows[i].end);
    }
    if (with_ends)
        self->ends = place(self->rows.memory, ends.data, ends.size, random_between(random, 0, 3) * bits / 8);
    else
        append_offset(&offsets, bits, count ? rows[count - 1].end : 0);
    self->offsets = place(self->rows.memory, offsets.data, offsets.size, random_between(random, 0, 3) * bits / 8);
    buffer_free(&offsets);
    buffer_free(&ends);
}

// Starts from random bits, since those before the first row and after the last must not matter.
static placed place_bitmap(const layout *self, const test_row *rows, bool validity, rng *random) {
    int64_t first = validity ? self->rows.validity_offset : 0, size = divide_up(first + self->rows.count, 8);
    uint8_t *bits = allocate(size);
    memset(bits, random_between(random, 0, 255), size);
    bool needed = random_chance(random, 10);
    for (int64_t i = 0; i < self->rows.count; i++) {
        bool marked = validity ? rows[i].null : rows[i].skip;
        int64_t bit = first + i;
        bits[bit / 8] = (bits[bit / 8] & ~(1 << bit % 8)) | (marked != validity) << bit % 8;
        needed |= marked;
    }
    placed bitmap = needed ? place(self->rows.memory, bits, size, random_between(random, 0, 3)) : (placed){};
    free(bits);
    return bitmap;
}

layout layout_new(const problem *source, kws_memory memory, rng *random) {
    layout self = {.rows = {.size = source->text.size, .count = ITEM_COUNT(&source->rows, test_row), .memory = memory}};
    self.rows.offset_bits = RANDOM_OF(random, 32, 64);
    self.rows.validity_offset = RANDOM_OF(random, 0, 0, 3, 77);
    size_t skew = random_chance(random, 50) ? 0 : random_between(random, 1, 17);
    self.bytes = place(memory, source->text.data, source->text.size, skew);
    place_offsets(&self, source->rows.data, random);
    self.validity = place_bitmap(&self, source->rows.data, true, random);
    self.skip = place_bitmap(&self, source->rows.data, false, random);
    self.rows.bytes = self.bytes.data;
    self.rows.offsets = self.offsets.data;
    self.rows.ends = self.ends.data;
    self.rows.validity = self.validity.data;
    self.rows.skip = self.skip.data;
    return self;
}

void layout_free(layout *self) {
    unplace(&self->bytes);
    unplace(&self->offsets);
    unplace(&self->ends);
    unplace(&self->validity);
    unplace(&self->skip);
}
