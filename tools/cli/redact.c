// kwscan redact.
#include "host/redact.h"

#include "automaton/csv.h"
#include "automaton/fold.h"
#include "automaton/rows.h"
#include "host/dictionary.h"
#include "host/views.h"
#include "host/write/text.h"
#include "tools/cli/place.h"
#include "tools/cli/session.h"
#include "tools/cli/signals.h"

typedef struct redactor {
    const session *session;
    record_chunk *chunk;
    event_list runs;
    buffer replacement, encoded;
    int64_t row; // that the next two are in, or -1
    row_place place;
    source_cursor cursor;
    int64_t written;  // the text of the chunk up to here is dealt with
    int64_t next_bad; // the first bad record that is not behind that
} redactor;

static const char *replacement_of(const session *run) {
    return run->options->replacement ? run->options->replacement : "[REDACTED]";
}

static kws_status emit(const redactor *self, const char *text, size_t size, kws_error *error) {
    return chunk_write_text(self->session, self->chunk, STREAM_MAIN, text, size, error);
}

// Copies the text up to `end`, without the bad records, which have not been scanned.
static kws_status keep_until(redactor *self, int64_t end, kws_error *error) {
    const record_index *records = self->chunk->records;
    for (; self->next_bad < records->bad_count; self->next_bad++) {
        record_span bad = bad_record_at(records, self->next_bad, nullptr);
        if (bad.start >= end)
            break;
        TRY(emit(self, self->chunk->text + self->written, bad.start - self->written, error));
        self->written = bad.end;
    }
    int64_t start = self->written;
    self->written = MAX(start, end);
    return emit(self, self->chunk->text + start, self->written - start, error);
}

static kws_status make_replacement(redactor *self, int64_t run, kws_error *error) {
    self->replacement.size = 0;
    return append_replacement(&self->replacement, replacement_of(self->session), self->session->dictionary,
                              self->runs.events.keyword_id[run], false, error);
}

static bool ends_field(char byte, const input_facts *facts) {
    return byte == facts->delimiter || byte == '\n' || byte == '\r';
}

// Text for the inside of a CSV field of the given kind.
static char *put_csv_inside(char *to, field_kind kind, const char *text, size_t size, const input_facts *facts) {
    for (size_t i = 0; i < size; i++) {
        if (kind == FIELD_QUOTED && text[i] == '"')
            *to++ = '"';
        *to++ = kind == FIELD_PLAIN && ends_field(text[i], facts) ? ' ' : text[i]; // where there are no quotes to use
    }
    return to;
}

// Writes text for the inside of a field of the given kind.
static kws_status emit_encoded(redactor *self, field_kind kind, const char *text, size_t size, kws_error *error) {
    const input_facts *facts = self->chunk->source->facts;
    if (!has_columns(facts))
        return emit(self, text, size, error);
    TRY(buffer_reserve(&self->encoded, size * ESCAPE_GROWTH, error));
    char *start = self->encoded.data;
    char *end = facts->format == INPUT_JSONL ? put_escaped(start, text, size, STYLE_JSON)
                                             : put_csv_inside(start, kind, text, size, facts);
    return emit(self, start, end - start, error);
}

static bool may_need_quotes(const redactor *self) {
    const input_facts *facts = self->chunk->source->facts;
    field_kind kind = self->place.field.source.kind;
    return kind == FIELD_NUMBER || (facts->format == INPUT_CSV && facts->quoted && kind == FIELD_PLAIN);
}

static bool holds_csv_syntax(const char *text, size_t size, const input_facts *facts) {
    bool found = false;
    for (size_t i = 0; i < size; i++)
        found |= text[i] == '"' || ends_field(text[i], facts);
    return found;
}

static bool is_blank(const void *text, int64_t size) {
    return csv_is_blank(text, 0, (int32_t)size);
}

// Whether the runs from `first` up to `last` turn a field with no quotes into one that needs them.
static kws_status needs_quotes(redactor *self, const field_view *view, int64_t first, int64_t last, bool *needed,
                               kws_error *error) {
    const buffer *text = &self->replacement;
    *needed = view->source.kind == FIELD_NUMBER;
    if (!may_need_quotes(self))
        return KWS_OK;
    for (int64_t run = first; run < last && !*needed; run++) {
        TRY(make_replacement(self, run, error));
        // With its start gone, a field might begin with a quote, or leave a blank line.
        bool loses_start = run == first && is_blank(text->data, text->size) &&
                           is_blank(view->text.bytes, self->runs.events.start[run]);
        *needed = loses_start || holds_csv_syntax(text->data, text->size, self->chunk->source->facts);
    }
    return KWS_OK;
}

// Writes the field anew, inside quotes.
static kws_status quote_field(redactor *self, const field_view *view, int64_t first, int64_t last, kws_error *error) {
    const kws_events *runs = &self->runs.events;
    TRY(keep_until(self, view->source.start, error));
    TRY(emit(self, "\"", 1, error));
    int64_t at = 0;
    for (int64_t run = first; run < last; at = runs->end[run++]) {
        TRY(emit_encoded(self, FIELD_QUOTED, view->text.bytes + at, runs->start[run] - at, error));
        TRY(make_replacement(self, run, error));
        TRY(emit_encoded(self, FIELD_QUOTED, self->replacement.data, self->replacement.size, error));
    }
    TRY(emit_encoded(self, FIELD_QUOTED, view->text.bytes + at, view->text.size - at, error));
    self->written = view->source.end;
    return emit(self, "\"", 1, error);
}

