// What the first records of a CSV show: its delimiter, its line ends, any title, and the header.
#include <stdlib.h>
#include <string.h>

#include "automaton/csv.h"
#include "automaton/rows.h"
#include "host/read/cuts.h"
#include "host/read/names.h"
#include "host/read/reader.h"

enum {
    SAMPLE_RECORDS = 40,
    SAMPLE_BYTES = 64 << 10,  // records that start later are not looked at
    LONGEST_SAMPLE = 1 << 20, // that is read to see a second record
    MOST_TITLES = 8,
    PIPE_PATIENCE_MS = 200
};

typedef struct sampled_record {
    int32_t start, end, line;
    int32_t width;
    int32_t filled; // its width without the blank fields at its end
    bool named;     // a field is the name of a wanted column
    record_fault fault;
} sampled_record;

// The first records, as one delimiter would have them.
typedef struct csv_sample {
    const input_options *options;
    record_format format;
    marked_text text;
    sampled_record records[SAMPLE_RECORDS];
    int32_t count;
    int32_t header;   // the first record that is not a title
    bool doubtful;    // the titles may as well be the records of one column
    int32_t agreeing; // how many records from that one on have several fields, and no more than it has
} csv_sample;

// The column that a name is the number of, from 1, or 0.
static int64_t column_number(const char *name) {
    return name[strspn(name, "0123456789")] ? 0 : strtoll(name, NULL, 10);
}

static void sample_field(void *context, field value, uint32_t role, int32_t column) {
    (void)role;
    csv_sample *sample = context;
    sampled_record *record = &sample->records[sample->count];
    if (csv_is_blank(sample->text.bytes, value.start, value.end))
        return;
    record->filled = column + 1;
    text_span text = {(const char *)sample->text.bytes + value.start, value.end - value.start};
    for (size_t i = 0; i <= sample->options->column_count; i++) {
        const char *name = wanted_name(sample->options, i);
        record->named |= name && !column_number(name) && is_named(text, name);
    }
}

static int32_t count_fitting(const csv_sample *sample, int32_t header, int32_t least_width) {
    int32_t count = 0;
    for (const sampled_record *record = &sample->records[header]; record < sample->records + sample->count; record++)
        count += !record->fault && record->width >= least_width && record->width <= sample->records[header].width;
    return count;
}

// Titles have one field, which a spreadsheet pads with empty ones. They count as such only above a table: otherwise a
// single column would lose every record down to the first that holds a delimiter.
static void find_header(csv_sample *sample) {
    const sampled_record *records = sample->records;
    int32_t header = 0, titles = 0;
    while (header < sample->count && records[header].filled <= 1 && !records[header].named)
        titles += records[header++].filled;
    if (header && header < sample->count && titles <= MOST_TITLES && sample->options->header != HEADER_NO) {
        int32_t agreeing = count_fitting(sample, header, records[header].width);
        bool is_table = 2 * agreeing > sample->count - header && (agreeing > 1 || titles <= 1);
        bool set_apart = records[header].start > records[header - 1].end;
        bool doubtful = titles > 1 && !set_apart && records[header - 1].filled && !records[header].named;
        bool overruled = doubtful && sample->options->header == HEADER_YES;
        if (!overruled && (records[header].width > 1 ? is_table || records[header].named : set_apart)) {
            sample->header = header;
            sample->doubtful = doubtful;
        }
    }
    sample->agreeing = count_fitting(sample, sample->header, 2);
}

// Old Mac programs end lines with a carriage return alone.
static uint8_t find_newline(const input *self, const record_format *format) {
    const char *text = self->ahead.bytes.data;
    size_t size = self->ahead.bytes.size;
    uint32_t state = CSV_START;
    for (size_t at = 0; at < MIN(size, SAMPLE_BYTES); at++) {
        state = csv_apply(csv_byte_map(format, (uint8_t)text[at]), state);
        if (state == CSV_QUOTED || (text[at] != '\r' && text[at] != '\n'))
            continue;
        while (at < size && text[at] == '\r')
            at++;
        return (at < size ? text[at] != '\n' : is_all_ahead(self)) ? '\r' : '\n';
    }
    return '\n';
}

