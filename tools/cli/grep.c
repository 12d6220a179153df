// kwscan grep.
#include <stdlib.h>

#include "host/redact.h"
#include "host/scanner.h"
#include "host/write/text.h"
#include "tools/cli/messages.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"
#include "tools/cli/signals.h"
#include "tools/cli/skim.h"

// GNU grep's colours.
#define PAINT_MATCH "\33[01;31m\33[K"
#define PAINT_NAME "\33[35m\33[K"
#define PAINT_LINE "\33[32m\33[K"
#define PAINT_SEPARATOR "\33[36m\33[K"
#define PAINT_OFF "\33[m\33[K"

typedef struct grepping {
    kws_rule *rule;
    bool writes_records, skims_expressions;
    buffer line; // for what is written in order
} grepping;

// How one input's records are shown.
typedef struct record_look {
    bool names, numbers, color, escape;
} record_look;

typedef struct grepper {
    const session *session;
    record_chunk *chunk;
    record_look look;
    selection selection;
    skimmer skimmer;
    event_list runs;
    row_place place;

    // For -o: the longest match so far at one start, and the end of the last that was written.
    int64_t row;
    int32_t start, end, written_end;
} grepper;

static record_look look_of(const session *run, const input_facts *facts) {
    const options *given = run->options;
    const grepping *state = run->state;
    // Data for another program gets no prefix unless one is asked for.
    bool is_data = state->writes_records && !given->line_number && (given->out || given->rest || has_columns(facts));
    bool several = (text_count(&given->paths) > 1 || run->files.walked) && !given->out_dir;
    record_look look = {.names = given->with_names ? given->with_names == ANSWER_YES : several && !is_data,
                        .numbers = given->line_number,
                        .color = given->color == COLOR_ALWAYS,
                        .escape = run->to_terminal[STREAM_MAIN]};
    if (look.escape && given->color <= COLOR_AUTO) {
        const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
        look.color = !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
    }
    return look;
}

static kws_status append_painted(buffer *to, record_look look, const char *paint, const char *text, size_t size,
                                 kws_error *error) {
    if (look.color)
        TRY(append_string(to, paint, error));
    TRY(look.escape ? append_escaped(to, text, size, STYLE_TERMINAL, error) : buffer_append(to, text, size, error));
    return look.color ? append_string(to, PAINT_OFF, error) : KWS_OK;
}

static kws_status append_label(buffer *to, record_look look, const char *paint, const char *text, size_t size,
                               kws_error *error) {
    TRY(append_painted(to, look, paint, text, size, error));
    return append_painted(to, look, PAINT_SEPARATOR, ":", 1, error);
}

static kws_status write_prefix(grepper *self, record_span record, kws_error *error) {
    record_chunk *chunk = self->chunk;
    buffer *out = &chunk->out[STREAM_MAIN];
    const char *name = chunk->source->facts->name;
    if (self->look.names)
        TRY(append_label(out, self->look, PAINT_NAME, name, strlen(name), error));
    if (!self->look.numbers)
        return KWS_OK;
    char digits[INTEGER_ROOM];
    TRY(chunk_number(chunk, error));
    size_t size = put_integer(digits, chunk->first_line + record.line) - digits;
    return append_label(out, self->look, PAINT_LINE, digits, size, error);
}

static kws_status write_span(const grepper *self, stream_id stream, int64_t start, int64_t end, kws_error *error) {
    return chunk_write_text(self->session, self->chunk, stream, self->chunk->text + start, end - start, error);
}

// Copies the records that are selected, or those that are not, with one copy for all that lie side by side.
static kws_status copy_records(const grepper *self, stream_id stream, bool selected, kws_error *error) {
    const record_index *records = self->chunk->records;
    int64_t start = 0, end = 0;
    for (int64_t first = 0, last; (first = next_record(&self->selection, first, selected)) < records->count;
         first = last + 1) {
        last = records->rows_are_records ? next_record(&self->selection, first, !selected) - 1 : first;
        record_span span = record_at(records, first);
        if (span.start != end) {
            TRY(write_span(self, stream, start, end, error));
            start = span.start;
        }
        end = last == first ? span.end : record_at(records, last).end;
    }
    return write_span(self, stream, start, end, error);
}

// Writes a record with its runs of matches, which are those from `*run` on, in colour.
static kws_status paint_record(grepper *self, int64_t record, record_span span, int64_t *run, kws_error *error) {
    const kws_events *runs = &self->runs.events;
    record_chunk *chunk = self->chunk;
    source_cursor cursor = {};
    int64_t written = span.start;
    for (int64_t row = -1; *run < runs->count; ++*run) {
        if (runs->row[*run] < span.first_row)
            continue;
        if (runs->row[*run] != row) {
            TRY(move_to_row(&self->place, chunk, row = runs->row[*run], error));
            cursor = cursor_at(&self->place, chunk);
        }
        if (self->place.record != record)
            break;
        int64_t start = source_offset(&cursor, runs->start[*run], false);
        start = MAX(start, written);
        TRY(write_span(self, STREAM_MAIN, written, start, error));
        written = source_offset(&cursor, runs->end[*run], true);
        TRY(append_painted(&chunk->out[STREAM_MAIN], self->look, PAINT_MATCH, chunk->text + start, written - start,
                           error));
    }
    return write_span(self, STREAM_MAIN, written, span.end, error);
}

