// Events as lines of text. Neighbouring columns that change together form a piece, which is formatted once (for each
// file, row or keyword) and then copied, so that a usual event costs three short copies and two numbers.
#include <stdlib.h>

#include "host/cpu/features.h"
#include "host/write/text.h"
#include "tools/cli/event_table.h"

enum {
    COPY_BYTES = 48, // a copy of a fixed size is faster than an exact one, and the next piece overwrites the excess
    CACHE_ENTRIES = 1 << 15,
    LOOK_AHEAD = 16,
    SMALL_NUMBERS = 256,
    PIECE_ROOM = 128
};

typedef enum piece_kind {
    PIECE_FILE,
    PIECE_ROW,
    PIECE_START,
    PIECE_END,
    PIECE_KEYWORD,
    PIECE_MATCH,
    USUAL_PIECES = PIECE_MATCH
} piece_kind;

// With what goes before and after it.
typedef struct small_number {
    char text[15]; // the longest is {"start":255}
    uint8_t size;
} small_number;

typedef struct line_piece {
    piece_kind kind;
    int first, last; // its columns
    buffer text;     // of a file or a row
    int before_size, after_size;
    char before[GLUE_ROOM], after[GLUE_ROOM]; // around a number
    const small_number *numbers;
} line_piece;

typedef struct cached_piece {
    uint32_t tag; // stands for the keyword and the piece; 0 is none
    uint8_t size;
    char text[PIECE_ROOM - 5]; // most use only the first cache line
} cached_piece;

struct event_lines {
    cached_piece *cache; // aligned, in `cache_memory`
    line_piece pieces[MAX_COLUMNS];
    int count, keyword_place;
    size_t room;                            // enough for an event of this row, but for what is formatted anew
    bool is_usual;                          // it has one piece of each kind before PIECE_MATCH, in that order
    small_number numbers[2][SMALL_NUMBERS]; // for the starts and the ends
    char cache_memory[(CACHE_ENTRIES + 1) * sizeof(cached_piece)];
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

static void format_numbers(line_piece *piece, small_number *numbers) {
    for (int i = 0; i < SMALL_NUMBERS; i++) {
        char text[2 * GLUE_ROOM + INTEGER_ROOM];
        char *end = put_integer(put_text(text, piece->before, piece->before_size), i);
        numbers[i].size = put_text(end, piece->after, piece->after_size) - text;
        memcpy(numbers[i].text, text, numbers[i].size);
    }
    piece->numbers = numbers;
}

static event_lines *event_lines_new(const event_table *table) {
    event_lines *self = calloc(1, sizeof *self);
    if (self &&
        kws_keyword_count(table->dictionary) > CACHE_ENTRIES / 4) // most of the cache is used: ask for huge pages
        self = reallocate(self, sizeof *self);
    if (!self)
        return nullptr;
    self->cache = (cached_piece *)round_up((intptr_t)self->cache_memory, sizeof(cached_piece));
    const table_layout *layout = &table->columns.layout;
    for (int i = 0; i < layout->count; i++) {
        piece_kind kind = kind_of(table, table->columns.sources[i]);
        if (!self->count || self->pieces[self->count - 1].kind != kind)
            self->pieces[self->count++] = (line_piece){.kind = kind, .first = i};
        line_piece *last = &self->pieces[self->count - 1];
        last->last = i + 1;
        last->before_size = put_before_cell(last->before, layout, i) - last->before;
        last->after_size = put_after_cell(last->after, layout, i) - last->after;
    }
    self->is_usual = self->count == USUAL_PIECES;
    for (int i = 0; i < self->count; i++) {
        self->is_usual &= (int)self->pieces[i].kind == i;
        if (self->pieces[i].kind == PIECE_START || self->pieces[i].kind == PIECE_END)
            format_numbers(&self->pieces[i], self->numbers[self->pieces[i].kind - PIECE_START]);
        if (self->pieces[i].kind == PIECE_KEYWORD)
            self->keyword_place = i;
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
        memcpy(to + COPY_BYTES, text + COPY_BYTES, COPY_BYTES);
    if (size > 2 * COPY_BYTES)
        memcpy(to, text, size);
    return to + size;
}

static inline char *put_number(char *to, const line_piece *piece, int32_t number) {
    if (number < SMALL_NUMBERS) {
        const small_number *known = &piece->numbers[number];
        memcpy(to, known, sizeof *known);
        return to + known->size;
    }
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
    if (out->size - start <= sizeof entry->text) {
        entry->tag = tag;
        entry->size = out->size - start;
        memcpy(entry->text, (char *)out->data + start, entry->size);
    }
    return KWS_OK;
}

static inline cached_piece *cache_entry(const event_lines *self, uint32_t keyword_id, uint32_t place) {
    return &self->cache[(keyword_id + place * (CACHE_ENTRIES / MAX_COLUMNS)) % CACHE_ENTRIES];
}

SPECIALIZED kws_status put_event(event_lines *self, bool is_usual, event_cells *cells, buffer *out, int32_t keyword_id,
                                 int32_t start, int32_t end, kws_error *error) {
    char *to = buffer_end(out);
    int count = is_usual ? USUAL_PIECES : self->count;
#pragma GCC unroll 5
    for (int i = 0; i < count; i++) {
        const line_piece *piece = &self->pieces[i];
        piece_kind kind = is_usual ? (piece_kind)i : piece->kind;
        if (kind <= PIECE_ROW) {
            to = put_padded(to, piece->text.data, piece->text.size);
        } else if (kind <= PIECE_END) {
            to = put_number(to, piece, kind == PIECE_START ? start : end);
        } else if (kind == PIECE_KEYWORD) {
            uint32_t tag = (uint32_t)keyword_id * MAX_COLUMNS + i + 1;
            cached_piece *entry = cache_entry(self, keyword_id, i);
            if (entry->tag == tag) {
                to = put_padded(to, entry->text, entry->size);
                continue;
            }
            buffer_end_at(out, to);
            TRY(format_keyword(self, piece, cells, keyword_id, entry, tag, error));
            to = buffer_end(out);
        } else {
            buffer_end_at(out, to);
            cells->cells[EVENT_MATCH] = match_of(cells, start, end);
            TRY(format_piece(out, piece, cells, self->room, error));
            to = buffer_end(out);
        }
    }
    buffer_end_at(out, to);
    return KWS_OK;
}

SPECIALIZED kws_status put_events(event_lines *self, bool is_usual, event_cells *cells, kws_events events,
                                  kws_error *error) {
    buffer *out = &cells->chunk->out[STREAM_MAIN];
    for (int64_t i = 0; i < events.count; i++) {
        if (events.row[i] != cells->row)
            TRY(format_row(self, cells, events.row[i], error));
        if (out->size + self->room > out->capacity || i % 256 == 0) {
            TRY(chunk_relieve(cells->chunk, error));
            TRY(buffer_reserve(out, out->size + self->room, error));
        }
        if (i + LOOK_AHEAD < events.count)
            __builtin_prefetch(cache_entry(self, events.keyword_id[i + LOOK_AHEAD], self->keyword_place));
        TRY(put_event(self, is_usual, cells, out, events.keyword_id[i], events.start[i], events.end[i], error));
    }
    return KWS_OK;
}

kws_status write_event_lines(event_lines **state, event_cells *cells, const kws_events *events, kws_error *error) {
    event_lines *self = *state ? *state : (*state = event_lines_new(cells->table));
    if (!self)
        return OUT_OF_MEMORY(error);
    return self->is_usual ? put_events(self, true, cells, *events, error)
                          : put_events(self, false, cells, *events, error);
}
