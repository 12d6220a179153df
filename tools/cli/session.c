#include "tools/cli/session.h"

#include <inttypes.h>

#include "automaton/rows.h"
#include "host/read/names.h"
#include "host/write/text.h"
#include "tools/cli/destinations.h"
#include "tools/cli/guesses.h"
#include "tools/cli/keywords.h"
#include "tools/cli/messages.h"
#include "tools/cli/signals.h"
#include "tools/cli/stats.h"

kws_status chunk_write_text(const session *self, record_chunk *chunk, stream_id stream, const char *text, size_t size,
                            kws_error *error) {
    if (!self->to_terminal[stream])
        return chunk_write(chunk, stream, text, size, error);
    TRY(append_escaped(&chunk->out[stream], text, size, STYLE_TERMINAL, error));
    return chunk_relieve(chunk, error);
}

kws_status write_bytes(stream_id stream, const void *bytes, size_t size, kws_error *error) {
    if (outputs[stream].is_terminal)
        hide_progress();
    return output_write(&outputs[stream], bytes, size, error);
}

kws_status write_text(stream_id stream, const char *text, size_t size, kws_error *error) {
    if (!outputs[stream].is_terminal)
        return write_bytes(stream, text, size, error);
    buffer safe = {};
    kws_status status = append_escaped(&safe, text, size, STYLE_TERMINAL, error);
    if (status == KWS_OK)
        status = write_bytes(stream, safe.data, safe.size, error);
    buffer_free(&safe);
    return status;
}

static kws_status describe_header(const input_facts *facts, buffer *to, kws_error *error) {
    const kws_rows *names = &facts->header_rows;
    const char layout[] = {facts->delimiter, (char)(facts->header.bytes[facts->header.size - 1] == '\r')};
    TRY(buffer_append(to, layout, sizeof layout, error));
    for (int64_t i = 0; i < names->count; i++) {
        int64_t start = row_start(names, i);
        TRY(buffer_append(to, (const char *)names->bytes + start, row_end(names, i) - start, error));
        TRY(buffer_append(to, "", 1, error));
    }
    return KWS_OK;
}

kws_status copy_mark(stream_id stream, const input_facts *facts, kws_error *error) {
    static const char mark[] = "\xef\xbb\xbf";
    bool is_due = facts->had_mark && !outputs[stream].size && !outputs[stream].is_terminal;
    return is_due ? write_bytes(stream, mark, strlen(mark), error) : KWS_OK;
}

static const char *way_to_part(const options *given) {
    return given->rest ? "--rest is one file for all inputs" : "--out-dir gives each its own";
}

kws_status check_kind_of_records(session *self, const input_source *source, const char *path, kws_error *error) {
    static const char *const names[] = {
        [INPUT_LINES] = "lines", [INPUT_CSV] = "CSV", [INPUT_JSONL] = "JSONL", [INPUT_FILE] = "lines"};
    const input_facts *facts = source->facts;
    if (self->copied_format && self->copied_format != facts->format)
        return FAIL(error, KWS_ERROR_FORMAT, "%s: its %s cannot share an output with %s; %s", facts->name,
                    names[facts->format], names[self->copied_format], way_to_part(self->options));
    self->copied_format = facts->format;
    table_format promised;
    if (!path || !table_format_of(path, &promised))
        return KWS_OK;
    bool is_json = promised == TABLE_AS_JSONL;
    if (promised == TABLE_AS_ARROW || facts->format == (is_json ? INPUT_CSV : INPUT_JSONL))
        return FAIL(error, KWS_ERROR_ARGUMENT, "%s: records are not converted, so it would hold %s; name it for that",
                    path, names[facts->format]);
    return KWS_OK;
}

kws_status header_is_due(session *self, const input_source *source, bool may_differ, bool *due, kws_error *error) {
    *due = false;
    if (!source->facts->header.size)
        return KWS_OK;
    size_t known = self->header.size;
    TRY(describe_header(source->facts, &self->header, error));
    char *both = self->header.data;
    size_t size = self->header.size - known;
    self->header.size = known;
    *due = size != known || memcmp(both, both + known, size) != 0;
    if (*due && known && !may_differ)
        return FAIL(
            error, KWS_ERROR_FORMAT,
            "%s: its header differs from that of %s in names, delimiter or line end, so they cannot share an output; %s",
            source->facts->name, self->header_file, way_to_part(self->options));
    memmove(both, both + known, size);
    self->header.size = size;
    self->header_file = source->file->path;
    return KWS_OK;
}

// A table begins with the first input that opens, so that a run that fails at once writes nothing.
static kws_status begin_main_output(session *self, kws_error *error) {
    if (self->output_begun)
        return KWS_OK;
    self->output_begun = true;
    return self->layout ? table_begin(self->table, self->layout, &outputs[STREAM_MAIN], error) : KWS_OK;
}

static kws_status finish_main_output(session *self, kws_error *error) {
    hide_progress();
    TRY(begin_main_output(self, error));
    if (self->hooks->conclude)
        TRY(self->hooks->conclude(self, error));
    if (self->layout)
        TRY(table_end(self->table, error));
    return output_finish(&outputs[STREAM_MAIN], error);
}