static kws_status show_records(grepper *self, kws_error *error) {
    const record_chunk *chunk = self->chunk;
    self->runs.events.count = 0;
    if (self->look.color) {
        kws_rows rows;
        TRY(selected_rows(&self->selection, chunk->records, &rows, error));
        TRY(find_runs(chunk->scanner, &rows, nullptr, &self->runs, error));
    }
    for (int64_t record = 0, run = 0; (record = next_record(&self->selection, record, true)) < chunk->records->count;
         record++) {
        record_span span = record_at(chunk->records, record);
        TRY(write_prefix(self, span, error));
        TRY(paint_record(self, record, span, &run, error));
    }
    return KWS_OK;
}

static kws_status show_match(grepper *self, kws_error *error) {
    buffer *out = &self->chunk->out[STREAM_MAIN];
    int32_t size = self->end - self->start;
    if (!size || !is_selected(&self->selection, self->place.record))
        return KWS_OK;
    TRY(write_prefix(self, self->place.span, error));
    TRY(append_painted(out, self->look, PAINT_MATCH, self->place.field.text.bytes + self->start, size, error));
    TRY(append_string(out, "\n", error));
    self->written_end = self->end;
    self->end = self->start;
    return chunk_relieve(self->chunk, error);
}

// Unless --match all is given, -o writes what grep does: the leftmost longest matches.
static kws_status show_matches(void *context, const kws_events *events, kws_error *error) {
    grepper *self = context;
    bool every = self->session->options->match;
    for (int64_t i = 0; i < events->count; i++) {
        if (every || events->row[i] != self->row || events->start[i] != self->start)
            TRY(show_match(self, error));
        if (events->row[i] != self->row) {
            TRY(move_to_row(&self->place, self->chunk, self->row = events->row[i], error));
            self->written_end = 0;
        }
        self->start = events->start[i];
        self->end = every || self->start >= self->written_end ? events->end[i] : self->start;
    }
    return KWS_OK;
}

static kws_status write_selected(grepper *self, kws_error *error) {
    const options *given = self->session->options;
    const record_chunk *chunk = self->chunk;
    self->look = look_of(self->session, chunk->source->facts);
    self->place = (row_place){};
    if (given->only_matching) {
        self->row = -1;
        self->start = self->end = 0;
        const event_outlet outlet = {.handle = show_matches, .context = self};
        kws_rows rows;
        TRY(selected_rows(&self->selection, chunk->records, &rows, error));
        TRY(scanner_find(chunk->scanner, &rows, 0, KWS_OFFSETS_BYTES, &outlet, error));
        return show_match(self, error);
    }
    if (self->look.names || self->look.numbers || self->look.color)
        return show_records(self, error);
    return copy_records(self, STREAM_MAIN, true, error);
}

// How many records an input may yet give depends on all the chunks before this one.
static kws_status apply_max_count(grepper *self, int64_t *count, kws_error *error) {
    const options *given = self->session->options;
    record_chunk *chunk = self->chunk;
    TRY(chunk_take_turn(chunk, error));
    int64_t left = given->max_count - chunk->source->committed.selected;
    keep_first_selected(&self->selection, left);
    chunk->is_last = *count >= left && !given->rest;
    *count = MIN(*count, left);
    return KWS_OK;
}

static kws_status scan(const session *run, record_chunk *chunk, kws_error *error) {
    const options *given = run->options;
    const grepping *state = run->state;
    grepper *self = chunk->scratch;
    self->session = run;
    self->chunk = chunk;
    TRY(select_records(&self->selection, chunk, state->rule, given->invert, error));
    int64_t count = selected_count(&self->selection);
    if (given->max_count != NO_LIMIT && (count || !given->max_count))
        TRY(apply_max_count(self, &count, error));
    chunk->tally->selected = count;
    if (given->quiet || given->list_files) {
        chunk->is_last |= count > 0;
        return KWS_OK;
    }
    if (count && !given->count)
        TRY(write_selected(self, error));
    return given->rest ? copy_records(self, STREAM_REST, false, error) : KWS_OK;
}

static kws_status copy_skimmed(grepper *self, stream_id stream, bool matching, kws_error *error) {
    const line_span *lines = self->skimmer.lines.data;
    int64_t end = 0;
    for (size_t i = 0; i < self->skimmer.lines.size / sizeof *lines; end = lines[i++].end) {
        if (matching && stream == STREAM_MAIN)
            TRY(write_prefix(self, (record_span){}, error));
        TRY(write_span(self, stream, matching ? lines[i].start : end, matching ? lines[i].end : lines[i].start, error));
    }
    return matching ? KWS_OK : write_span(self, stream, end, self->chunk->size, error);
}

