#include "host/read/csv_sample.h"

#include <string.h>

#include "host/read/cuts.h"
#include "host/read/names.h"

enum {
    SAMPLE_BYTES = 64 << 10,  // records that start later are not looked at
    LONGEST_SAMPLE = 1 << 20, // that is read to see a second record
    MOST_TITLES = 8,
    PIPE_PATIENCE_MS = 200
};

static void sample_field(void *context, field value, uint32_t, int32_t column) {
    csv_sample *sample = context;
    sampled_record *record = &sample->records[sample->count];
    if (csv_is_blank(sample->text.bytes, value.start, value.end))
        return;
    record->filled = column + 1;
    sample->quotes_later_field |= column && value.kind == FIELD_QUOTED;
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

static bool is_set_apart(const csv_sample *sample, int32_t header) {
    return sample->records[header].start > sample->records[header - 1].end;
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
        bool set_apart = is_set_apart(sample, header);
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
    record_walk walk = {};
    TRY(mark_text(&sample->format, self->level, bytes, size, marks, &walk.text, error));
    sample->text = walk.text;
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

static text_span record_text(const csv_sample *sample, int32_t number) {
    const sampled_record *record = &sample->records[number];
    return (text_span){(const char *)sample->text.bytes + record->start, record->end - record->start};
}

// Whether there are titles that no column's name, blank line or `sep=` shows to be such.
static bool has_bare_title(const csv_sample *sample) {
    return sample->header && !header_of(sample)->named && !is_set_apart(sample, sample->header) &&
           !starts_with(record_text(sample, 0), "sep=");
}

bool title_may_be_header(const csv_sample *sample) {
    return sample->header == 1 && has_bare_title(sample);
}

// Whether every record from the header on has just its fields.
static bool is_even(const csv_sample *sample) {
    return count_fitting(sample, sample->header, header_of(sample)->width) == sample->count - sample->header;
}

// Whether the header's first delimiter has a space after it, as in a sentence.
static bool is_punctuated(const csv_sample *sample) {
    text_span header = record_text(sample, sample->header);
    const char *at = memchr(header.bytes, sample->format.delimiter, (size_t)header.size);
    return at && starts_with(span_from(header, at + 1 - header.bytes), " ");
}

// Whether the lines above the header may be the start of a single column, whose values hold the delimiter. Padding or
// a field in quotes would show otherwise, and values seldom hold tabs.
static bool may_be_one_column(const csv_sample *sample) {
    return has_bare_title(sample) && sample->records[0].width == 1 && !sample->quotes_later_field &&
           sample->format.delimiter != '\t';
}

// Chooses between a valid single column and a table below a title, by three signs of the first. Unless those agree,
// the choice is a guess.
static void weigh_title(csv_sample *column, const csv_sample *table) {
    text_span title = trim(record_text(table, 0));
    int signs = is_punctuated(table) + !is_even(table) + !memchr(title.bytes, ' ', (size_t)title.size);
    if (signs < 2)
        *column = *table;
    if (signs == 1 || signs == 2)
        column->rival = (char)(signs == 1 ? NO_DELIMITER : table->format.delimiter);
}

// Above zero if `one` fits a table better. It goes by their shares: a wrong delimiter misses the quotes, and makes many
// records of a field with many lines.
static int32_t lead_over(const csv_sample *one, const csv_sample *other) {
    if (!one->agreeing || !other->agreeing)
        return one->agreeing;
    if (header_of(one)->named != header_of(other)->named)
        return header_of(one)->named ? 1 : -1;
    int32_t lead = one->agreeing * other->count - other->agreeing * one->count;
    if (lead || other->format.delimiter != ',')
        return lead;
    lead = is_punctuated(other) - is_punctuated(one);
    return lead ? lead : header_of(one)->width - header_of(other)->width;
}

// Whether the worse sample is a table too. One that must take the better's header for a title has only found a column
// that holds its delimiter.
static bool is_rival(const csv_sample *worse, const csv_sample *better) {
    if (2 * worse->agreeing <= worse->count || better->format.delimiter == '\t' || header_of(better)->named)
        return false;
    if (is_punctuated(worse) != is_punctuated(better))
        return is_punctuated(better);
    return header_of(worse)->start <= header_of(better)->start;
}

static void keep_better(csv_sample *best, csv_sample other) {
    if (lead_over(&other, best) > 0) {
        if (may_be_one_column(&other) && header_of(best)->width == 1 && is_even(best)) {
            weigh_title(best, &other);
            return;
        }
        csv_sample worse = *best;
        *best = other;
        other = worse;
    }
    if (is_rival(&other, best))
        best->rival = (char)other.format.delimiter;
}

// Leaves the best sample, with its marks.
static kws_status choose_delimiter(input *self, buffer *marks, csv_sample *best, kws_error *error) {
    if (self->options.delimiter)
        return take_sample(self, self->options.delimiter, marks, best, error);
    TRY(take_sample(self, self->facts.delimiter, marks, best, error));
    for (const char *delimiter = ",\t;|"; *delimiter; delimiter++) {
        if (*delimiter == self->facts.delimiter)
            continue;
        csv_sample other;
        TRY(take_sample(self, *delimiter, marks, &other, error));
        keep_better(best, other);
    }
    // With commas left unquoted, a single column is no valid CSV, but people save it so.
    char rival = may_be_one_column(best) && is_punctuated(best) ? NO_DELIMITER : best->rival;
    TRY(take_sample(self, (char)best->format.delimiter, marks, best, error));
    best->rival = rival;
    return KWS_OK;
}

// A pipe gets a moment to deliver a full sample, so that it is read as the same file would be.
kws_status sample_csv(input *self, buffer *marks, csv_sample *sample, kws_error *error) {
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
