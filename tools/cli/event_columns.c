// Events as Arrow columns. They are gathered a few hundred at a time, so that the writer works column by column.
#include <stdlib.h>

#include "tools/cli/event_table.h"

enum {
    GATHERED = 256
};

struct event_columns {
    cell cells[EVENT_COLUMNS][GATHERED];
    int count;
};

static kws_status pass_on(event_columns *self, const event_cells *from, arrow_writer *to, kws_error *error) {
    const column_choice *choice = &from->table->columns;
    bool one_label = kws_label_count(from->table->dictionary) == 1, no_columns = from->chunk->records->rows_are_records;
    column_cells columns[MAX_COLUMNS];
    for (int i = 0; i < choice->layout.count; i++) {
        int source = choice->sources[i];
        bool repeats = source == EVENT_FILE || source == EVENT_OVERFLOW || (source == EVENT_LABEL && one_label) ||
                       (source == EVENT_COLUMN && no_columns);
        columns[i] = (column_cells){repeats ? &from->cells[source] : self->cells[source], repeats};
    }
    int count = self->count;
    self->count = 0;
    return arrow_add(to, columns, count, error);
}

kws_status write_event_columns(event_columns **state, event_cells *cells, const kws_events *events, arrow_writer *to,
                               kws_error *error) {
    event_columns *self = *state ? *state : (*state = malloc(sizeof *self));
    if (!self)
        return OUT_OF_MEMORY(error);
    const event_table *table = cells->table;
    bool views_expire = table->needs_fields && !cells->chunk->records->rows_are_records;
    self->count = 0;
    for (int64_t i = 0; i < events->count; i++) {
        bool is_new_row = events->row[i] != cells->row;
        if (self->count == GATHERED || (is_new_row && views_expire))
            TRY(pass_on(self, cells, to, error));
        if (is_new_row)
            TRY(enter_row(cells, events->row[i], error));
        cells->cells[EVENT_START].value = events->start[i];
        cells->cells[EVENT_END].value = events->end[i];
        set_keyword(cells, events->keyword_id[i]);
        if (!table->match_is_keyword)
            set_match(cells, events->start[i], events->end[i]);
        for (int column = EVENT_LINE; column <= EVENT_KEY; column++)
            self->cells[column][self->count] = cells->cells[column];
        self->count++;
    }
    return pass_on(self, cells, to, error);
}