static kws_status skim(const session *run, record_chunk *chunk, bool *done, kws_error *error) {
    const options *given = run->options;
    const grepping *state = run->state;
    grepper *self = chunk->scratch;
    self->session = run;
    self->chunk = chunk;
    self->look = look_of(run, chunk->source->facts);
    if (state->writes_records && (self->look.color || (self->look.names && given->invert)))
        return KWS_OK;
    TRY(state->skims_expressions ? skim_lines_by_expressions(&self->skimmer, run->dictionary, chunk, done, error)
                                 : skim_lines(&self->skimmer, chunk, done, error));
    if (!*done)
        return KWS_OK;
    int64_t matching = self->skimmer.lines.size / sizeof(line_span);
    chunk->tally->selected = given->invert ? chunk->tally->lines - matching : matching;
    chunk->is_last = (given->quiet || given->list_files) && chunk->tally->selected;
    if (state->writes_records)
        TRY(copy_skimmed(self, STREAM_MAIN, !given->invert, error));
    return given->rest ? copy_skimmed(self, STREAM_REST, given->invert, error) : KWS_OK;
}

// A spreadsheet needs the byte-order mark to read a file as UTF-8.
static kws_status copy_header(stream_id stream, const input_facts *facts, kws_error *error) {
    if (facts->format == INPUT_CSV && outputs[stream].is_file)
        TRY(copy_mark(stream, facts, error));
    return write_text(stream, facts->header.bytes, facts->header.size, error);
}

static kws_status begin(session *run, const input_source *source, kws_error *error) {
    const options *given = run->options;
    const grepping *self = run->state;
    record_look look = look_of(run, source->facts);
    bool is_merged = given->rest || (self->writes_records && !look.names && !given->out_dir), due;
    if (self->writes_records && given->out)
        TRY(check_kind_of_records(run, source, given->out, error));
    if (given->rest)
        TRY(check_kind_of_records(run, source, given->rest, error));
    TRY(header_is_due(run, source, !is_merged, &due, error));
    if (self->writes_records && (due || given->out_dir))
        TRY(copy_header(STREAM_MAIN, source->facts, error));
    return given->rest && due ? copy_header(STREAM_REST, source->facts, error) : KWS_OK;
}

static kws_status describe_source(buffer *line, const session *run, const input_source *source, kws_error *error) {
    const options *given = run->options;
    const char *name = source->facts->name;
    record_look look = look_of(run, source->facts);
    int64_t selected = source->committed.selected;
    char digits[INTEGER_ROOM];
    if (given->list_files && (selected > 0) != (given->list_files == ANSWER_YES))
        return KWS_OK;
    if (given->list_files) {
        TRY(append_painted(line, look, PAINT_NAME, name, strlen(name), error));
    } else {
        if (look.names)
            TRY(append_label(line, look, PAINT_NAME, name, strlen(name), error));
        TRY(buffer_append(line, digits, put_integer(digits, selected) - digits, error));
    }
    return append_string(line, "\n", error);
}

static kws_status end(session *run, const input_source *source, kws_error *error) {
    const options *given = run->options;
    grepping *self = run->state;
    if (given->quiet)
        return source->committed.selected ? FAIL(error, KWS_ERROR_STOPPED, "a record is selected") : KWS_OK;
    if (given->count || given->list_files) {
        self->line.size = 0;
        TRY(describe_source(&self->line, run, source, error));
        return write_bytes(STREAM_MAIN, self->line.data, self->line.size, error);
    }
    // As grep does, this gives a last line its line end; but files of records hold exactly the input's bytes.
    return given->out || given->out_dir ? KWS_OK : output_end_line(&outputs[STREAM_MAIN], error);
}

static void retire(void *scratch) {
    grepper *self = scratch;
    selection_free(&self->selection);
    skimmer_free(&self->skimmer);
    event_list_free(&self->runs);
}

kws_status run_grep(session *self, kws_error *error) {
    const options *given = self->options;
    bool skims_expressions = expressions_can_skim(self->dictionary) && !given->stats &&
                             choice_of(given->engine) == KWS_ENGINE_AUTO && choice_of(given->device) != KWS_DEVICE_CUDA;
    bool skims = !given->where && !given->only_matching && !given->line_number && given->max_count == NO_LIMIT &&
                 (can_skim(self->dictionary) || skims_expressions);
    const session_hooks hooks = {.scratch_size = sizeof(grepper),
                                 .scan = scan,
                                 .skim = skims ? skim : nullptr,
                                 .begin = begin,
                                 .end = end,
                                 .retire = retire};
    grepping state = {.writes_records = !given->count && !given->list_files && !given->quiet && !given->only_matching,
                      .skims_expressions = skims_expressions};
    if (given->where)
        TRY(kws_rule_parse(self->dictionary, given->where, &state.rule, error));
    session_use(self, &hooks, &state, nullptr);
    if (state.writes_records)
        self->extension = nullptr;
    kws_status status = session_run(self, error);
    kws_rule_free(state.rule);
    buffer_free(&state.line);
    return status;
}
