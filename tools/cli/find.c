// kwscan find.
#include <stdlib.h>

#include "host/scanner.h"
#include "tools/cli/event_table.h"
#include "tools/cli/keywords.h"
#include "tools/cli/session.h"

typedef struct finding {
    event_table table;
    event_columns *columns;
} finding;

typedef struct finder {
    const session *session;
    event_cells cells;
    event_lines *lines;

    // For --max-events. A row's events are held until it is known whether it has more.
    event_list held;
    int64_t held_row;
    bool overflowed;
} finder;

static kws_status write_events(void *context, const kws_events *events, kws_error *error) {
    finder *self = context;
    record_chunk *chunk = self->cells.chunk;
    if (!events->count)
        return KWS_OK;
    chunk->tally->events += events->count;
    if (self->session->layout->format != TABLE_AS_ARROW)
        return write_event_lines(&self->lines, &self->cells, events, error);
    return park_events(&self->cells, events, error);
}

static kws_status write_held(finder *self, kws_error *error) {
    self->cells.cells[EVENT_OVERFLOW].value = self->overflowed;
    self->cells.chunk->tally->overflowed_rows += self->overflowed;
    TRY(write_events(self, &self->held.events, error));
    self->held.events.count = 0;
    self->overflowed = false;
    return KWS_OK;
}

static kws_status hold_events(void *context, const kws_events *events, kws_error *error) {
    finder *self = context;
    kws_events *held = &self->held.events;
    for (int64_t first = 0, end; first < events->count; first = end) {
        for (end = first; end < events->count && events->row[end] == events->row[first];)
            end++;
        if (events->row[first] != self->held_row)
            TRY(write_held(self, error));
        self->held_row = events->row[first];
        kws_events kept =
            slice_events(events, first, MIN(end - first, self->session->options->max_events - held->count));
        self->overflowed |= kept.count < end - first;
        TRY(outlet_put(&(event_outlet){.list = &self->held}, &kept, error));
    }
    return KWS_OK;
}

static kws_status scan(const session *run, record_chunk *chunk, kws_error *error) {
    const finding *state = run->state;
    finder *self = chunk->scratch;
    bool is_bounded = run->options->max_events != NO_LIMIT;
    self->session = run;
    self->held.events.count = 0;
    self->overflowed = false;
    start_chunk(&self->cells, &state->table, chunk);
    const event_outlet outlet = {.handle = is_bounded ? hold_events : write_events, .context = self};
    TRY(scanner_find(chunk->scanner, &chunk->records->rows, 0, choice_of(run->options->offsets), &outlet, error));
    return write_held(self, error);
}

static kws_status write_arrow(session *run, text_span parked, kws_error *error) {
    finding *state = run->state;
    return add_parked_events(&state->columns, &state->table, run->source->facts, parked, run->table->arrow, error);
}

static void retire(void *scratch) {
    finder *self = scratch;
    event_lines_free(self->lines);
    event_list_free(&self->held);
}

static kws_status plan_table(event_table *plan, const options *given, kws_error *error) {
    column_type text = keyword_type(given, plan->dictionary);
    const table_column offered[EVENT_COLUMNS] = {
        {"file", COLUMN_TEXT},
        {"line", COLUMN_INT64},
        {"row", COLUMN_INT64},
        {"column", COLUMN_TEXT},
        {"start", COLUMN_INT32},
        {"end", COLUMN_INT32},
        {"keyword_id", COLUMN_INT32},
        {"keyword", text},
        {"label", COLUMN_TEXT},
        {"match", text},
        {given->key ? "key" : nullptr, COLUMN_TEXT},
        {given->max_events != NO_LIMIT ? "overflow" : nullptr, COLUMN_BOOL},
    };
    TRY(choose_columns(&plan->columns, given, offered, EVENT_COLUMNS, EVENT_KEY, error));
    plan->in_chars = choice_of(given->offsets) == KWS_OFFSETS_CHARS;
    plan->columns.layout.offset_unit = plan->in_chars ? "chars" : "bytes";
    plan->match_is_keyword = true;
    for (int i = 0; i < plan->columns.layout.count; i++) {
        int source = plan->columns.sources[i];
        if (source == EVENT_MATCH)
            plan->match_is_keyword = keywords_are_exact(plan->dictionary);
        plan->needs_fields |= source == EVENT_COLUMN || source == EVENT_KEY || !plan->match_is_keyword;
    }
    for (int i = 0, first = 0; plan->match_is_keyword && i < plan->columns.layout.count; i++) {
        if (plan->columns.sources[i] == EVENT_KEYWORD || plan->columns.sources[i] == EVENT_MATCH) {
            plan->columns.layout.twin_of[i] = first;
            first = i + 1;
        }
    }
    return KWS_OK;
}

kws_status run_find(session *self, kws_error *error) {
    finding state = {.table.dictionary = self->dictionary};
    const table_layout *layout = &state.table.columns.layout;
    TRY(plan_table(&state.table, self->options, error));
    const session_hooks hooks = {.scratch_size = sizeof(finder),
                                 .scan = scan,
                                 .write = layout->format == TABLE_AS_ARROW ? write_arrow : nullptr,
                                 .retire = retire};
    session_use(self, &hooks, &state, layout);
    kws_status status = session_run(self, error);
    free(state.columns);
    return status;
}