static kws_status prepare(void *context, input_source *source, kws_scanner *scanner, kws_error *error) {
    session *self = context;
    TRY(check_guesses(self->options, self->dictionary, source->facts, scanner, error));
    return self->hooks->prepare ? self->hooks->prepare(self, source, scanner, error) : KWS_OK;
}

static kws_status scan(void *context, record_chunk *chunk, kws_error *error) {
    const session *self = context;
    return self->hooks->scan(self, chunk, error);
}

static kws_status skim(void *context, record_chunk *chunk, bool *done, kws_error *error) {
    const session *self = context;
    return self->hooks->skim(self, chunk, done, error);
}

static void note_progress(const input_source *source) {
    const char *path = source->file->path;
    note_place(strcmp(path, "-") == 0 ? "(standard input)" : path,
               1 + source->facts->header_lines + source->committed.lines);
}

// To grep, the lines of one -e are several keywords, and here they would silently match nothing.
static bool keyword_spans_lines(const options *given) {
    const keyword_source *sources = given->sources.data;
    for (size_t i = 0; i < given->sources.size / sizeof *sources; i++) {
        if (!sources[i].is_path && strchr(sources[i].text, '\n'))
            return !(given->flags & KWS_COLLAPSE_SPACE);
    }
    return false;
}

static kws_status begin(void *context, const input_source *source, kws_error *error) {
    session *self = context;
    const options *given = self->options;
    if (!self->source && source->facts->format == INPUT_LINES && keyword_spans_lines(given))
        complain("warning: a keyword of -e holds a line feed, which no line can; give a list with -f");
    self->source = source;
    self->saw_csv |= source->facts->format == INPUT_CSV;
    note_progress(source);
    if (source->facts->wide_start)
        complain("warning: %s looks like UTF-16 with no byte-order mark; if it is, give its --encoding",
                 source->facts->name);
    else if (source->facts->invalid_start && !keywords_are_ascii(self->dictionary))
        complain("warning: %s is not UTF-8, so keywords that are not ASCII may be missed; give its --encoding",
                 source->facts->name);
    if (given->out_dir) {
        char path[PATH_MAX];
        TRY(name_in_folder(given->out_dir, source->file, self->extension, path, error));
        TRY(make_folders(path, error));
        TRY(output_open(&outputs[STREAM_MAIN], path, given->threads, error));
    }
    for (int i = self->layout ? STREAM_REST : STREAM_MAIN; i < STREAM_COUNT; i++)
        output_separate(&outputs[i]);
    TRY(begin_main_output(self, error));
    return self->hooks->begin ? self->hooks->begin(self, source, error) : KWS_OK;
}

static kws_status write_stream(void *context, stream_id stream, const void *bytes, size_t size, kws_error *error) {
    session *self = context;
    if (stream == STREAM_MAIN && self->hooks->write)
        return self->hooks->write(self, (text_span){bytes, size}, error);
    return stream == STREAM_BAD ? write_text(stream, bytes, size, error) : write_bytes(stream, bytes, size, error);
}

static void advance(void *context, const input_source *source, const tally *total) {
    const session *self = context;
    note_progress(source);
    show_progress(total->stored_bytes, self->stored_bytes, total->bytes, self->began);
}

static void warn(void *, const kws_error *doubt) {
    complain("warning: %s; reading on", doubt->message);
}

// As grep does, a run goes on after an input that fails, unless that spoils what the others would give.
static bool goes_on_after_failure(const options *given) {
    bool is_total = given->command == COMMAND_COUNT && given->by != BY_FILE && given->by != BY_ROW;
    bool shares_file = given->out || given->rest || given->bad_records;
    // The files that --out-dir has published must not lose the records that they set aside.
    return given->out_dir || (!is_total && !shares_file && given->command != COMMAND_BENCH);
}

static kws_status end(void *context, const input_source *source, const kws_error *failure, kws_error *error) {
    session *self = context;
    output *main = &outputs[STREAM_MAIN];
    if (failure && !goes_on_after_failure(self->options)) {
        *error = *failure;
        return failure->status;
    }
    if (failure) {
        TRY(output_flush(main, error));
        complain("%s", failure->message);
        self->input_failed = true;
    } else if (self->hooks->end) {
        TRY(self->hooks->end(self, source, error));
    }
    if (!self->options->out_dir)
        return KWS_OK;
    if (!failure) {
        TRY(finish_main_output(self, error));
        TRY(output_publish(main, error));
    }
    output_close(main);
    self->output_begun = false;
    return KWS_OK;
}

static void retire(void *context, void *scratch) {
    const session *self = context;
    if (self->hooks->retire)
        self->hooks->retire(scratch);
}

