// kwscan count.
#include <stdlib.h>

#include "host/scanner.h"
#include "host/write/text.h"
#include "tools/cli/columns.h"
#include "tools/cli/place.h"
#include "tools/cli/session.h"
#include "tools/cli/signals.h"
#include "tools/cli/skim.h"

typedef enum count_column {
    COUNT_FILE,
    COUNT_LINE,
    COUNT_ROW,
    COUNT_KEYWORD_ID,
    COUNT_KEYWORD,
    COUNT_LABEL,
    COUNT_EVENTS,
    COUNT_RECORDS,
    COUNT_KEY,
    COUNT_COLUMNS
} count_column;

// A group is a keyword or a label.
typedef struct group_total {
    _Atomic int64_t events, records;
} group_total;

typedef struct counting {
    column_choice columns;
    int32_t group_count;
    group_total *groups;
    int64_t events; // of the inputs that have ended
} counting;

// A chunk's share of a group.
typedef struct group_share {
    int32_t group, records;
    int64_t events, rows_end; // of the last record that it hit
} group_share;

typedef struct counter {
    const session *session;
    record_chunk *chunk;
    record_finder finder;
    buffer counts;   // an int64_t for each row
    buffer shares;   // a group_share for each group that the chunk has hit
    int32_t *places; // for each group, its place in `shares` from 1, or 0
} counter;

static void pick_cells(const counting *self, const cell *all, cell *picked) {
    for (int i = 0; i < self->columns.layout.count; i++)
        picked[i] = all[self->columns.sources[i]];
}

static kws_status add_line(const session *run, const cell *all, kws_error *error) {
    cell cells[MAX_COLUMNS];
    pick_cells(run->state, all, cells);
    return table_add(run->table, cells, error);
}

static cell text_cell(const char *text) {
    return (cell){text, strlen(text)};
}

static kws_status write_record(const session *run, record_chunk *chunk, int64_t record, int64_t events,
                               kws_error *error) {
    record_view view = {};
    TRY(chunk_number(chunk, error));
    if (run->options->key)
        TRY(record_open(chunk->records, record, &view, error));
    const cell all[COUNT_COLUMNS] = {[COUNT_FILE] = text_cell(chunk->source->facts->name),
                                     [COUNT_LINE].value = chunk->first_line + record_at(chunk->records, record).line,
                                     [COUNT_ROW].value = chunk->first_record + record,
                                     [COUNT_EVENTS].value = events,
                                     [COUNT_RECORDS].value = 1,
                                     [COUNT_KEY] = {view.key.bytes, view.key.bytes ? view.key.size : 0}};
    if (run->layout->format == TABLE_AS_ARROW) {
        TRY(chunk_take_turn(chunk, error));
        return add_line(run, all, error);
    }
    cell cells[MAX_COLUMNS];
    pick_cells(run->state, all, cells);
    TRY(append_cells(&chunk->out[STREAM_MAIN], run->layout, 0, run->layout->count, cells, error));
    return chunk_relieve(chunk, error);
}

static kws_status count_records(const session *run, record_chunk *chunk, kws_error *error) {
    counter *self = chunk->scratch;
    const kws_rows *rows = &chunk->records->rows;
    TRY(buffer_reserve(&self->counts, rows->count * sizeof(int64_t), error));
    const int64_t *counts = self->counts.data;
    TRY(kws_count_by_row(chunk->scanner, rows, self->counts.data, error));
    int64_t total = 0;
    for (int64_t row = 0; row < rows->count; row++)
        total += counts[row];
    chunk->tally->events = total;
    record_finder finder = {};
    for (int64_t row = 0; run->options->by && row < rows->count; row++) {
        if (!counts[row] || !find_record(&finder, chunk->records, row))
            continue;
        int64_t events = 0;
        for (int64_t part = row; part < finder.rows_end; part++)
            events += counts[part];
        chunk->tally->selected++;
        if (run->options->by == BY_ROW)
            TRY(write_record(run, chunk, finder.record, events, error));
    }
    return KWS_OK;
}

static kws_status add_to_shares(void *context, const kws_events *events, kws_error *error) {
    counter *self = context;
    const session *run = self->session;
    bool by_label = run->options->by == BY_LABEL;
    for (int64_t i = 0; i < events->count; i++) {
        int32_t group = events->keyword_id[i];
        if (by_label)
            group = kws_keyword_at(run->dictionary, group).label_id;
        if (!self->places[group]) {
            TRY(buffer_append(&self->shares, &(group_share){.group = group}, sizeof(group_share), error));
            self->places[group] = self->shares.size / sizeof(group_share);
        }
        group_share *share = (group_share *)self->shares.data + self->places[group] - 1;
        find_record(&self->finder, self->chunk->records, events->row[i]);
        self->chunk->tally->events += event_weight(events, i);
        share->events += event_weight(events, i);
        share->records += share->rows_end != self->finder.rows_end;
        share->rows_end = self->finder.rows_end;
    }
    return KWS_OK;
}

