#include "host/redact.h"

#include <string.h>

#include "automaton/utf8.h"
#include "host/scanner.h"
#include "host/views.h"
#include "host/write/text.h"

typedef struct run_merger {
    const kws_rows *rows;
    bool whole_characters; // as with offsets in characters, a match that splits one doesn't count
    const run_drain *drain;
    event_list *runs;
    int32_t longest; // the length of the last run's longest match
} run_merger;

static bool splits_character(row_text text, int32_t offset) {
    const uint8_t *begin = (const uint8_t *)text.bytes;
    return offset < text.length && utf8_character_start(begin, begin + offset, begin + text.length) != begin + offset;
}

static kws_status drain_runs(const run_drain *drain, kws_events *runs, kws_error *error) {
    int64_t taken;
    TRY(drain->take(drain->context, &taken, error));
    runs->count -= taken;
    for (int64_t i = 0; taken && i < runs->count; i++) {
        const kws_events kept = slice_events(runs, taken + i, 1);
        copy_events(runs, i, &kept);
    }
    return KWS_OK;
}

static kws_status merge_into_runs(void *context, const kws_events *events, kws_error *error) {
    run_merger *self = context;
    kws_events *runs = &self->runs->events;
    TRY(event_list_reserve(self->runs, runs->count + events->count, error));
    int64_t last = runs->count - 1;
    for (int64_t i = 0; i < events->count; i++) {
        int32_t start = events->start[i], end = events->end[i];
        if (self->whole_characters) {
            row_text text = text_of_row(self->rows, events->row[i]);
            if (splits_character(text, start) || splits_character(text, end))
                continue;
        }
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
    return self->drain && last > 0 ? drain_runs(self->drain, runs, error) : KWS_OK;
}

kws_status find_runs(kws_scanner *scanner, const kws_rows *rows, const run_drain *drain, event_list *runs,
                     kws_error *error) {
    runs->events.count = 0;
    run_merger merger = {
        .rows = rows, .whole_characters = scanner_offsets(scanner) == KWS_OFFSETS_CHARS, .drain = drain, .runs = runs};
    const event_outlet outlet = {.handle = merge_into_runs, .context = &merger, .detail = DETAIL_LONGEST};
    return scanner_find(scanner, rows, 0, KWS_OFFSETS_BYTES, &outlet, error);
}

kws_status append_replacement(buffer *text, const char *replacement, const kws_dictionary *dictionary,
                              int32_t keyword_id, bool as_text, kws_error *error) {
    for (const char *field; (field = strstr(replacement, LABEL_FIELD)); replacement = field + strlen(LABEL_FIELD)) {
        const char *label = kws_keyword_at(dictionary, keyword_id).label;
        TRY(buffer_append(text, replacement, field - replacement, error));
        TRY(as_text ? append_escaped(text, label, strlen(label), STYLE_UTF8, error)
                    : append_string(text, label, error));
    }
    return buffer_append(text, replacement, strlen(replacement), error);
}
