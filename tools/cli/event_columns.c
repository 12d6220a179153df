// Events as Arrow columns. Record batches must not depend on how the input was cut, so only whoever is committing can
// fill them. Each worker parks its events, with what they need of the chunk's text, as its output.
#include <stdlib.h>

#include "host/dictionary.h"
#include "host/write/text.h"
#include "tools/cli/event_table.h"

enum {
    // Events that go to the writer at once, so that it works column by column. With a power of two, the columns would
    // share their sets in the cache.
    GATHERED = 248,
    TEXTS = 3
};

static const event_column text_columns[TEXTS] = {EVENT_COLUMN, EVENT_KEY, EVENT_MATCH};

// If a record's texts are needed, there follow TEXTS times an int32_t size, which is -1 for null, and the bytes.
typedef struct parked_event {
    int64_t line, row;
    int32_t start, end, keyword_id, overflow;
} parked_event;

struct event_columns {
    cell cells[EVENT_COLUMNS][GATHERED];
};

static bool parks_texts(const event_table *plan, const input_facts *facts) {
    return !plan->match_is_keyword || (plan->needs_fields && has_columns(facts));
}

static kws_status park_texts(buffer *out, const cell *cells, kws_error *error) {
    for (int i = 0; i < TEXTS; i++) {
        cell text = cells[text_columns[i]];
        size_t needed = out->size + sizeof(int32_t) + text.value + sizeof(parked_event);
        if (needed > out->capacity)
            TRY(buffer_reserve(out, needed, error));
        char *to = put_text(buffer_end(out), (char *)&(int32_t){text.bytes ? text.value : -1}, sizeof(int32_t));
        buffer_end_at(out, text.bytes ? put_text(to, text.bytes, text.value) : to);
    }
    return KWS_OK;
}

kws_status park_events(event_cells *from, const kws_events *events, kws_error *error) {
    buffer *out = &from->chunk->out[STREAM_MAIN];
    cell *cells = from->cells;
    bool with_texts = parks_texts(from->table, from->chunk->source->facts);
    for (int64_t i = 0; i < events->count; i++) {
        if (events->row[i] != from->row)
            TRY(enter_row(from, events->row[i], error));
        if (out->size + sizeof(parked_event) > out->capacity || i % GATHERED == 0) {
            TRY(chunk_relieve(from->chunk, error));
            TRY(buffer_reserve(out, out->size + sizeof(parked_event), error));
        }
        parked_event event = {cells[EVENT_LINE].value, cells[EVENT_ROW].value, events->start[i],
                              events->end[i],          events->keyword_id[i],  cells[EVENT_OVERFLOW].value};
        buffer_end_at(out, put_text(buffer_end(out), (char *)&event, sizeof event));
        if (!from->table->match_is_keyword)
            cells[EVENT_MATCH] = match_of(from, event.start, event.end);
        if (with_texts)
            TRY(park_texts(out, cells, error));
    }
    return KWS_OK;
}

// Gives the end of what it took.
static const char *gather_event(event_columns *self, int place, const char *parked, bool with_texts) {
    parked_event event;
    memcpy(&event, parked, sizeof event);
    parked += sizeof event;
    self->cells[EVENT_LINE][place].value = event.line;
    self->cells[EVENT_ROW][place].value = event.row;
    self->cells[EVENT_START][place].value = event.start;
    self->cells[EVENT_END][place].value = event.end;
    self->cells[EVENT_KEYWORD_ID][place].value = event.keyword_id;
    self->cells[EVENT_OVERFLOW][place].value = event.overflow;
    for (int i = 0; with_texts && i < TEXTS; i++) {
        int32_t size;
        memcpy(&size, parked, sizeof size);
        parked += sizeof size;
        self->cells[text_columns[i]][place] = size < 0 ? (cell){} : (cell){parked, size};
        parked += MAX(size, 0);
    }
    return parked;
}

static cell string_at(const string_store *store, int64_t id, int unwanted_end) {
    const uint64_t *offsets = store->offsets.data;
    return (cell){(const char *)store->bytes.data + offsets[id], offsets[id + 1] - offsets[id] - unwanted_end};
}

static column_cells gather_keywords(event_columns *self, const keyword_list *keywords, int count) {
    cell *to = self->cells[EVENT_KEYWORD];
    for (int i = 0; i < count; i++) {
        to[i] = string_at(&keywords->texts, self->cells[EVENT_KEYWORD_ID][i].value, 0);
        __builtin_prefetch(to[i].bytes);
    }
    return (column_cells){to, false, buffer_end(&keywords->texts.bytes)};
}

static column_cells gather_labels(event_columns *self, const keyword_list *keywords, int count) {
    cell *to = self->cells[EVENT_LABEL];
    const int32_t *label_ids = keywords->label_ids.data;
    bool repeats = keywords->labels.count == 1;
    for (int i = 0; i < (repeats ? 1 : count); i++)
        to[i] = string_at(&keywords->labels, label_ids[self->cells[EVENT_KEYWORD_ID][i].value], 1);
    return (column_cells){to, repeats, buffer_end(&keywords->labels.bytes)};
}

kws_status add_parked_events(event_columns **state, const event_table *plan, const input_facts *facts, text_span parked,
                             arrow_writer *to, kws_error *error) {
    event_columns *self = *state ? *state : (*state = malloc(sizeof *self));
    if (!self)
        return OUT_OF_MEMORY(error);
    const char *at = parked.bytes, *end = at + parked.size;
    const cell file = {facts->name, strlen(facts->name)}, null = {};
    bool with_texts = parks_texts(plan, facts);
    const uint64_t *keyword_offsets = plan->dictionary->keywords.texts.offsets.data;
    column_cells all[EVENT_COLUMNS], chosen[MAX_COLUMNS];
    for (int i = 0; i < EVENT_COLUMNS; i++)
        all[i] = (column_cells){.cells = self->cells[i], .readable_end = end};
    all[EVENT_FILE] = (column_cells){.cells = &file, .repeats = true};
    if (!with_texts)
        all[EVENT_COLUMN] = all[EVENT_KEY] = (column_cells){.cells = &null, .repeats = true};
    while (at < end) {
        int count = 0;
        for (; count < GATHERED && at < end; count++) {
            at = gather_event(self, count, at, with_texts);
            __builtin_prefetch(keyword_offsets + self->cells[EVENT_KEYWORD_ID][count].value);
        }
        all[EVENT_KEYWORD] = gather_keywords(self, &plan->dictionary->keywords, count);
        all[EVENT_LABEL] = gather_labels(self, &plan->dictionary->keywords, count);
        if (plan->match_is_keyword)
            all[EVENT_MATCH] = all[EVENT_KEYWORD];
        for (int i = 0; i < plan->columns.layout.count; i++)
            chosen[i] = all[plan->columns.sources[i]];
        TRY(arrow_add(to, chosen, count, error));
    }
    return KWS_OK;
}
