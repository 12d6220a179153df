#include "tools/cli/event_table.h"

#include <string.h>

#include "automaton/utf8.h"

void start_chunk(event_cells *self, const event_table *table, record_chunk *chunk) {
    const char *name = chunk->source->facts->name;
    *self = (event_cells){.table = table, .chunk = chunk, .row = -1, .cells[EVENT_FILE] = {name, strlen(name)}};
}

kws_status enter_row(event_cells *self, int64_t row, kws_error *error) {
    record_chunk *chunk = self->chunk;
    row_place *place = &self->place;
    if (!chunk->first_line)
        TRY(chunk_number(chunk, error));
    self->row = row;
    self->characters = self->bytes = 0;
    if (chunk->records->rows_are_records && self->table->match_is_keyword) {
        place->record = row;
        place->span = record_at(chunk->records, row);
    } else if (self->table->needs_fields) {
        TRY(move_to_row(place, chunk, row, error));
    } else {
        place->record = record_of_row(chunk->records, row, place->record);
        place->span = record_at(chunk->records, place->record);
    }
    text_span column = has_columns(chunk->source->facts) ? place->field.column : (text_span){};
    self->cells[EVENT_LINE].value = chunk->first_line + place->span.line;
    self->cells[EVENT_ROW].value = chunk->first_record + place->record;
    self->cells[EVENT_COLUMN] = (cell){column.bytes, column.size};
    self->cells[EVENT_KEY] = (cell){place->key.bytes, place->key.bytes ? place->key.size : 0};
    return KWS_OK;
}

static int32_t skip_characters(text_span text, int32_t at, int32_t count) {
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    for (uint32_t code; count > 0 && at < text.size; count--)
        at += utf8_decode(bytes + at, bytes + text.size, &code);
    return at;
}

cell match_of(event_cells *self, int32_t start, int32_t end) {
    text_span text = self->place.field.text;
    if (self->table->in_chars) {
        self->bytes = skip_characters(text, self->bytes, start - self->characters);
        self->characters = start;
        end = skip_characters(text, self->bytes, end - start);
        start = self->bytes;
    }
    return (cell){text.bytes + start, end - start};
}

void set_keyword(event_cells *self, int32_t keyword_id) {
    kws_keyword keyword = kws_keyword_at(self->table->dictionary, keyword_id);
    self->cells[EVENT_KEYWORD_ID].value = keyword_id;
    self->cells[EVENT_KEYWORD] = self->cells[EVENT_MATCH] = (cell){keyword.bytes, keyword.length};
    self->cells[EVENT_LABEL] = (cell){keyword.label, strlen(keyword.label)};
}
