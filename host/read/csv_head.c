// Settles a CSV's format, header and columns, from a sample of its first records.
#include <string.h>

#include "automaton/rows.h"
#include "host/read/csv_sample.h"
#include "host/read/names.h"

typedef struct head_reading {
    kept_fields *kept;
    const marked_text *text;
    kws_status status;
} head_reading;

static void keep_field(void *context, field value, uint32_t, int32_t) {
    head_reading *reading = context;
    kept_fields *kept = reading->kept;
    int32_t end = (int32_t)kept->text.size + value.size;
    if (append_unescaped(reading->text, value, &kept->text, nullptr) ||
        buffer_append(&kept->offsets, &end, sizeof end, nullptr) ||
        buffer_append(&kept->sources, &value, sizeof value, nullptr))
        reading->status = KWS_ERROR_MEMORY;
}

static void keep_filled_field(void *context, field value, uint32_t role, int32_t column) {
    if (!csv_is_blank(((head_reading *)context)->text->bytes, value.start, value.end))
        keep_field(context, value, role, column);
}

// Walks on up to `end`, and makes rows of the fields that `keep` keeps.
static kws_status keep_rows(const record_format *format, record_walk *walk, int32_t end, field_taker keep,
                            kept_fields *kept, kws_rows *rows, kws_error *error) {
    TRY(buffer_append(&kept->offsets, &(int32_t){0}, sizeof(int32_t), error));
    head_reading reading = {kept, &walk->text, KWS_OK};
    while (walk->at < end)
        (void)csv_walk(format, walk, keep, &reading);
    *rows = (kws_rows){.bytes = kept->text.data,
                       .size = (int64_t)kept->text.size,
                       .count = (int64_t)(kept->sources.size / sizeof(field)),
                       .offsets = kept->offsets.data,
                       .offset_bits = 32};
    return reading.status ? OUT_OF_MEMORY(error) : KWS_OK;
}

static kws_status keep_header(input *self, const csv_sample *sample, kws_error *error) {
    const sampled_record *header = header_of(sample);
    input_facts *facts = &self->facts;
    record_walk walk = {.text = sample->text};
    TRY(keep_rows(&sample->format, &walk, header->start, keep_filled_field, &self->title, &facts->title_rows, error));
    TRY(keep_rows(&sample->format, &walk, header->end, keep_field, &self->header, &facts->header_rows, error));
    TRY(buffer_append(&self->sample, sample->text.bytes, (size_t)header->end, error));
    facts->title_sources = self->title.sources.data;
    facts->title = (text_span){self->sample.data, header->start};
    facts->header = (text_span){facts->title.bytes + header->start, header->end - header->start};
    facts->titles_doubtful = sample->doubtful;
    facts->header_lines = walk.newlines;
    facts->title_may_be_header = title_may_be_header(sample);
    facts->header_assumed = self->options.header == HEADER_AUTO;
    self->ahead.at = (size_t)header->end;
    return KWS_OK;
}

text_span header_field(const input_facts *facts, int64_t column) {
    const kws_rows *rows = &facts->header_rows;
    int64_t start = row_start(rows, column);
    return (text_span){(const char *)rows->bytes + start, row_end(rows, column) - start};
}

static kws_status lacks_column(const input *self, const char *name, kws_error *error) {
    const input_facts *facts = &self->facts;
    if (!facts->header.size)
        return FAIL(error, KWS_ERROR_ARGUMENT, "no column '%s': without a header, the columns are 1 to %d", name,
                    self->format.role_count);
    name_list names = {};
    for (int64_t column = 0; column < facts->header_rows.count && !names.full; column++)
        name_list_add(&names, header_field(facts, column));
    const char *advice = self->purpose == OPEN_LIST ? "; for one keyword a line, give --list-format lines" : "";
    if (!facts->quoted && starts_with(facts->header, "\""))
        advice =
            self->purpose == OPEN_LIST ? "; a list with tabs can't have quotes" : "; they are quoted, so give --quote";
    return FAIL(error, KWS_ERROR_ARGUMENT, "no column '%s'; the columns are %s%s", name, names.text, advice);
}

// Every column of a repeated name gets the role.
static kws_status give_role(input *self, const char *name, uint8_t role, kws_error *error) {
    uint8_t *roles = self->roles.data;
    int64_t number = column_number(name);
    if (number >= 1 && number <= self->format.role_count) {
        roles[number - 1] |= role;
        return KWS_OK;
    }
    bool found = false;
    for (int64_t column = 0; column < self->facts.header_rows.count; column++) {
        if (is_named(header_field(&self->facts, column), name)) {
            roles[column] |= role;
            found = true;
        }
    }
    self->facts.header_assumed &= !found;
    return found ? KWS_OK : lacks_column(self, name, error);
}

static kws_status choose_columns(input *self, const csv_sample *sample, kws_error *error) {
    const input_options *options = &self->options;
    record_format *format = &self->format;
    int32_t width = header_of(sample)->width;
    bool tabs = format->delimiter == '\t';
    format->fewest_fields = tabs ? width : 0;
    format->most_fields = tabs || options->header != HEADER_NO ? width : INT32_MAX;
    for (int32_t i = 0; format->most_fields == INT32_MAX && i < sample->count; i++)
        width = MAX(width, sample->records[i].width);
    TRY(buffer_reserve(&self->roles, (size_t)width, error));
    format->roles = memset(self->roles.data, 0, (size_t)width);
    format->role_count = width;
    format->common_role = options->column_count ? 0 : ROLE_ROW;
    for (size_t i = 0; i <= options->column_count; i++)
        if (wanted_name(options, i))
            TRY(give_role(self, wanted_name(options, i), i < options->column_count ? ROLE_ROW : ROLE_KEY, error));
    return KWS_OK;
}

// `*line` gets the line that an error is about.
static kws_status settle(input *self, buffer *marks, int64_t *line, kws_error *error) {
    char delimiter = self->options.delimiter;
    if (delimiter == '"' || delimiter == '\n' || delimiter == '\r')
        return FAIL(error, KWS_ERROR_ARGUMENT, "the delimiter can't be a quote or a line end");
    csv_sample sample;
    TRY(sample_csv(self, marks, &sample, error));
    self->format = sample.format;
    self->facts.delimiter = (char)sample.format.delimiter;
    self->facts.rival_delimiter = sample.rival;
    self->facts.quoted = sample.format.quoted;
    if (!sample.count)
        return KWS_OK;
    if (self->options.header != HEADER_NO) {
        const sampled_record *header = header_of(&sample);
        if (header->fault) {
            *line = header->line + 1;
            describe_fault(self, header->fault, header->width, error);
            return error->status;
        }
        TRY(keep_header(self, &sample, error));
    }
    return choose_columns(self, &sample, error);
}

kws_status read_csv_head(input *self, kws_error *error) {
    buffer marks = {};
    int64_t line = 0;
    kws_status status = settle(self, &marks, &line, error);
    buffer_free(&marks);
    return status ? locate_error(error, self->name, line) : KWS_OK;
}
