#include "host/write/arrow.h"

#include <stdlib.h>

#include "host/write/arrow_metadata.h"
#include "host/write/text.h"

// A record batch ends with the row that reaches either limit.
enum {
    BATCH_ROWS = 1 << 14,
    BATCH_TEXT = 1 << 23
};

#define SHORT_TEXT 16 // is copied whole, as a copy of a fixed size is faster than an exact one

typedef struct column_data {
    uint8_t bits[BATCH_ROWS / 8]; // set for true values, or for null text
    int64_t null_count;
    union {
        int32_t narrow[BATCH_ROWS + 2]; // numbers, or the offsets of text
        int64_t wide[BATCH_ROWS];
    };
    buffer text;
} column_data;

struct arrow_writer {
    const table_layout *layout;
    output *output;
    bool as_file;
    int64_t rows, text_bytes; // in the batch being filled
    buffer message, blocks, escaped;
    column_data columns[];
};

kws_status arrow_begin(const table_layout *layout, output *to, bool as_file, arrow_writer **made, kws_error *error) {
    arrow_writer *self = *made = calloc(1, sizeof *self + layout->count * sizeof(column_data));
    if (!self)
        return OUT_OF_MEMORY(error);
    self->layout = layout;
    self->output = to;
    self->as_file = as_file;
    if (as_file)
        TRY(output_write(to, "ARROW1\0", 8, error));
    TRY(arrow_schema_message(&self->message, layout, error));
    return output_write(to, self->message.data, self->message.size, error);
}

// Readers refuse a whole file for one string that is not UTF-8.
static kws_status escape_invalid(arrow_writer *self, column_data *column, kws_error *error) {
    if (is_ascii(column->text.data, column->text.size))
        return KWS_OK;
    buffer *escaped = &self->escaped;
    escaped->size = 0;
    for (int64_t row = 0, start = 0; row < self->rows; row++) {
        int32_t end = column->narrow[row + 1];
        TRY(append_escaped(escaped, (char *)column->text.data + start, end - start, STYLE_UTF8, error));
        if (escaped->size > INT32_MAX)
            return FAIL(error, KWS_ERROR_LIMIT, "%s: a value is too long for Arrow", self->output->name);
        column->narrow[row + 1] = escaped->size;
        start = end;
    }
    buffer original = column->text;
    column->text = *escaped;
    *escaped = original;
    return KWS_OK;
}

typedef struct batch_body {
    arrow_batch_shape shape;
    const void *parts[3 * MAX_COLUMNS];
} batch_body;

static void add_part(batch_body *body, const void *bytes, int64_t size) {
    arrow_batch_shape *shape = &body->shape;
    body->parts[shape->span_count] = bytes;
    shape->spans[shape->span_count++] = (arrow_span){shape->body_length, size};
    shape->body_length += round_up(size, 8);
}

// Turns the bits of nulls into those of valid values. The bits past the last row stay clear.
static void invert_bits(uint8_t *bits, int64_t count) {
    for (int64_t done = 0; done < count; done += 8)
        bits[done / 8] ^= 0xff >> (8 - MIN(count - done, 8));
}

static void add_column(batch_body *body, column_data *column, column_type type) {
    int64_t rows = body->shape.rows, bitmap = divide_up(rows, 8);
    body->shape.nodes[body->shape.node_count++] = (arrow_node){rows, column->null_count};
    if (column->null_count)
        invert_bits(column->bits, rows);
    add_part(body, column->bits, column->null_count ? bitmap : 0);
    if (type == COLUMN_BOOL)
        add_part(body, column->bits, bitmap);
    else if (type == COLUMN_INT64)
        add_part(body, column->wide, rows * sizeof(int64_t));
    else
        add_part(body, column->narrow, (rows + holds_text(type)) * sizeof(int32_t));
    if (holds_text(type))
        add_part(body, column->text.data, column->text.size);
}

static kws_status write_batch(arrow_writer *self, kws_error *error) {
    batch_body body = {.shape.rows = self->rows};
    for (int i = 0; i < self->layout->count; i++) {
        column_type type = self->layout->columns[i].type;
        int twin = self->layout->twin_of[i];
        if (type == COLUMN_TEXT && !twin)
            TRY(escape_invalid(self, &self->columns[i], error));
        add_column(&body, &self->columns[twin ? twin - 1 : i], type);
    }
    TRY(arrow_batch_message(&self->message, &body.shape, error));
    arrow_block block = {self->output->size, self->message.size, 0, body.shape.body_length};
    if (self->as_file)
        TRY(buffer_append(&self->blocks, &block, sizeof block, error));
    TRY(output_write(self->output, self->message.data, self->message.size, error));
    for (int i = 0; i < body.shape.span_count; i++) {
        int64_t size = body.shape.spans[i].length;
        TRY(output_write(self->output, body.parts[i], size, error));
        TRY(output_write(self->output, &(int64_t){0}, round_up(size, 8) - size, error));
    }
    for (int i = 0; i < self->layout->count; i++) {
        column_data *column = &self->columns[i];
        memset(column->bits, 0, sizeof column->bits);
        column->null_count = column->text.size = 0;
    }
    self->rows = self->text_bytes = 0;
    return KWS_OK;
}

static void set_bit(uint8_t *bits, int64_t index, bool value) {
    bits[index / 8] |= value << index % 8;
}

