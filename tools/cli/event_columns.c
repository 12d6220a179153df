// Events as Arrow columns. They are gathered a few hundred at a time, so that the writer works column by column.
#include <stdlib.h>

#include "host/dictionary.h"
#include "host/outlet.h"
#include "host/write/text.h"
#include "tools/cli/event_table.h"

enum {
    GATHERED = 512
};

struct event_columns {
    cell cells[EVENT_COLUMNS][GATHERED];
};

// Gathers what depends on the row for the events from `first` on, and gives how many it took. It stops at a new row if
// that would end the life of the texts that it has.
static kws_status gather_rows(event_columns *self, event_cells *from, const kws_events *events, int64_t first,
                              int *count, kws_error *error) {
    const event_table *plan = from->table;
    bool has_fields = plan->needs_fields && !from->chunk->records->rows_are_records;
    int most = MIN(events->count - first, GATHERED), taken = 0;
    while (taken < most && !(taken && has_fields)) {
        int64_t row = events->row[first + taken];
        if (row != from->row)
            TRY(enter_row(from, row, error));
        int64_t line = from->cells[EVENT_LINE].value, record = from->cells[EVENT_ROW].value;
        for (; taken < most && events->row[first + taken] == row; taken++) {
            self->cells[EVENT_LINE][taken].value = line;
            self->cells[EVENT_ROW][taken].value = record;
            if (!plan->match_is_keyword)
                self->cells[EVENT_MATCH][taken] =
                    match_of(from, events->start[first + taken], events->end[first + taken]);
        }
    }
    *count = taken;
    return KWS_OK;
}

static void gather_numbers(cell *to, const int32_t *numbers, int count) {
    for (int i = 0; i < count; i++)
        to[i].value = numbers[i];
}

static void gather_strings(cell *to, const string_store *store, const int32_t *ids, int count, int unwanted_end) {
    const uint64_t *offsets = store->offsets.data;
    const char *bytes = store->bytes.data;
    for (int i = 0; i < count; i++)
        to[i] = (cell){bytes + offsets[ids[i]], offsets[ids[i] + 1] - offsets[ids[i]] - unwanted_end};
}

static column_cells gather_labels(cell *to, const keyword_list *keywords, const int32_t *keyword_ids, int count) {
    bool repeats = keywords->labels.count == 1;
    int32_t ids[GATHERED];
    count = repeats ? 1 : count;
    for (int i = 0; i < count; i++)
        ids[i] = ((const int32_t *)keywords->label_ids.data)[keyword_ids[i]];
    gather_strings(to, &keywords->labels, ids, count, 1);
    return (column_cells){to, repeats, buffer_end(&keywords->labels.bytes)};
}

static kws_status pass_on(event_columns *self, const event_cells *from, const kws_events *events, arrow_writer *to,
                          kws_error *error) {
    const event_table *plan = from->table;
    const keyword_list *keywords = &plan->dictionary->keywords;
    int count = events->count;
    column_cells all[EVENT_COLUMNS], chosen[MAX_COLUMNS];
    for (int i = 0; i < EVENT_COLUMNS; i++) {
        bool repeats = i == EVENT_FILE || i == EVENT_COLUMN || i == EVENT_KEY || i == EVENT_OVERFLOW;
        all[i] = (column_cells){.cells = repeats ? &from->cells[i] : self->cells[i], .repeats = repeats};
    }
    gather_numbers(self->cells[EVENT_START], events->start, count);
    gather_numbers(self->cells[EVENT_END], events->end, count);
    gather_numbers(self->cells[EVENT_KEYWORD_ID], events->keyword_id, count);
    gather_strings(self->cells[EVENT_KEYWORD], &keywords->texts, events->keyword_id, count, 0);
    all[EVENT_KEYWORD].readable_end = buffer_end(&keywords->texts.bytes);
    all[EVENT_LABEL] = gather_labels(self->cells[EVENT_LABEL], keywords, events->keyword_id, count);
    if (plan->match_is_keyword)
        all[EVENT_MATCH] = all[EVENT_KEYWORD];
    else if (from->chunk->records->rows_are_records)
        all[EVENT_MATCH].readable_end = from->chunk->text + from->chunk->size;
    for (int i = 0; i < plan->columns.layout.count; i++)
        chosen[i] = all[plan->columns.sources[i]];
    return arrow_add(to, chosen, count, error);
}

kws_status write_event_columns(event_columns **state, event_cells *cells, const kws_events *events, arrow_writer *to,
                               kws_error *error) {
    event_columns *self = *state ? *state : (*state = malloc(sizeof *self));
    if (!self)
        return OUT_OF_MEMORY(error);
    for (int64_t first = 0; first < events->count;) {
        int count;
        TRY(gather_rows(self, cells, events, first, &count, error));
        const kws_events part = slice_events(events, first, count);
        TRY(pass_on(self, cells, &part, to, error));
        first += count;
    }
    return KWS_OK;
}
