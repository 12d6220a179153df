#include "host/read/list.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "automaton/forms.h"
#include "automaton/options.h"
#include "host/dictionary_file.h"
#include "host/options.h"
#include "host/read/hosts.h"
#include "host/read/names.h"
#include "host/read/reader.h"
#include "host/read/records.h"

enum {
    LIST_BATCH_BYTES = 256 << 10
};

enum {
    KEYWORD_COLUMN,
    LABEL_COLUMN,
    OPTIONS_COLUMN,
    LIST_COLUMNS
};

typedef struct list_reader {
    const list_options *options;
    list_format format;
    kws_builder *builder;
    char stem[NAME_MAX + 1];
    input *source;
    input_batch batch;
    record_index records;
    buffer label;

    bool saw_quotes;
    bool is_compiled, can_map;
    buffer image; // of a compiled dictionary that is compressed, or comes from a pipe

    int64_t line; // the one being read, from 1
    int64_t entries, skipped, first_skipped;
    int64_t hosts_lines, remarks; // entries that a hosts or ad-block list would have
} list_reader;

static void warn(const list_reader *self, int64_t line, kws_error *message) {
    (void)locate_error(message, input_describe(self->source)->name, line);
    if (self->options->warn)
        self->options->warn(self->options->context, message->message);
}

static kws_status add_entry(list_reader *self, text_span text, const char *label, uint32_t options, kws_error *error) {
    size_t size = (size_t)text.size;
    TRY(self->options->allow ? kws_builder_allow(self->builder, text.bytes, size, options, error)
                             : kws_builder_add(self->builder, text.bytes, size, label, options, error));
    self->entries++;
    if (folds_to_nothing(text.bytes, size, options)) {
        kws_error message = {.message = "this entry folds to nothing, and so never matches"};
        warn(self, self->line, &message);
    }
    return KWS_OK;
}

static kws_status check_encoding(const list_reader *self, text_span text, kws_error *error) {
    if (self->format == LIST_RAW || valid_prefix(text) == text.size)
        return KWS_OK;
    return FAIL(error, KWS_ERROR_FORMAT,
                "the list is not valid UTF-8: name its encoding with --list-encoding, such as windows-1252");
}

// ---- Lists of lines ----

static kws_status add_hosts(list_reader *self, text_span line, kws_error *error) {
    uint32_t options = (self->options->options & ~(uint32_t)KWS_REGEX) | KWS_IGNORE_CASE; // a name is no pattern
    options |= options & BOUNDARY_OPTIONS ? 0 : KWS_BOUNDARY_DOMAIN;
    text_span names;
    bool skipped = !host_names(line, &names);
    char domain[DOMAIN_BYTES];
    for (host_word word = skipped ? HOST_END : next_host(&names, domain); word; word = next_host(&names, domain)) {
        skipped |= word == HOST_SKIPPED;
        if (word == HOST_DOMAIN)
            TRY(add_entry(self, span_of(domain), self->stem, options, error));
    }
    if (skipped && !self->skipped++)
        self->first_skipped = self->line;
    return KWS_OK;
}

static bool is_comment(text_span line) {
    int64_t hashes = 0;
    while (hashes < line.size && line.bytes[hashes] == '#')
        hashes++;
    text_span rest = span_from(line, hashes);
    return hashes && (!rest.size || trim(rest).size < rest.size);
}

static bool is_csv_header(text_span line) {
    int64_t start = 0;
    for (int64_t at = 0; at <= line.size; at++) {
        if (at < line.size && (!line.bytes[at] || !strchr(",;\t|", line.bytes[at])))
            continue;
        text_span name = trim((text_span){line.bytes + start, at - start});
        if (at - start < line.size && (is_named(name, "keyword") || is_named(name, "\"keyword\"")))
            return true;
        start = at + 1;
    }
    return false;
}

static kws_status add_line(list_reader *self, text_span line, kws_error *error) {
    TRY(check_encoding(self, line, error));
    line = self->format == LIST_RAW ? line : trim(line);
    if (!line.size || (self->format == LIST_LINES && is_comment(line)))
        return KWS_OK;
    if (self->format == LIST_HOSTS)
        return add_hosts(self, line, error);
    if (self->options->format == LIST_AUTO) {
        if (!self->entries && is_csv_header(line))
            return FAIL(error, KWS_ERROR_FORMAT,
                        "this looks like a header: give --list-format csv, or --list-format lines to take it as it is");
        self->hosts_lines += is_hosts_line(line);
        self->remarks += starts_with(line, "! ") || starts_with(line, "[Adblock");
    }
    return add_entry(self, line, self->stem, self->options->options, error);
}

