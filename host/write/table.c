#include "host/write/table.h"

#include <strings.h>

#include "host/write/text.h"

enum {
    CELL_ROOM = 2 * GLUE_ROOM + INTEGER_ROOM, // for all but text
    LINES_BYTES = 1 << 16
};

// The first of each format is the one that we give to files.
static const struct {
    const char *extension;
    table_format format;
} extensions[] = {
    {".tsv", TABLE_AS_TSV},     {".csv", TABLE_AS_CSV},       {".jsonl", TABLE_AS_JSONL},
    {".arrow", TABLE_AS_ARROW}, {".ndjson", TABLE_AS_JSONL},  {".json", TABLE_AS_JSONL},
    {".ipc", TABLE_AS_ARROW},   {".feather", TABLE_AS_ARROW}, {".arrows", TABLE_AS_ARROW},
};

bool has_extension(const char *path, const char *extension) {
    size_t stem, length = strlen(extension);
    compression_of(path, &stem);
    return stem >= length && strncasecmp(path + stem - length, extension, length) == 0;
}

bool table_format_of(const char *path, table_format *format) {
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (has_extension(path, extensions[i].extension)) {
            *format = extensions[i].format;
            return true;
        }
    }
    return false;
}

const char *table_extension(table_format format) {
    return extensions[format].extension;
}

static bool is_one_of(char byte, const char *set) {
    return byte && strchr(set, byte);
}

// A spreadsheet takes a cell for a formula by its first sign, and in many countries splits cells at semicolons.
static char *put_csv_text(char *to, cell text, bool is_alone) {
    int64_t first = 0;
    while (first < text.value && is_one_of(text.bytes[first], " \t\r\n"))
        first++;
    bool quoted = is_alone && first == text.value; // readers drop a blank line
    for (int64_t i = 0; i < text.value; i++) {
        char byte = text.bytes[i];
        quoted |= byte == ',' || byte == ';' || byte == '"' || byte == '\t' || byte == '\n';
    }
    if (quoted)
        *to++ = '"';
    if (first < text.value && is_one_of(text.bytes[first], "=+-@"))
        *to++ = '\'';
    to = put_escaped(to, text.bytes, text.value, STYLE_CSV);
    if (quoted)
        *to++ = '"';
    return to;
}

static char *put_value(char *to, cell value, column_type type, const table_layout *layout) {
    table_format format = layout->format;
    if (type == COLUMN_BOOL)
        return value.value ? put_text(to, "true", 4) : put_text(to, "false", 5);
    if (!holds_text(type))
        return put_integer(to, value.value);
    if (format == TABLE_AS_CSV)
        return put_csv_text(to, value.bytes ? value : (cell){"", 0}, layout->count == 1);
    if (!value.bytes)
        return format == TABLE_AS_JSONL ? put_text(to, "null", 4) : to;
    if (format == TABLE_AS_TSV)
        return put_escaped(to, value.bytes, value.value, STYLE_TSV);
    *to++ = '"';
    to = put_escaped(to, value.bytes, value.value, STYLE_JSON);
    *to++ = '"';
    return to;
}

char *put_before_cell(char *to, const table_layout *layout, int column) {
    if (layout->format != TABLE_AS_JSONL)
        return column ? put_text(to, layout->format == TABLE_AS_TSV ? "\t" : ",", 1) : to;
    const char *name = layout->columns[column].name;
    to = put_text(to, column ? ",\"" : "{\"", 2);
    return put_text(put_text(to, name, strlen(name)), "\":", 2);
}

char *put_after_cell(char *to, const table_layout *layout, int column) {
    if (column < layout->count - 1)
        return to;
    return layout->format == TABLE_AS_JSONL ? put_text(to, "}\n", 2) : put_text(to, "\n", 1);
}

kws_status append_cells(buffer *to, const table_layout *layout, int first, int last, const cell *cells,
                        kws_error *error) {
    for (int i = first; i < last; i++) {
        size_t room = CELL_ROOM + (holds_text(layout->columns[i].type) ? cells[i].value * ESCAPE_GROWTH : 0);
        if (to->size + room > to->capacity)
            TRY(buffer_reserve(to, to->size + room, error));
        char *end = put_before_cell(buffer_end(to), layout, i);
        end = put_value(end, cells[i], layout->columns[i].type, layout);
        buffer_end_at(to, put_after_cell(end, layout, i));
    }
    return KWS_OK;
}

static kws_status write_lines(table_writer *self, kws_error *error) {
    size_t size = self->lines.size;
    self->lines.size = 0;
    return output_write(self->output, self->lines.data, size, error);
}

kws_status table_begin(table_writer *self, const table_layout *layout, output *to, kws_error *error) {
    table_free(self);
    self->layout = layout;
    self->output = to;
    if (layout->format == TABLE_AS_ARROW)
        return arrow_begin(layout, to, to->is_file && !has_extension(to->name, ".arrows"), &self->arrow, error);
    if (layout->format == TABLE_AS_JSONL)
        return KWS_OK;
    table_layout header = *layout;
    cell names[MAX_COLUMNS];
    for (int i = 0; i < layout->count; i++) {
        header.columns[i].type = COLUMN_TEXT;
        names[i] = (cell){layout->columns[i].name, strlen(layout->columns[i].name)};
    }
    TRY(append_cells(&self->lines, &header, 0, header.count, names, error));
    return write_lines(self, error);
}

kws_status table_add(table_writer *self, const cell *cells, kws_error *error) {
    if (self->arrow) {
        column_cells columns[MAX_COLUMNS];
        for (int i = 0; i < self->layout->count; i++)
            columns[i] = (column_cells){.cells = &cells[i]};
        return arrow_add(self->arrow, columns, 1, error);
    }
    TRY(append_cells(&self->lines, self->layout, 0, self->layout->count, cells, error));
    return self->lines.size >= LINES_BYTES ? write_lines(self, error) : KWS_OK;
}

kws_status table_end(table_writer *self, kws_error *error) {
    return self->arrow ? arrow_end(self->arrow, error) : write_lines(self, error);
}

void table_free(table_writer *self) {
    arrow_free(self->arrow);
    buffer_free(&self->lines);
    *self = (table_writer){};
}