static kws_status take_sample(input *self, char delimiter, buffer *marks, csv_sample *sample, kws_error *error) {
    const char *bytes = self->ahead.bytes.data;
    int64_t size = (int64_t)self->ahead.bytes.size;
    *sample = (csv_sample){.options = &self->options,
                           .format = {.newline = '\n',
                                      .common_role = ROLE_ROW,
                                      .delimiter = (uint8_t)delimiter,
                                      .quoted = delimiter != '\t' || self->options.quote,
                                      .most_fields = INT32_MAX}};
    sample->format.newline = find_newline(self, &sample->format);
    uint32_t state = CSV_START;
    if (!is_all_ahead(self))
        size = last_cut(&sample->format, bytes, size, &state);
    TRY(mark_text(&sample->format, self->level, bytes, size, marks, &sample->text, error));
    record_walk walk = {.text = sample->text};
    while (walk.at < size && sample->count < SAMPLE_RECORDS && (walk.at < SAMPLE_BYTES || sample->count < 2)) {
        sampled_record *record = &sample->records[sample->count];
        *record = (sampled_record){.start = walk.at, .line = walk.newlines};
        record->fault = csv_walk(&sample->format, &walk, sample_field, sample);
        record->end = walk.at;
        record->width = walk.detail;
        if (record->fault)
            record->filled = 2; // never a title
        sample->count += record->fault != FAULT_BLANK;
    }
    find_header(sample);
    return KWS_OK;
}

static bool is_better(const csv_sample *one, const csv_sample *other) {
    if (!one->agreeing)
        return false;
    const sampled_record *mine = &one->records[one->header], *theirs = &other->records[other->header];
    if (mine->named != theirs->named)
        return mine->named;
    // By their shares: a wrong delimiter misses the quotes, and makes many records of a field with many lines.
    int32_t lead = one->agreeing * other->count - other->agreeing * one->count;
    if (lead || !other->agreeing)
        return lead >= 0;
    return other->format.delimiter == ',' && mine->width > theirs->width;
}

// Leaves the best sample, with its marks.
static kws_status choose_delimiter(input *self, buffer *marks, csv_sample *best, kws_error *error) {
    char chosen = self->options.delimiter;
    if (!chosen) {
        TRY(take_sample(self, self->facts.delimiter, marks, best, error));
        for (const char *delimiter = ",\t;|"; *delimiter; delimiter++) {
            csv_sample other;
            TRY(take_sample(self, *delimiter, marks, &other, error));
            if (is_better(&other, best))
                *best = other;
        }
        chosen = (char)best->format.delimiter;
    }
    return take_sample(self, chosen, marks, best, error);
}

// A pipe gets a moment to deliver a full sample, so that it is read as the same file would be.
static kws_status sample_head(input *self, buffer *marks, csv_sample *sample, kws_error *error) {
    int32_t needed = self->options.header == HEADER_NO ? 1 : 2;
    for (;;) {
        TRY(choose_delimiter(self, marks, sample, error));
        size_t size = self->ahead.bytes.size;
        bool enough = sample->count - sample->header >= needed || (sample->count && size >= LONGEST_SAMPLE);
        if (is_all_ahead(self) || (enough && (sample->count == SAMPLE_RECORDS || size >= SAMPLE_BYTES)))
            return KWS_OK;
        if (self->failure.status)
            return sample->count ? KWS_OK : FAIL(error, self->failure.status, "%s", self->failure.message);
        if (!read_ahead(self, enough ? PIPE_PATIENCE_MS : WAIT_FOREVER) && enough && !is_all_ahead(self))
            return KWS_OK;
        while (self->ahead.bytes.size < 2 * size && read_ahead(self, size < SAMPLE_BYTES ? 0 : PIPE_PATIENCE_MS))
            continue; // or a long record would be sampled over and over
    }
}

typedef struct head_reading {
    kept_fields *kept;
    const marked_text *text;
    kws_status status;
} head_reading;

static void keep_field(void *context, field value, uint32_t role, int32_t column) {
    (void)role, (void)column;
    head_reading *reading = context;
    kept_fields *kept = reading->kept;
    int32_t end = (int32_t)kept->text.size + value.size;
    if (append_unescaped(reading->text, value, &kept->text, NULL) ||
        buffer_append(&kept->offsets, &end, sizeof end, NULL) ||
        buffer_append(&kept->sources, &value, sizeof value, NULL))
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
    const sampled_record *header = &sample->records[sample->header];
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
    name_list names = {0};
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
    int32_t width = sample->records[sample->header].width;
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
    TRY(sample_head(self, marks, &sample, error));
    self->format = sample.format;
    self->facts.delimiter = (char)sample.format.delimiter;
    self->facts.quoted = sample.format.quoted;
    if (!sample.count)
        return KWS_OK;
    if (self->options.header != HEADER_NO) {
        const sampled_record *header = &sample.records[sample.header];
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
    buffer marks = {0};
    int64_t line = 0;
    kws_status status = settle(self, &marks, &line, error);
    buffer_free(&marks);
    return status ? locate_error(error, self->name, line) : KWS_OK;
}