// Except in raw lists, a carriage return ends a line too, as old Mac programs write them.
static kws_status add_lines(list_reader *self, kws_error *error) {
    const char *at = self->batch.text, *end = at + self->batch.size;
    for (const char *feed = nullptr; at < end; self->line++) {
        if (!feed || feed < at)
            feed = memchr(at, '\n', (size_t)(end - at));
        feed = feed ? feed : end;
        const char *stop = self->format == LIST_RAW ? nullptr : memchr(at, '\r', (size_t)(feed - at));
        stop = stop && stop + 1 < feed ? stop : feed;
        TRY(add_line(self, (text_span){at, stop - at}, error));
        at = stop + 1;
    }
    return KWS_OK;
}

// ---- CSV lists ----

// Spreadsheets quote a cell that holds a comma, even between tabs, where we take quotes for text.
static void check_quotes(list_reader *self, text_span keyword) {
    if (input_describe(self->source)->quoted || self->saw_quotes || keyword.size < 2 || keyword.bytes[0] != '"' ||
        keyword.bytes[keyword.size - 1] != '"')
        return;
    self->saw_quotes = true;
    kws_error message = {.message = "between tabs, these quotes are part of the keyword; save the list with commas"};
    warn(self, self->line, &message);
}

static kws_status add_record(list_reader *self, const record_view *record, const int64_t *columns, kws_error *error) {
    text_span cells[LIST_COLUMNS];
    for (int i = 0; i < LIST_COLUMNS; i++) {
        const field_view *cell = columns[i] < record->count ? &record->fields[columns[i]] : nullptr;
        cells[i] = cell ? cell->text : span_of("");
        TRY(check_encoding(self, cells[i], error));
        if (cell && (i != KEYWORD_COLUMN || cell->source.kind != FIELD_QUOTED))
            cells[i] = trim_field(cells[i]);
    }
    if (!cells[KEYWORD_COLUMN].size)
        return KWS_OK;
    check_quotes(self, cells[KEYWORD_COLUMN]);
    uint32_t options = self->options->options;
    if (cells[OPTIONS_COLUMN].size)
        TRY(options_parse(cells[OPTIONS_COLUMN].bytes, (size_t)cells[OPTIONS_COLUMN].size, &options, error));
    text_span label = cells[LABEL_COLUMN].size ? cells[LABEL_COLUMN] : span_of(self->stem);
    self->label.size = 0;
    TRY(buffer_append(&self->label, label.bytes, (size_t)label.size, error));
    TRY(buffer_append(&self->label, "", 1, error));
    return add_entry(self, cells[KEYWORD_COLUMN], self->label.data, options, error);
}

static kws_status add_records(list_reader *self, kws_error *error) {
    static const char *const names[LIST_COLUMNS] = {"keyword", "label", "options"};
    const input_facts *facts = input_describe(self->source);
    int64_t columns[LIST_COLUMNS] = {}, first_line = self->line;
    for (int i = 0; i < LIST_COLUMNS; i++)
        while (columns[i] < facts->header_rows.count && !is_named(header_field(facts, columns[i]), names[i]))
            columns[i]++;
    TRY(records_index(&self->records, self->source, &self->batch, error));
    if (self->records.bad_count) {
        self->line += bad_record_at(&self->records, 0, error).line;
        return error->status;
    }
    for (int64_t i = 0; i < self->records.count; i++) {
        record_view record;
        self->line = first_line + record_at(&self->records, i).line;
        TRY(record_open(&self->records, i, &record, error));
        TRY(add_record(self, &record, columns, error));
    }
    self->line = first_line + self->records.lines;
    return KWS_OK;
}

// ---- Whole lists ----

