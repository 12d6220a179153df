#include "host/redact.h"

#include <string.h>

#include "automaton/rows.h"
#include "host/batch.h"
#include "host/scanner.h"

#define LABEL_FIELD "{label}"

typedef struct run_merger {
    event_list *runs;
    int32_t longest; // the length of the last run's longest match
} run_merger;

static kws_status merge_into_runs(void *context, const kws_events *events, kws_error *error) {
    run_merger *self = context;
    kws_events *runs = &self->runs->events;
    TRY(event_list_reserve(self->runs, runs->count + events->count, error));
    int64_t last = runs->count - 1;
    for (int64_t i = 0; i < events->count; i++) {
        int32_t start = events->start[i], end = events->end[i];
        if (last < 0 || events->row[i] != runs->row[last] || start >= runs->end[last]) {
            last++;
            runs->row[last] = events->row[i];
            runs->start[last] = runs->end[last] = start;
            self->longest = -1;
        }
        runs->end[last] = MAX(runs->end[last], end);
        if (end - start > self->longest) {
            self->longest = end - start;
            runs->keyword_id[last] = events->keyword_id[i];
        }
    }
    runs->count = last + 1;
    return KWS_OK;
}

kws_status find_runs(kws_scanner *scanner, const kws_rows *rows, event_list *runs, kws_error *error) {
    runs->events.count = 0;
    const event_outlet outlet = {.handle = merge_into_runs, .context = &(run_merger){.runs = runs}};
    return scanner_find(scanner, rows, KWS_OFFSETS_BYTES, &outlet, error);
}

kws_status append_replacement(buffer *text, const char *replacement, const kws_dictionary *dictionary,
                              int32_t keyword_id, kws_error *error) {
    for (const char *field; (field = strstr(replacement, LABEL_FIELD)); replacement = field + strlen(LABEL_FIELD)) {
        const char *label = kws_keyword_at(dictionary, keyword_id).label;
        TRY(buffer_append(text, replacement, field - replacement, error));
        TRY(buffer_append(text, label, strlen(label), error));
    }
    return buffer_append(text, replacement, strlen(replacement), error);
}

// Text that is kept is copied late, so that one copy covers all the rows between two runs.
typedef struct text_copier {
    buffer *to;
    const char *from;
    int64_t start, end; // what is yet to be copied
} text_copier;

static kws_status flush_text(text_copier *self, kws_error *error) {
    int64_t start = self->start;
    self->start = self->end;
    return start < self->end ? buffer_append(self->to, self->from + start, self->end - start, error) : KWS_OK;
}

static kws_status keep_text(text_copier *self, int64_t start, int64_t end, kws_error *error) {
    if (start != self->end) {
        TRY(flush_text(self, error));
        self->start = start;
    }
    self->end = end;
    return KWS_OK;
}

kws_status append_redacted(redacted_rows *self, kws_scanner *scanner, const kws_dictionary *dictionary,
                           const kws_rows *rows, const char *replacement, kws_error *error) {
    TRY(find_runs(scanner, rows, &self->runs, error));
    if (!self->offsets.size)
        TRY(buffer_append(&self->offsets, &(int64_t){0}, sizeof(int64_t), error));
    TRY(buffer_reserve(&self->offsets, self->offsets.size + rows->count * sizeof(int64_t), error));
    TRY(buffer_reserve(&self->bytes, self->bytes.size + batch_bytes(rows, (batch){0, rows->count}), error));
    int64_t *ends = (int64_t *)((char *)self->offsets.data + self->offsets.size);
    const kws_events *runs = &self->runs.events;
    text_copier text = {.to = &self->bytes, .from = rows->bytes};
    for (int64_t row = 0, run = 0; row < rows->count; row++) {
        int64_t start = row_start(rows, row), at = start;
        for (; run < runs->count && runs->row[run] == row; run++) {
            TRY(keep_text(&text, at, start + runs->start[run], error));
            TRY(flush_text(&text, error));
            TRY(append_replacement(&self->bytes, replacement, dictionary, runs->keyword_id[run], error));
            at = start + runs->end[run];
        }
        if (!rows->validity || bit_at(rows->validity, rows->validity_offset + row))
            TRY(keep_text(&text, at, row_end(rows, row), error));
        ends[row] = (int64_t)self->bytes.size + text.end - text.start;
    }
    self->offsets.size += rows->count * sizeof(int64_t);
    return flush_text(&text, error);
}

void redacted_rows_free(redacted_rows *self) {
    buffer_free(&self->bytes);
    buffer_free(&self->offsets);
    event_list_free(&self->runs);
}
