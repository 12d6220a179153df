// Opening an input, and refusing one that would be misread.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/read/names.h"
#include "host/read/reader.h"

enum {
    HEAD_BYTES = 64 << 10,
    CHECKED_BYTES = 8 << 10 // of the start, for valid UTF-8
};

kws_status locate_error(kws_error *error, const char *name, int64_t line) {
    kws_error cause = *error;
    char place[24] = "";
    if (line)
        (void)snprintf(place, sizeof place, ":%lld", (long long)line);
    return FAIL(error, cause.status, "%s%s: %s", name, place, cause.message);
}

bool read_ahead(input *self, int patience) {
    buffer *head = &self->ahead.bytes;
    // The head doubles only once it is full: moving it would be the largest cost of a small file.
    size_t room = head->size < HEAD_BYTES ? HEAD_BYTES + STREAM_LEAST_ROOM - head->size : head->size, got = 0;
    if (head->size > KWS_MAX_ROW_BYTES + 2)
        describe_error(&self->failure, KWS_ERROR_LIMIT, "the first record is longer than the limit of 1 GiB");
    room = MIN(room, KWS_MAX_ROW_BYTES / 8);
    if (self->failure.status || buffer_reserve(head, head->size + room + BATCH_PADDING, &self->failure) ||
        stream_read(&self->stream, (char *)head->data + head->size, room, patience, &got, &self->failure))
        return false;
    head->size += got;
    return got > 0;
}

bool is_all_ahead(const input *self) {
    return self->stream.ended;
}

static text_span text_ahead(const input *self) {
    return (text_span){self->ahead.bytes.data, (int64_t)self->ahead.bytes.size};
}

// Reads what is at hand, up to about HEAD_BYTES. Waits only for the first line, and for all of it only if it may be
// JSON.
static kws_status read_start(input *self, text_span *first_line, kws_error *error) {
    TRY(buffer_reserve(&self->ahead.bytes, HEAD_BYTES + STREAM_LEAST_ROOM + BATCH_PADDING, error));
    bool may_be_json = self->facts.format == INPUT_LINES && self->options.format == INPUT_AUTO;
    int64_t searched = 0, line_size = -1;
    for (;;) {
        text_span head = text_ahead(self);
        const char *end = line_size < 0 ? memchr(head.bytes + searched, '\n', (size_t)(head.size - searched)) : nullptr;
        line_size = end ? end - head.bytes : line_size;
        searched = head.size;
        bool enough = head.size >= HEAD_BYTES && (line_size >= 0 || !may_be_json || !may_be_json_object(head));
        if (enough || !read_ahead(self, line_size < 0 ? WAIT_FOREVER : 0))
            break;
    }
    *first_line = trim(text_ahead(self));
    const char *end = memchr(first_line->bytes, '\n', (size_t)first_line->size);
    first_line->size = end ? end - first_line->bytes : first_line->size;
    return KWS_OK;
}

static kws_status refuse_containers(text_span start, open_purpose purpose, kws_error *error) {
    static const struct {
        size_t at;
        const char *magic;
        size_t size;
        const char *what;
    } known[] = {
        {0, "PAR1", 4,
         "a Parquet file: read it with pyarrow and kwscan's Python package, or convert it to CSV or JSONL"},
        {0, "ARROW1\0\0", 8, "an Arrow file: read it with pyarrow and kwscan's Python package"},
        {0, "\xff\xff\xff\xff", 4, "an Arrow stream: read it with pyarrow and kwscan's Python package"},
        {0, "PK\3\4", 4, "a zip archive or a spreadsheet: pipe it through `unzip -p`, or save it as CSV"},
        {0, "\xfd\x37zXZ\0", 6, "xz data: pipe it through `xz -dc`"},
        {0, "BZh", 3, "bzip2 data: pipe it through `bzip2 -dc`"},
        {0, "\4\x22\x4d\x18", 4, "lz4 data: pipe it through `lz4 -dc`"},
        {0, "7z\xbc\xaf\x27\x1c", 6, "a 7z archive: pipe it through `7z e -so`"},
        {0, "\x1f\x9d", 2, "data from compress: pipe it through `gzip -dc`"},
        {0, "\xd0\xcf\x11\xe0", 4, "an old Excel or Office file: save it as CSV or text"},
        {0, "Obj\1", 4, "an Avro file: convert it to CSV or JSONL"},
        {257, "ustar", 5, "a tar archive: unpack it, and scan the folder with -r"},
        {0, "%PDF-", 5, "a PDF file: pipe it through `pdftotext - -`"},
        {0, "ORC", 3, "an ORC file: read it with pyarrow and kwscan's Python package"},
        {0, "\x1f\x8b", 2, "compressed twice: pipe it through `gzip -dc` or `zstd -dc`"},
        {0, "\x28\xb5\x2f\xfd", 4, "compressed twice: pipe it through `gzip -dc` or `zstd -dc`"},
    };
    // A line of text may well begin with "PAR1" or "BZh". The first block of bzip2 begins with printable bytes.
    text_span opening = {start.bytes, MIN(start.size, 64)};
    bool binary = valid_prefix(opening) + 3 < opening.size || memmem(opening.bytes, (size_t)opening.size, "1AY&SY", 6);
    for (int64_t i = 0; i < opening.size; i++)
        binary |= (uint8_t)opening.bytes[i] < ' ' && !isspace((uint8_t)opening.bytes[i]);
    for (size_t i = 0; binary && i < COUNT_OF(known); i++)
        if ((size_t)start.size >= known[i].at + known[i].size &&
            memcmp(start.bytes + known[i].at, known[i].magic, known[i].size) == 0)
            return FAIL(error, KWS_ERROR_FORMAT, "this is %s%s", known[i].what,
                        purpose == OPEN_DATA ? " (--from lines scans its bytes as they are)" : "");
    return KWS_OK;
}

