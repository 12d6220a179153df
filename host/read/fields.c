// A close look at one record: its fields, their columns and places in the source, or what is wrong with it.
#include <stdio.h>
#include <string.h>

#include "automaton/csv.h"
#include "automaton/rows.h"
#include "automaton/unescape.h"
#include "host/read/names.h"
#include "host/read/record_work.h"

static void describe_field_count(const input *self, int32_t count, kws_error *why) {
    const record_format *format = &self->format;
    describe_error(why, KWS_ERROR_FORMAT, "this record has %d field%s, but the %s has %d%s", count,
                   count == 1 ? "" : "s", self->facts.header.size ? "header" : "first", format->most_fields,
                   !format->quoted             ? "; if its fields are quoted, give --quote"
                   : format->delimiter == '\t' ? " (with --quote)"
                                               : "; a field that holds the delimiter must start with a quote");
}

void describe_fault(const input *self, record_fault fault, int32_t detail, kws_error *why) {
    static const char *const causes[] = {
        [FAULT_OPEN_QUOTE] = "a quote that opens a field of this record is never closed",
        [FAULT_AFTER_QUOTE] = "text follows a field's closing quote; a quote inside a quoted field must be doubled",
        [FAULT_NO_VALUE] = "expected a value",
        [FAULT_NO_KEY] = "expected a key in double quotes",
        [FAULT_NO_COLON] = "expected a colon",
        [FAULT_NO_COMMA] = "expected a comma or a closing bracket",
        [FAULT_AFTER_VALUE] = "text follows the value",
        [FAULT_OPEN_STRING] = "a string is not closed",
        [FAULT_CONTROL] = "a control character in a string is not escaped",
        [FAULT_ESCAPE] = "bad escape"};
    if (fault == FAULT_FIELD_COUNT)
        describe_field_count(self, detail, why);
    else if (fault == FAULT_DEPTH)
        describe_error(why, KWS_ERROR_LIMIT, "JSON is nested deeper than the limit of 1,000");
    else if (!self->format.json)
        describe_error(why, KWS_ERROR_FORMAT, "%s", causes[fault]);
    else
        describe_error(
            why, KWS_ERROR_FORMAT, "malformed JSON at byte %d of the line: %s%s", detail + 1, causes[fault],
            detail <= 2 || fault == FAULT_AFTER_VALUE || fault == FAULT_NO_VALUE
                ? "; each line must be one whole value and end in a line feed, as `jq -c .` writes, or `jq -c '.[]'` for an array"
                : "");
}

kws_status append_unescaped(const marked_text *text, field value, buffer *to, kws_error *error) {
    TRY(buffer_reserve(to, to->size + (size_t)value.size + BATCH_PADDING, error));
    unescape(text, value, (uint8_t *)to->data + to->size);
    to->size += (size_t)value.size;
    return KWS_OK;
}

typedef struct opening {
    record_work *work;
    record_walk walk;
    const kws_rows *rows;
    int64_t row;       // the next one
    int32_t start;     // of the record in the batch
    int32_t named_key; // where the key is that the last JSON path ended in
    kws_status status;
} opening;

// `columns` moves as it grows, so its names have no `bytes` until point_at_columns. A size of -1 repeats the last name.
static kws_status name_column(opening *self, int32_t place, text_span *column) {
    const input *source = self->work->source;
    buffer *columns = &self->work->columns;
    size_t before = columns->size;
    if (source->format.json) {
        while (place && self->walk.frames[place - 1].closer != '}')
            place--;
        int32_t key = place ? self->walk.frames[place - 1].key : 0;
        *column = (text_span){nullptr, -1};
        if (key == self->named_key)
            return KWS_OK;
        self->named_key = key;
        TRY(append_json_path(&self->walk, place, columns, nullptr));
    } else {
        *column =
            place < source->facts.header_rows.count ? trim_field(header_field(&source->facts, place)) : (text_span){};
        if (column->size)
            return KWS_OK;
        char number[16];
        TRY(buffer_append(columns, number, (size_t)snprintf(number, sizeof number, "%d", place + 1), nullptr));
    }
    *column = (text_span){nullptr, (int64_t)(columns->size - before)};
    return KWS_OK;
}