// What would be read as keywords that match nothing, or null.
static const char *mistaken_list(const list_reader *self) {
    text_span start = trim((text_span){self->batch.text, self->batch.size});
    if (input_describe(self->source)->wide_start)
        return "UTF-16 with no byte-order mark: give --list-encoding UTF-16LE or UTF-16BE";
    if (is_indented_json(start) ||
        (starts_with(start, "[\"") && start.size > 4 && starts_with(span_from(start, start.size - 2), "\"]")))
        return "JSON: pipe it through `jq -r '.[]'`";
    if (start.size >= 14 && strncasecmp(start.bytes, "<!doctype html", 14) == 0)
        return "a web page, as a failed download leaves: fetch the list again";
    return nullptr;
}

static kws_status add_batch(list_reader *self, kws_error *error) {
    if (self->is_compiled)
        return buffer_append(&self->image, self->batch.text, (size_t)self->batch.size, error);
    const char *mistake = self->options->format == LIST_AUTO && self->line == 1 ? mistaken_list(self) : nullptr;
    if (mistake)
        return FAIL(error, KWS_ERROR_FORMAT, "this looks like %s, or give --list-format lines to take it as it is",
                    mistake);
    return self->format == LIST_CSV ? add_records(self, error) : add_lines(self, error);
}

static kws_status add_all(list_reader *self, kws_error *error) {
    input_batch *batch = &self->batch;
    self->line = input_describe(self->source)->header_lines + 1;
    while (input_claim(self->source, LIST_BATCH_BYTES, batch)) {
        input_load(self->source, batch);
        self->is_compiled |= self->line == 1 && is_dictionary_file(batch->text, (size_t)batch->size);
        if (self->is_compiled && self->can_map)
            return KWS_OK;
        TRY(add_batch(self, error));
        if (batch->failure.status)
            return FAIL(error, batch->failure.status, "%s", batch->failure.message);
    }
    self->line = 0;
    if (2 * self->hosts_lines > self->entries - self->remarks)
        return FAIL(
            error, KWS_ERROR_FORMAT,
            "this looks like a hosts file or an ad-block list: give --list-format hosts, or --list-format lines "
            "to take it as it is");
    if (self->skipped) {
        kws_error message;
        describe_error(&message, KWS_OK, "skipped %lld rule%s that %s not just a domain, from this line on",
                       (long long)self->skipped, self->skipped == 1 ? "" : "s", self->skipped == 1 ? "is" : "are");
        warn(self, self->first_skipped, &message);
    }
    return KWS_OK;
}

static kws_status read_opened(list_reader *self, const char *path, kws_dictionary **compiled, kws_error *error) {
    const char *name = input_describe(self->source)->name;
    self->can_map = strcmp(path, "-") != 0 && stream_is_seekable(&self->source->stream);
    if (add_all(self, error))
        return locate_error(error, name, self->is_compiled ? 0 : self->line);
    if (self->is_compiled && self->can_map)
        return kws_dictionary_load(path, compiled, error);
    if (self->is_compiled && kws_dictionary_from_bytes(self->image.data, self->image.size, compiled, error))
        return locate_error(error, name, 0);
    return KWS_OK;
}

kws_status list_read(const char *path, const list_options *options, kws_builder *builder, list_summary *summary,
                     kws_error *error) {
    list_reader self = {.options = options, .format = options->format, .builder = builder};
    char delimiter;
    if (self.format == LIST_AUTO)
        self.format = format_of_path(path, &delimiter) == INPUT_CSV ? LIST_CSV : LIST_LINES;
    text_span stem = strcmp(path, "-") == 0 ? span_of("keyword") : stem_of_path(path);
    (void)snprintf(self.stem, sizeof self.stem, "%.*s", (int)stem.size, stem.bytes);

    input_options reading = {.format = INPUT_LINES, .encoding = options->encoding};
    if (self.format == LIST_CSV)
        reading = (input_options){.format = INPUT_CSV, .encoding = options->encoding, .key = "keyword"};
    *summary = (list_summary){};
    TRY(input_open_as(path, &reading, self.format == LIST_RAW ? OPEN_RAW_LIST : OPEN_LIST, &self.source, error));
    kws_error cause = {};
    kws_status status = read_opened(&self, path, &summary->compiled, &cause);
    if (status)
        describe_error(error, status, "%s", cause.message);
    summary->entries = self.entries;
    buffer_free(&self.label);
    buffer_free(&self.image);
    records_free(&self.records);
    input_batch_free(&self.batch);
    input_close(self.source);
    return status;
}
