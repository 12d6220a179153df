// Events as lines of text. Neighbouring columns that change together form a piece, which is formatted once (for each
// file, row or keyword) and then copied, so that a usual event costs three short copies and two numbers.
#include <stdlib.h>

#include "host/write/text.h"
#include "tools/cli/event_table.h"

enum {
    COPY_BYTES = 64, // a copy of a fixed size is faster than an exact one, and the next piece overwrites the excess
    CACHED_BYTES = 120,
    CACHE_ENTRIES = 1 << 14,
    PIECE_ROOM = 128
};

typedef enum piece_kind {
    PIECE_FILE,
    PIECE_ROW,
    PIECE_KEYWORD,
    PIECE_START,
    PIECE_END,
    PIECE_MATCH
} piece_kind;

typedef struct line_piece {
    piece_kind kind;
    int first, last; // its columns
    buffer text;     // of a file or a row
    int before_size, after_size;
    char before[GLUE_ROOM], after[GLUE_ROOM]; // around a number
} line_piece;

typedef struct cached_piece {
    uint32_t tag; // stands for the keyword and the piece; 0 is none
    uint32_t size;
    char text[CACHED_BYTES];
} cached_piece;

struct event_lines {
    cached_piece cache[CACHE_ENTRIES];
    line_piece pieces[MAX_COLUMNS];
    int count;
    size_t room; // enough for an event of this row, but for what is formatted anew
};

static piece_kind kind_of(const event_table *table, event_column column) {
    switch (column) {
    case EVENT_FILE:
        return PIECE_FILE;
    case EVENT_START:
        return PIECE_START;
    case EVENT_END:
        return PIECE_END;
    case EVENT_MATCH:
        return table->match_is_keyword ? PIECE_KEYWORD : PIECE_MATCH;
    case EVENT_KEYWORD_ID:
    case EVENT_KEYWORD:
    case EVENT_LABEL:
        return PIECE_KEYWORD;
    default:
        return PIECE_ROW;
    }
}

static event_lines *event_lines_new(const event_table *table) {
    event_lines *self = calloc(1, sizeof *self);
    const table_layout *layout = &table->columns.layout;
    for (int i = 0; self && i < layout->count; i++) {
        piece_kind kind = kind_of(table, table->columns.sources[i]);
        if (!self->count || self->pieces[self->count - 1].kind != kind)
            self->pieces[self->count++] = (line_piece){.kind = kind, .first = i};
        line_piece *last = &self->pieces[self->count - 1];
        last->last = i + 1;
        last->before_size = put_before_cell(last->before, layout, i) - last->before;
        last->after_size = put_after_cell(last->after, layout, i) - last->after;
    }
    return self;
}

void event_lines_free(event_lines *self) {
    for (int i = 0; self && i < self->count; i++)
        buffer_free(&self->pieces[i].text);
    free(self);
}

// Leaves `room` bytes free after the piece.
static kws_status format_piece(buffer *to, const line_piece *piece, const event_cells *from, size_t room,
                               kws_error *error) {
    const column_choice *columns = &from->table->columns;
    cell cells[MAX_COLUMNS];
    for (int i = piece->first; i < piece->last; i++)
        cells[i] = from->cells[columns->sources[i]];
    TRY(append_cells(to, &columns->layout, piece->first, piece->last, cells, error));
    return to->size + room > to->capacity ? buffer_reserve(to, to->size + room, error) : KWS_OK;
}

static kws_status format_row(event_lines *self, event_cells *cells, int64_t row, kws_error *error) {
    bool is_first = cells->row < 0;
    TRY(enter_row(cells, row, error));
    self->room = 0;
    for (line_piece *piece = self->pieces; piece < self->pieces + self->count; piece++) {
        if (piece->kind == PIECE_ROW || (piece->kind == PIECE_FILE && is_first)) {
            piece->text.size = 0;
            TRY(format_piece(&piece->text, piece, cells, COPY_BYTES, error));
        }
        self->room += PIECE_ROOM + piece->text.size;
    }
    return KWS_OK;
}

static inline char *put_padded(char *to, const char *text, size_t size) {
    memcpy(to, text, COPY_BYTES);
    if (size > COPY_BYTES)
        memcpy(to + COPY_BYTES, text + COPY_BYTES, size - COPY_BYTES);
    return to + size;
}

static inline char *put_number(char *to, const line_piece *piece, int32_t number) {
    memcpy(to, piece->before, GLUE_ROOM);
    to = put_integer(to + piece->before_size, number);
    memcpy(to, piece->after, 2);
    return to + piece->after_size;
}

static kws_status format_keyword(const event_lines *self, const line_piece *piece, event_cells *cells,
                                 int32_t keyword_id, cached_piece *entry, uint32_t tag, kws_error *error) {
    buffer *out = &cells->chunk->out[STREAM_MAIN];
    size_t start = out->size;
    set_keyword(cells, keyword_id);
    TRY(format_piece(out, piece, cells, self->room, error));
    if (out->size - start <= CACHED_BYTES) {
        entry->tag = tag;
        entry->size = out->size - start;
        memcpy(entry->text, (char *)out->data + start, entry->size);
    }
    return KWS_OK;
}

static inline kws_status put_event(event_lines *self, event_cells *cells, buffer *out, int32_t keyword_id,
                                   int32_t start, int32_t end, kws_error *error) {
    char *to = buffer_end(out);
    for (int i = 0, count = self->count; i < count; i++) {
        const line_piece *piece = &self->pieces[i];
        if (piece->kind <= PIECE_ROW) {
            to = put_padded(to, piece->text.data, piece->text.size);
        } else if (piece->kind == PIECE_START || piece->kind == PIECE_END) {
            to = put_number(to, piece, piece->kind == PIECE_START ? start : end);
        } else if (piece->kind == PIECE_KEYWORD) {
            uint32_t tag = (uint32_t)keyword_id * MAX_COLUMNS + i + 1;
            cached_piece *entry = &self->cache[(keyword_id + i * (CACHE_ENTRIES / MAX_COLUMNS)) % CACHE_ENTRIES];
            if (entry->tag == tag) {
                to = put_padded(to, entry->text, entry->size);
                continue;
            }
            buffer_end_at(out, to);
            TRY(format_keyword(self, piece, cells, keyword_id, entry, tag, error));
            to = buffer_end(out);
        } else {
            buffer_end_at(out, to);
            set_match(cells, start, end);
            TRY(format_piece(out, piece, cells, self->room, error));
            to = buffer_end(out);
        }
    }
    buffer_end_at(out, to);
    return KWS_OK;
}

kws_status write_event_lines(event_lines **state, event_cells *cells, const kws_events *events, kws_error *error) {
    event_lines *self = *state ? *state : (*state = event_lines_new(cells->table));
    if (!self)
        return OUT_OF_MEMORY(error);
    buffer *out = &cells->chunk->out[STREAM_MAIN];
    for (int64_t i = 0; i < events->count; i++) {
        if (events->row[i] != cells->row)
            TRY(format_row(self, cells, events->row[i], error));
        if (out->size + self->room > out->capacity || i % 64 == 0) {
            TRY(chunk_relieve(cells->chunk, error));
            TRY(buffer_reserve(out, out->size + self->room, error));
        }
        TRY(put_event(self, cells, out, events->keyword_id[i], events->start[i], events->end[i], error));
    }
    return KWS_OK;
}