static void set_bits(uint8_t *bits, int64_t from, int64_t to) {
    for (; from < to && from % 8; from++)
        set_bit(bits, from, true);
    for (; from < to && to % 8; to--)
        set_bit(bits, to - 1, true);
    memset(bits + from / 8, 0xff, (to - from) / 8);
}

static void repeat_text(column_data *column, int64_t row, cell value, int64_t count) {
    char *to = buffer_end(&column->text);
    int32_t start = column->text.size, length = value.value, *ends = column->narrow + row + 1;
    for (int32_t i = 0; i < count; i++)
        ends[i] = start + (i + 1) * length;
    if (!value.bytes) {
        set_bits(column->bits, row, row + count);
        column->null_count += count;
        return;
    }
    memcpy(to, value.bytes, length);
    for (int64_t done = length, size = count * length; done < size; done *= 2)
        memcpy(to + done, to, MIN(done, size - done));
}

static void copy_text(column_data *column, int64_t row, const cell *cells, int64_t count, const char *readable_end) {
    char *text = column->text.data, *to = buffer_end(&column->text);
    for (int64_t i = 0; i < count; i++) {
        cell value = cells[i];
        if (!value.bytes) {
            set_bit(column->bits, row + i, true);
            column->null_count++;
        } else if (value.value <= SHORT_TEXT && (uintptr_t)value.bytes + SHORT_TEXT <= (uintptr_t)readable_end) {
            memcpy(to, value.bytes, SHORT_TEXT);
        } else {
            memcpy(to, value.bytes, value.value);
        }
        to += value.value;
        column->narrow[row + i + 1] = to - text;
    }
}

static kws_status add_text(column_data *column, int64_t row, const column_cells *from, int64_t first, int64_t count,
                           int64_t size, kws_error *error) {
    TRY(buffer_reserve(&column->text, column->text.size + size + SHORT_TEXT, error));
    if (from->repeats)
        repeat_text(column, row, *from->cells, count);
    else
        copy_text(column, row, from->cells + first, count, from->readable_end);
    column->text.size += size;
    return KWS_OK;
}

static void add_numbers(column_data *column, column_type type, int64_t row, const cell *cells, int64_t step,
                        int64_t count) {
    for (int64_t i = 0; type == COLUMN_INT32 && i < count; i++)
        column->narrow[row + i] = cells[i * step].value;
    for (int64_t i = 0; type == COLUMN_INT64 && i < count; i++)
        column->wide[row + i] = cells[i * step].value;
    for (int64_t i = 0; type == COLUMN_BOOL && i < count; i++)
        set_bit(column->bits, row + i, cells[i * step].value);
}

// Gives the size of all the text in `count` rows from `first` on, and puts each column's in `sizes`.
static int64_t measure_text(const table_layout *layout, const column_cells *columns, int64_t first, int64_t count,
                            int64_t *sizes) {
    int64_t total = 0;
    for (int i = 0; i < layout->count; i++) {
        int64_t size = 0;
        if (layout->twin_of[i])
            size = sizes[layout->twin_of[i] - 1];
        else if (holds_text(layout->columns[i].type) && columns[i].repeats)
            size = count * columns[i].cells->value;
        else if (holds_text(layout->columns[i].type))
            for (int64_t row = first; row < first + count; row++)
                size += columns[i].cells[row].value;
        total += sizes[i] = size;
    }
    return total;
}

kws_status arrow_add(arrow_writer *self, const column_cells *columns, int64_t count, kws_error *error) {
    for (int64_t first = 0, part; first < count; first += part) {
        int64_t sizes[MAX_COLUMNS] = {}, text_bytes;
        part = MIN(count - first, BATCH_ROWS - self->rows);
        while ((text_bytes = self->text_bytes + measure_text(self->layout, columns, first, part, sizes)) >=
                   BATCH_TEXT &&
               part > 1)
            part /= 2;
        for (int i = 0; i < self->layout->count; i++) {
            int64_t step = !columns[i].repeats;
            const cell *cells = columns[i].cells + first * step;
            column_type type = self->layout->columns[i].type;
            if (self->layout->twin_of[i])
                continue;
            if (holds_text(type))
                TRY(add_text(&self->columns[i], self->rows, &columns[i], first, part, sizes[i], error));
            else
                add_numbers(&self->columns[i], type, self->rows, cells, step, part);
        }
        self->rows += part;
        self->text_bytes = text_bytes;
        if (self->rows == BATCH_ROWS || text_bytes >= BATCH_TEXT)
            TRY(write_batch(self, error));
    }
    return KWS_OK;
}

kws_status arrow_end(arrow_writer *self, kws_error *error) {
    if (self->rows)
        TRY(write_batch(self, error));
    TRY(output_write(self->output, (uint32_t[]){UINT32_MAX, 0}, 8, error));
    if (!self->as_file)
        return KWS_OK;
    TRY(arrow_footer(&self->message, self->layout, &self->blocks, error));
    return output_write(self->output, self->message.data, self->message.size, error);
}

void arrow_free(arrow_writer *self) {
    if (!self)
        return;
    for (int i = 0; i < self->layout->count; i++)
        buffer_free(&self->columns[i].text);
    buffer_free(&self->message);
    buffer_free(&self->blocks);
    buffer_free(&self->escaped);
    free(self);
}