static kws_status list_files(session *self, kws_error *error) {
    const options *given = self->options;
    self->files.threads = given->threads;
    for (size_t i = 0; i < text_count(&given->paths); i++) {
        const char *path = text_at(&given->paths, i);
        TRY(file_list_add(&self->files, path, given->recursive && *path, error));
    }
    if (!given->paths.size)
        TRY(file_list_add(&self->files, given->recursive ? "" : "-", given->recursive, error));
    TRY(check_destinations(given, &self->files, self->extension, error));
    self->stored_bytes = file_list_bytes(&self->files);
    return KWS_OK;
}

static kws_status open_outputs(session *self, kws_error *error) {
    const options *given = self->options;
    const char *paths[STREAM_COUNT] = {given->out, given->rest, given->bad_records};
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (paths[i] || (i == STREAM_MAIN && !given->out_dir))
            TRY(output_open(&outputs[i], paths[i], given->threads, error));
        self->to_terminal[i] = outputs[i].is_terminal;
        outputs[i].gathers = self->stored_bytes >= 0 && !outputs[i].is_terminal; // a pipe's lines are answered at once
    }
    if (self->layout && self->layout->format == TABLE_AS_ARROW && self->to_terminal[STREAM_MAIN])
        return FAIL(error, KWS_ERROR_ARGUMENT, "Arrow is not for a terminal: give --out FILE, or a pipe");
    return KWS_OK;
}

static kws_status publish_outputs(session *self, kws_error *error) {
    if (!self->options->out_dir && (self->output_begun || !self->input_failed))
        TRY(finish_main_output(self, error));
    for (int i = 0; i < STREAM_COUNT; i++)
        TRY(output_finish(&outputs[i], error));
    for (int i = STREAM_COUNT - 1; i >= 0; i--)
        TRY(output_publish(&outputs[i], error));
    const options *given = self->options;
    if ((given->delimiter || given->quote || given->header) && !given->from && self->source && !self->saw_csv)
        complain("warning: options for CSV are given, but no input was read as CSV; --from csv does that");
    if (self->total.bad_records)
        complain("warning: malformed records set aside in %s: %" PRId64, self->options->bad_records,
                 self->total.bad_records);
    return KWS_OK;
}

kws_scanner_options scanner_options(const options *given) {
    return (kws_scanner_options){.device = choice_of(given->device),
                                 .device_index = given->device_index,
                                 .engine = choice_of(given->engine),
                                 .offsets = choice_of(given->offsets),
                                 .threads = MIN(given->threads, INT32_MAX),
                                 .count_work = given->stats,
                                 .batch_bytes = MIN(given->batch_bytes, KWS_MAX_ROW_BYTES / 2)};
}

// Only the CPU can take a chunk over from a GPU that fails, so `auto` indexes there. It also takes the CPU to tell
// whether a match splits a character, which the commands that write records ask.
static bool indexes_on_gpu(const session *self) {
    const options *given = self->options;
    return choice_of(given->device) == KWS_DEVICE_CUDA &&
           (self->layout || choice_of(given->offsets) == KWS_OFFSETS_BYTES);
}

static kws_status run_pipeline(session *self, kws_error *error) {
    const options *given = self->options;
    TRY(list_files(self, error));
    // For one file, checking its start is less work than going through the keywords.
    bool unchecked = file_count(&self->files) > 1 && keywords_are_ascii(self->dictionary);
    const pipeline_setup setup = {.dictionary = self->dictionary,
                                  .scanner = scanner_options(given),
                                  .files = &self->files,
                                  .input = {.format = given->from,
                                            .encoding = given->encoding,
                                            .columns = given->columns.data,
                                            .column_count = text_count(&given->columns),
                                            .key = given->key,
                                            .delimiter = given->delimiter,
                                            .quote = given->quote,
                                            .header = given->header,
                                            .unchecked = unchecked},
                                  .keep_bad_records = given->bad_records,
                                  .begins_alone = given->out_dir,
                                  .index_on_gpu = indexes_on_gpu(self)};
    const pipeline_task task = {.context = self,
                                .scratch_size = self->hooks->scratch_size,
                                .prepare = prepare,
                                .scan = scan,
                                .skim = self->hooks->skim ? skim : nullptr,
                                .begin = begin,
                                .write = write_stream,
                                .advance = advance,
                                .warn = warn,
                                .end = end,
                                .retire = retire};
    pipeline_report report = {};
    TRY(open_outputs(self, error));
    kws_status status = pipeline_run(&setup, &task, &report, error);
    if (status != KWS_OK && status != KWS_ERROR_STOPPED)
        return status;
    self->total = report.total;
    TRY(publish_outputs(self, error));
    if (given->stats)
        print_stats(self, &report);
    return KWS_OK;
}

void session_use(session *self, const session_hooks *hooks, void *state, const table_layout *layout) {
    self->hooks = hooks;
    self->state = state;
    self->layout = layout;
    self->extension = layout ? table_extension(layout->format) : ".txt";
}

kws_status session_run(session *self, kws_error *error) {
    table_writer table = {};
    self->table = &table;
    kws_status status = run_pipeline(self, error);
    note_place(nullptr, 0);
    self->table = nullptr;
    table_free(&table);
    file_list_free(&self->files);
    buffer_free(&self->header);
    return status;
}