static kws_status count_groups(const session *run, record_chunk *chunk, kws_error *error) {
    const counting *totals = run->state;
    counter *self = chunk->scratch;
    if (!self->places && !(self->places = calloc(totals->group_count + 1, sizeof *self->places)))
        return OUT_OF_MEMORY(error);
    self->session = run;
    self->chunk = chunk;
    self->finder = (record_finder){};
    const event_outlet outlet = {.handle = add_to_shares, .context = self, .detail = DETAIL_COUNTS};
    kws_status status = scanner_find(chunk->scanner, &chunk->records->rows, 0, KWS_OFFSETS_BYTES, &outlet, error);
    if (status == KWS_OK && run->options->out_dir) // then the totals are those of one input
        status = chunk_take_turn(chunk, error);
    const group_share *shares = self->shares.data;
    for (size_t i = 0; i < self->shares.size / sizeof *shares; i++) {
        self->places[shares[i].group] = 0;
        if (status == KWS_OK) {
            totals->groups[shares[i].group].events += shares[i].events;
            totals->groups[shares[i].group].records += shares[i].records;
        }
    }
    self->shares.size = 0;
    return status;
}

static kws_status scan(const session *run, record_chunk *chunk, kws_error *error) {
    const counting *totals = run->state;
    return totals->groups ? count_groups(run, chunk, error) : count_records(run, chunk, error);
}

static kws_status skim(const session *, record_chunk *chunk, bool *done, kws_error *error) {
    int32_t offsets[2];
    const kws_rows row = as_one_row(chunk, offsets);
    *done = true;
    return kws_count_by_row(chunk->scanner, &row, &chunk->tally->events, error);
}

static kws_status begin(session *run, const input_source *, kws_error *) {
    counting *self = run->state;
    if (!run->options->out_dir)
        return KWS_OK;
    self->events = 0;
    if (self->groups)
        memset(self->groups, 0, self->group_count * sizeof *self->groups);
    return KWS_OK;
}

static kws_status end(session *run, const input_source *source, kws_error *error) {
    counting *self = run->state;
    self->events += source->committed.events;
    const cell all[COUNT_COLUMNS] = {[COUNT_FILE] = text_cell(source->facts->name),
                                     [COUNT_EVENTS].value = source->committed.events,
                                     [COUNT_RECORDS].value = source->committed.selected};
    return run->options->by == BY_FILE ? add_line(run, all, error) : KWS_OK;
}

static kws_status conclude(session *run, kws_error *error) {
    const counting *self = run->state;
    cell all[COUNT_COLUMNS] = {[COUNT_EVENTS].value = self->events};
    if (!run->layout) {
        char line[INTEGER_ROOM + 1];
        return write_text(STREAM_MAIN, line, put_text(put_integer(line, self->events), "\n", 1) - line, error);
    }
    for (int32_t group = 0; group < self->group_count; group++) {
        bool by_label = run->options->by == BY_LABEL;
        kws_keyword keyword = by_label ? (kws_keyword){.label = kws_label_at(run->dictionary, group)}
                                       : kws_keyword_at(run->dictionary, group);
        all[COUNT_KEYWORD_ID].value = group;
        all[COUNT_KEYWORD] = (cell){keyword.length ? keyword.bytes : "", keyword.length};
        all[COUNT_LABEL] = text_cell(keyword.label);
        all[COUNT_EVENTS].value = self->groups[group].events;
        all[COUNT_RECORDS].value = self->groups[group].records;
        TRY(add_line(run, all, error));
    }
    return run->options->by ? KWS_OK : add_line(run, all, error);
}

static void retire(void *scratch) {
    counter *self = scratch;
    buffer_free(&self->counts);
    buffer_free(&self->shares);
    free(self->places);
}

static kws_status plan_table(column_choice *columns, const session *run, kws_error *error) {
    int by = run->options->by;
    const table_column offered[COUNT_COLUMNS] = {
        {by == BY_FILE || by == BY_ROW ? "file" : nullptr, COLUMN_TEXT},
        {by == BY_ROW ? "line" : nullptr, COLUMN_INT64},
        {by == BY_ROW ? "row" : nullptr, COLUMN_INT64},
        {by == BY_KEYWORD ? "keyword_id" : nullptr, COLUMN_INT32},
        {by == BY_KEYWORD ? "keyword" : nullptr, keyword_type(run->options, run->dictionary)},
        {by == BY_KEYWORD || by == BY_LABEL ? "label" : nullptr, COLUMN_TEXT},
        {"events", COLUMN_INT64},
        {by ? "records" : nullptr, COLUMN_INT64},
        {run->options->key ? "key" : nullptr, COLUMN_TEXT},
    };
    return choose_columns(columns, run->options, offered, COUNT_COLUMNS, COUNT_KEY, error);
}

kws_status run_count(session *self, kws_error *error) {
    int by = self->options->by;
    const session_hooks hooks = {.scratch_size = sizeof(counter),
                                 .scan = scan,
                                 .skim = !by && can_skim(self->dictionary) ? skim : nullptr,
                                 .begin = begin,
                                 .end = end,
                                 .conclude = conclude,
                                 .retire = retire};
    counting state = {};
    TRY(plan_table(&state.columns, self, error));
    if (by == BY_KEYWORD || by == BY_LABEL) {
        state.group_count = by == BY_LABEL ? kws_label_count(self->dictionary) : kws_keyword_count(self->dictionary);
        if (!(state.groups = calloc(state.group_count + 1, sizeof *state.groups)))
            return OUT_OF_MEMORY(error);
    }
    bool is_table = by || state.columns.layout.format != TABLE_AS_TSV;
    session_use(self, &hooks, &state, is_table ? &state.columns.layout : nullptr);
    kws_status status = session_run(self, error);
    free(state.groups);
    return status;
}
