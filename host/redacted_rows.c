// Copying takes longer than scanning, so threads share it. Each measures a stretch of rows, and then fills its place.
#include "host/redacted_rows.h"

#include <string.h>

#include "host/batch.h"
#include "host/scanner.h"
#include "host/system.h"
#include "host/views.h"

typedef struct redaction {
    const kws_rows *rows;
    const kws_events *runs;
    const kws_dictionary *dictionary;
    const char *replacement;
    bool as_text, by_label;
    int stretches;
    char *bytes; // the output
    int64_t *ends;
    int64_t sizes[MOST_PARTS], starts[MOST_PARTS]; // of each stretch's output
    _Atomic bool out_of_memory;
} redaction;

typedef struct stretch {
    redaction *whole;
    int64_t first_row, end_row, first_run, end_run;
    buffer replacement;
    int32_t replaced; // the keyword that it is for, or -1
} stretch;

static int64_t first_run_from(const kws_events *runs, int64_t row) {
    int64_t low = 0, high = runs->count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (runs->row[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static stretch open_stretch(redaction *whole, int number) {
    int64_t first = whole->rows->count * number / whole->stretches;
    int64_t end = whole->rows->count * (number + 1) / whole->stretches;
    return (stretch){whole, first, end, first_run_from(whole->runs, first), first_run_from(whole->runs, end), {}, -1};
}

// A run's replacement. It is cut short if there is no memory for it, so it never outgrows what was measured.
static row_text replacement_for(stretch *self, int64_t run) {
    redaction *whole = self->whole;
    int32_t keyword = whole->by_label ? whole->runs->keyword_id[run] : 0;
    if (keyword != self->replaced) {
        self->replaced = keyword;
        self->replacement.size = 0;
        if (append_replacement(&self->replacement, whole->replacement, whole->dictionary, keyword, whole->as_text,
                               nullptr))
            whole->out_of_memory = true;
    }
    return (row_text){self->replacement.data, (int64_t)self->replacement.size};
}

static int64_t kept_length(const kws_rows *rows, int64_t row) {
    return row_is_null(rows, row) ? 0 : text_of_row(rows, row).length;
}

// Whether the rows' text is one piece, with nothing between them to leave out.
static bool is_seamless(const kws_rows *rows) {
    return !rows->views.views && !rows->ends && !rows->validity;
}

static void measure_stretch(void *whole, int number) {
    stretch self = open_stretch(whole, number);
    const kws_rows *rows = self.whole->rows;
    const kws_events *runs = self.whole->runs;
    int64_t size = 0;
    if (is_seamless(rows))
        size = row_start(rows, self.end_row) - row_start(rows, self.first_row);
    else
        for (int64_t row = self.first_row; row < self.end_row; row++)
            size += kept_length(rows, row);
    for (int64_t run = self.first_run; run < self.end_run; run++)
        size += replacement_for(&self, run).length - (runs->end[run] - runs->start[run]);
    self.whole->sizes[number] = size;
    buffer_free(&self.replacement);
}

// Text that is kept is copied late, so that one copy covers all the rows between two runs.
typedef struct text_copier {
    char *to;
    row_text waiting;
} text_copier;

static inline void put_piece(text_copier *self, row_text text) {
    if (text.length)
        self->to = mempcpy(self->to, text.bytes, (size_t)text.length);
}

static inline void flush_text(text_copier *self) {
    put_piece(self, self->waiting);
    self->waiting.length = 0;
}

static inline void keep_text(text_copier *self, row_text text, int64_t start, int64_t end) {
    if (start == end)
        return;
    if (text.bytes + start != self->waiting.bytes + self->waiting.length) {
        flush_text(self);
        self->waiting.bytes = text.bytes + start;
    }
    self->waiting.length += end - start;
}

static void fill_stretch(void *context, int number) {
    redaction *whole = context;
    stretch self = open_stretch(whole, number);
    const kws_rows rows = *whole->rows;
    const kws_events runs = *whole->runs;
    text_copier copier = {whole->bytes + whole->starts[number], {"", 0}};
    for (int64_t row = self.first_row, run = self.first_run; row < self.end_row; row++) {
        row_text text = text_of_row(&rows, row);
        int64_t at = 0;
        for (; run < self.end_run && runs.row[run] == row; run++) {
            keep_text(&copier, text, at, runs.start[run]);
            flush_text(&copier);
            put_piece(&copier, replacement_for(&self, run));
            at = runs.end[run];
        }
        if (!row_is_null(&rows, row))
            keep_text(&copier, text, at, text.length);
        whole->ends[row] = copier.to - whole->bytes + copier.waiting.length;
    }
    flush_text(&copier);
    buffer_free(&self.replacement);
}

// Gives each stretch its place after what `self` holds.
static kws_status make_room(redacted_rows *self, redaction *whole, kws_error *error) {
    size_t size = self->bytes.size, offsets_size = self->offsets.size + whole->rows->count * sizeof(int64_t);
    for (int i = 0; i < whole->stretches; i++) {
        whole->starts[i] = (int64_t)size;
        size += whole->sizes[i];
    }
    TRY(buffer_reserve(&self->bytes, size, error));
    TRY(buffer_reserve(&self->offsets, offsets_size, error));
    whole->bytes = self->bytes.data;
    whole->ends = (int64_t *)((char *)self->offsets.data + self->offsets.size);
    self->bytes.size = size;
    self->offsets.size = offsets_size;
    return KWS_OK;
}

kws_status append_redacted(redacted_rows *self, kws_scanner *scanner, const kws_dictionary *dictionary,
                           const kws_rows *rows, const char *replacement, kws_error *error) {
    TRY(find_runs(scanner, rows, nullptr, &self->runs, error));
    if (!self->offsets.size)
        TRY(buffer_append(&self->offsets, &(int64_t){0}, sizeof(int64_t), error));
    int threads = scanner_copying_threads(scanner, whole_batch(rows).bytes);
    redaction whole = {.rows = rows,
                       .runs = &self->runs.events,
                       .dictionary = dictionary,
                       .replacement = replacement,
                       .as_text = scanner_offsets(scanner) == KWS_OFFSETS_CHARS,
                       .by_label = strstr(replacement, LABEL_FIELD),
                       .stretches = (int)MIN(threads, rows->count)};
    run_parts(measure_stretch, &whole, whole.stretches);
    if (whole.out_of_memory)
        return OUT_OF_MEMORY(error);
    TRY(make_room(self, &whole, error));
    run_parts(fill_stretch, &whole, whole.stretches);
    return whole.out_of_memory ? OUT_OF_MEMORY(error) : KWS_OK;
}

void redacted_rows_free(redacted_rows *self) {
    buffer_free(&self->bytes);
    buffer_free(&self->offsets);
    event_list_free(&self->runs);
}