// Where a run starts or ends in the chunk. A raw keyword may match part of a character, whose rest is not JSON.
static int64_t edge_of_run(redactor *self, int32_t offset, bool is_end) {
    const record_chunk *chunk = self->chunk;
    int64_t at = source_offset(&self->cursor, offset, is_end);
    bool widens = self->session->dictionary->matcher.shape.any_broken && chunk->source->facts->format == INPUT_JSONL;
    const row_view whole = {.begin = (const uint8_t *)chunk->text, .end = (const uint8_t *)chunk->text + chunk->size};
    while (widens && !starts_char(&whole, whole.begin + at))
        at += is_end ? 1 : -1;
    return at;
}

static kws_status redact_row(redactor *self, int64_t first, int64_t last, kws_error *error) {
    const row_place *place = &self->place;
    const kws_events *runs = &self->runs.events;
    bool quoted;
    TRY(needs_quotes(self, &place->field, first, last, &quoted, error));
    if (quoted)
        return quote_field(self, &place->field, first, last, error);
    for (int64_t run = first; run < last; run++) {
        TRY(keep_until(self, edge_of_run(self, runs->start[run], false), error));
        TRY(make_replacement(self, run, error));
        TRY(emit_encoded(self, place->field.source.kind, self->replacement.data, self->replacement.size, error));
        self->written = edge_of_run(self, runs->end[run], true);
    }
    return KWS_OK;
}

// Unless these are the last, it leaves the run that may grow, and all those of its field if that may need quotes.
static kws_status redact_runs(redactor *self, bool are_last, int64_t *taken, kws_error *error) {
    const kws_events *runs = &self->runs.events;
    int64_t first = 0, end = runs->count - !are_last;
    for (int64_t last; first < end; first = last) {
        if (runs->row[first] != self->row) {
            TRY(move_to_row(&self->place, self->chunk, self->row = runs->row[first], error));
            self->cursor = cursor_at(&self->place, self->chunk);
        }
        if (!are_last && runs->row[end] == self->row && may_need_quotes(self))
            break;
        for (last = first; last < end && runs->row[last] == self->row;)
            last++;
        TRY(redact_row(self, first, last, error));
    }
    self->chunk->tally->events += *taken = first;
    return KWS_OK;
}

static kws_status take_runs(void *context, int64_t *taken, kws_error *error) {
    return redact_runs(context, false, taken, error);
}

static kws_status scan(const session *run, record_chunk *chunk, kws_error *error) {
    redactor *self = chunk->scratch;
    self->session = run;
    self->chunk = chunk;
    self->row = -1;
    self->place = (row_place){};
    self->written = self->next_bad = 0;
    TRY(find_runs(chunk->scanner, &chunk->records->rows, &(run_drain){take_runs, self}, &self->runs, error));
    TRY(redact_runs(self, true, &(int64_t){0}, error));
    return keep_until(self, chunk->size, error);
}

// Appends what takes the place of a title's field of the given kind.
static kws_status append_title(buffer *to, field_kind kind, row_text text, const input_facts *facts, kws_error *error) {
    bool gains_quotes = kind == FIELD_PLAIN && facts->quoted && holds_csv_syntax(text.bytes, text.length, facts);
    TRY(buffer_reserve(to, to->size + 2 * text.length + 2, error));
    char *end = put_text(buffer_end(to), "\"", gains_quotes);
    end = put_csv_inside(end, gains_quotes ? FIELD_QUOTED : kind, text.bytes, text.length, facts);
    buffer_end_at(to, put_text(end, "\"", gains_quotes));
    return KWS_OK;
}

static bool is_same_text(row_text one, row_text other) {
    return one.length == other.length && memcmp(one.bytes, other.bytes, one.length) == 0;
}

// A title above a CSV's header is no record, but it is written out, so it is redacted too.
static kws_status prepare(session *run, input_source *source, kws_scanner *scanner, kws_error *error) {
    const input_facts *facts = source->facts;
    if (!facts->title.size)
        return KWS_OK;
    kws_rows clean = {};
    if (facts->title_rows.count)
        TRY(kws_redact(scanner, &facts->title_rows, replacement_of(run), &clean, error));
    int64_t written = 0;
    for (int64_t row = 0; row < clean.count; row++) {
        row_text text = text_of_row(&clean, row);
        if (is_same_text(text, text_of_row(&facts->title_rows, row)))
            continue;
        field place = facts->title_sources[row];
        TRY(buffer_append(&source->preface, facts->title.bytes + written, place.start - written, error));
        TRY(append_title(&source->preface, place.kind, text, facts, error));
        written = place.end;
    }
    return buffer_append(&source->preface, facts->title.bytes + written, facts->title.size - written, error);
}

static kws_status begin(session *run, const input_source *source, kws_error *error) {
    const input_facts *facts = source->facts;
    bool is_first = outputs[STREAM_MAIN].size == 0, due;
    if (!run->options->out_dir)
        TRY(check_kind_of_records(run, source, run->options->out, error));
    TRY(header_is_due(run, source, run->options->out_dir, &due, error));
    TRY(copy_mark(STREAM_MAIN, facts, error));
    if (!due && !is_first)
        return KWS_OK;
    TRY(write_text(STREAM_MAIN, source->preface.data, source->preface.size, error));
    return write_text(STREAM_MAIN, facts->header.bytes, facts->header.size, error);
}

static void retire(void *scratch) {
    redactor *self = scratch;
    event_list_free(&self->runs);
    buffer_free(&self->replacement);
    buffer_free(&self->encoded);
}

kws_status run_redact(session *self, kws_error *error) {
    static const session_hooks hooks = {
        .scratch_size = sizeof(redactor), .prepare = prepare, .scan = scan, .begin = begin, .retire = retire};
    session_use(self, &hooks, nullptr, nullptr);
    self->extension = nullptr;
    return session_run(self, error);
}