static kws_status refuse_misreading(const input *self, text_span first_line, kws_error *error) {
    const input_options *options = &self->options;
    input_format format = self->facts.format;
    if (options->format == INPUT_AUTO || self->purpose == OPEN_LIST)
        TRY(refuse_containers(text_ahead(self), self->purpose, error));
    if (options->format == INPUT_AUTO && format == INPUT_LINES && is_indented_json(text_ahead(self)))
        return FAIL(
            error, KWS_ERROR_FORMAT,
            "this is indented JSON: pipe it through `jq -c .` and give --from jsonl, or give --from lines to scan the lines as they are");
    bool json = false;
    if (options->format == INPUT_AUTO && format == INPUT_LINES)
        TRY(is_json_object(self, first_line, &json, error));
    if (json)
        return FAIL(error, KWS_ERROR_FORMAT,
                    "the first line is %s: give --from jsonl to scan its values, or --from lines to scan "
                    "the lines as they are",
                    starts_with(first_line, "{") ? "a JSON object" : "an array of JSON objects");
    if ((format == INPUT_LINES || format == INPUT_FILE) && (options->column_count || options->key))
        return FAIL(error, KWS_ERROR_ARGUMENT,
                    "%s needs columns, but this is read as %s: give --from csv or --from jsonl",
                    options->column_count ? "--column" : "--key", format == INPUT_LINES ? "lines" : "one row");
    return KWS_OK;
}

// The rest of a large file is claimed by ranges, which threads then read at once.
static void choose_ranges(input *self) {
    const text_stream *file = &self->stream;
    self->ranged = stream_is_seekable(file) && !self->failure.status && self->facts.format != INPUT_FILE &&
                   file->file_size > file->file_start + file->stored_bytes && file->stored_bytes >= HEAD_BYTES;
    if (!self->ranged)
        return;
    self->position = file->file_start + file->mark_size + (int64_t)self->ahead.at;
    self->range_end = file->file_size;
    self->ahead.at = 0;
    buffer_free(&self->ahead.bytes);
}

static bool has_invalid_start(const input *self) {
    text_span head = text_ahead(self);
    int64_t valid = valid_prefix((text_span){head.bytes, MIN(head.size, CHECKED_BYTES + 3)});
    return valid < MIN(head.size, CHECKED_BYTES) &&
           (is_all_ahead(self) || valid + 3 < head.size || head.bytes[head.size - 1] == '\n');
}

static kws_status start(input *self, const char *path, kws_error *error) {
    input_facts *facts = &self->facts;
    input_format by_name = format_of_path(path, &facts->delimiter);
    facts->format = self->options.format == INPUT_AUTO ? by_name : self->options.format;
    self->format = (record_format){.newline = '\n'};

    text_span first_line = {};
    kws_status status = stream_open(&self->stream, path, self->options.encoding, self->purpose == OPEN_RAW_LIST, error);
    if (status || read_start(self, &first_line, error) || refuse_misreading(self, first_line, error))
        return locate_error(error, self->name, 0);
    facts->file_size = self->stream.file_size;
    facts->had_mark = self->stream.mark_size > 0;
    facts->wide_start = is_wide(text_ahead(self));
    facts->invalid_start = !self->options.unchecked && has_invalid_start(self);

    if (facts->format == INPUT_CSV)
        TRY(read_csv_head(self, error));
    if (facts->format == INPUT_JSONL && prepare_json(self, error))
        return locate_error(error, self->name, 0);
    choose_ranges(self);
    return KWS_OK;
}

kws_status input_open_as(const char *path, const input_options *options, open_purpose purpose, input **opened,
                         kws_error *error) {
    input *self = calloc(1, sizeof *self);
    char *name = strdup(strcmp(path, "-") == 0 ? "(standard input)" : path);
    if (!self || !name) {
        free(self);
        free(name);
        return OUT_OF_MEMORY(error);
    }
    self->options = *options;
    self->purpose = purpose;
    self->facts.name = self->name = name;
    self->level = cpu_best_level();
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->turn_passed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    kws_error cause = {};
    kws_status status = start(self, path, &cause);
    if (status) {
        input_close(self);
        return FAIL(error, status, "%s", cause.message);
    }
    *opened = self;
    return KWS_OK;
}

kws_status input_open(const char *path, const input_options *options, input **opened, kws_error *error) {
    return input_open_as(path, options, OPEN_DATA, opened, error);
}

const input_facts *input_describe(const input *self) {
    return &self->facts;
}

bool input_claims_at_once(const input *self) {
    return self->ranged;
}

bool input_release(input *self) {
    if (!self->finished)
        return false;
    stream_close(&self->stream);
    self->stream = (text_stream){};
    buffer_free(&self->ahead.bytes);
    return true;
}

void input_stop(input *self) {
    self->stream.stopped = true;
}

static void free_kept_fields(kept_fields *self) {
    buffer_free(&self->text);
    buffer_free(&self->offsets);
    buffer_free(&self->sources);
}

void input_close(input *self) {
    if (!self)
        return;
    stream_close(&self->stream);
    buffer *owned[] = {&self->ahead.bytes, &self->roles, &self->paths, &self->sample, &self->seen};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        buffer_free(owned[i]);
    free_kept_fields(&self->title);
    free_kept_fields(&self->header);
    free(self->name);
    free(self);
}