static void point_at_columns(field_view *fields, int64_t count, const char *names) {
    for (int64_t i = 0; i < count; i++) {
        text_span *column = &fields[i].column;
        if (column->size < 0) {
            *column = fields[i - 1].column;
        } else if (!column->bytes) {
            column->bytes = names;
            names += column->size;
        }
    }
}

static kws_status open_field(opening *self, field value, uint32_t role, int32_t place) {
    record_work *work = self->work;
    field_view view = {.source = value, .text = {(const char *)self->walk.text.bytes + value.start, value.size}};
    view.source.start += self->start;
    view.source.end += self->start;
    if (role & ROLE_ROW && self->rows->memory == KWS_MEMORY_HOST) {
        view.text.bytes = (const char *)self->rows->bytes + row_start(self->rows, self->row++);
    } else if (value.size != value.end - value.start) {
        view.text.bytes = (char *)work->field_text.data + work->field_text.size; // it has room for the whole record
        TRY(append_unescaped(&self->walk.text, value, &work->field_text, nullptr));
    }
    if (role & ROLE_KEY && !work->view.key.bytes)
        work->view.key = view.text;
    if (!(role & ROLE_ROW))
        return KWS_OK;
    TRY(name_column(self, place, &view.column));
    return buffer_append(&work->fields, &view, sizeof view, nullptr);
}

static void take_field(void *context, field value, uint32_t role, int32_t place) {
    opening *self = context;
    if (!self->status)
        self->status = open_field(self, value, role, place);
}

static kws_status open_fields(const record_index *index, record_span span, kws_error *error) {
    record_work *work = index->work;
    const record_format *format = &work->source->format;
    int32_t size = span.end - span.start;
    opening self = {.work = work,
                    .walk = {.frames = work->frames, .most_depth = JSON_MOST_DEPTH, .seen = work->seen.data},
                    .rows = &index->rows,
                    .row = span.first_row,
                    .start = span.start,
                    .named_key = -1};
    TRY(mark_text(format, work->source->level, work->text.bytes + span.start, size, &work->marks, &self.walk.text,
                  error));
    TRY(buffer_reserve(&work->field_text, (size_t)size + BATCH_PADDING, error));
    TRY(buffer_reserve(&work->columns, 1, error));
    if (format->json)
        (void)json_walk(format, &self.walk, take_field, &self);
    else
        (void)csv_walk(format, &self.walk, take_field, &self);
    return self.status ? OUT_OF_MEMORY(error) : KWS_OK;
}

static kws_status open_line(const record_index *self, int64_t row, kws_error *error) {
    int32_t start = (int32_t)row_start(&self->rows, row), end = (int32_t)row_end(&self->rows, row);
    field_view view = {{start, end, end - start, FIELD_PLAIN}, {self->work->text.bytes + start, end - start}, {"", 0}};
    return buffer_append(&self->work->fields, &view, sizeof view, error);
}

kws_status record_open(record_index *self, int64_t record, record_view *view, kws_error *error) {
    record_work *work = self->work;
    if (work->opened != record) {
        work->opened = -1;
        work->view = (record_view){};
        work->fields.size = work->field_text.size = work->columns.size = 0;
        TRY(self->rows_are_records ? open_line(self, record, error)
                                   : open_fields(self, record_at(self, record), error));
        work->view.fields = work->fields.data;
        work->view.count = (int64_t)(work->fields.size / sizeof(field_view));
        point_at_columns(work->fields.data, work->view.count, work->columns.data);
        work->opened = record;
    }
    *view = work->view;
    return KWS_OK;
}

int64_t source_offset(source_cursor *self, int64_t offset, bool is_end) {
    field value = self->source;
    bool json = value.kind == FIELD_STRING;
    marked_text text = {.bytes = (const uint8_t *)self->text, .size = value.end};
    if (value.size == value.end - value.start)
        return value.start + offset;
    for (;;) {
        int32_t at = value.start + self->consumed;
        const char *next = memchr(self->text + at, json ? '\\' : '"', (size_t)(offset - self->decoded));
        int32_t plain = next ? (int32_t)(next - self->text) - at : (int32_t)offset - self->decoded;
        self->consumed += plain;
        self->decoded += plain;
        if (!next)
            return at + plain;
        escape found = json ? json_escape(&text, at + plain) : (escape){'"', 1, 2};
        if (self->decoded + found.size > offset)
            return at + plain + (is_end ? found.length : 0);
        self->consumed += found.length;
        self->decoded += found.size;
    }
}
