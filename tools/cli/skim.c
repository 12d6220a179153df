#include "tools/cli/skim.h"

#include <string.h>

#include "host/scanner.h"
#include "tools/cli/keywords.h"

enum {
    BYTES_AN_EVENT = 128, // with more events than this allows, stopping at a line's first match is worth an index
    FEW_EVENTS = 16,
    PAUSE_CHUNKS = 64
};

bool can_skim(const kws_dictionary *dictionary) {
    return !match_may_hold(dictionary, '\n') && !match_may_hold(dictionary, '\r');
}

kws_rows as_one_row(const record_chunk *chunk, int32_t offsets[2]) {
    offsets[0] = 0;
    offsets[1] = chunk->size;
    return (kws_rows){.bytes = chunk->text, .size = chunk->size, .count = 1, .offsets = offsets, .offset_bits = 32};
}

typedef struct skim {
    const record_chunk *chunk;
    buffer *lines;
    int64_t events_left;
    int32_t end; // of the last line that was found
} skim;

static kws_status note_lines(void *context, const kws_events *events, kws_error *error) {
    skim *self = context;
    const char *text = self->chunk->text;
    if ((self->events_left -= events->count) < 0)
        return FAIL(error, KWS_ERROR_STOPPED, "too many events to skim");
    for (int64_t i = 0; i < events->count; i++) {
        int32_t at = events->start[i];
        if (at < self->end)
            continue;
        const char *before = memrchr(text + self->end, '\n', at - self->end);
        const char *after = memchr(text + at, '\n', self->chunk->size - at);
        line_span line = {before ? before + 1 - text : self->end, after ? after + 1 - text : self->chunk->size};
        TRY(buffer_append(self->lines, &line, sizeof line, error));
        self->end = line.end;
    }
    return KWS_OK;
}

// Whether this chunk is one of those to leave alone.
static bool sits_out(skimmer *self) {
    if (!self->pause)
        return false;
    self->pause--;
    return true;
}

static int64_t most_events(const record_chunk *chunk) {
    return chunk->size / BYTES_AN_EVENT + FEW_EVENTS;
}

kws_status skim_lines(skimmer *self, const record_chunk *chunk, bool *done, kws_error *error) {
    *done = false;
    if (sits_out(self))
        return KWS_OK;
    int32_t offsets[2];
    const kws_rows row = as_one_row(chunk, offsets);
    skim state = {.chunk = chunk, .lines = &self->lines, .events_left = most_events(chunk)};
    self->lines.size = 0;
    const event_outlet outlet = {.handle = note_lines, .context = &state};
    kws_status status = scanner_find(chunk->scanner, &row, 0, KWS_OFFSETS_BYTES, &outlet, error);
    *done = status == KWS_OK;
    if (status != KWS_ERROR_STOPPED)
        return status;
    self->pause = PAUSE_CHUNKS;
    return KWS_OK;
}

kws_status skim_lines_by_expressions(skimmer *self, const kws_dictionary *dictionary, const record_chunk *chunk,
                                     bool *done, kws_error *error) {
    *done = !sits_out(self);
    if (!*done)
        return KWS_OK;
    if (!self->expressions)
        TRY(cpu_expressions_new(dictionary, &(kws_scanner_options){}, &self->stats, &self->expressions, error));
    const uint64_t *starts = nullptr;
    self->lines.size = self->stats.candidates = 0;
    TRY(skim_expressions(self->expressions, chunk->text, chunk->size, &starts, error));
    for (int64_t word = 0; word * 64 < chunk->size; word++) {
        for (uint64_t bits = starts[word]; bits; bits &= bits - 1) {
            int64_t start = word * 64 + __builtin_ctzll(bits);
            const char *after = memchr(chunk->text + start, '\n', chunk->size - start);
            line_span line = {start, after ? after + 1 - chunk->text : chunk->size};
            TRY(buffer_append(&self->lines, &line, sizeof line, error));
        }
    }
    self->pause = self->stats.candidates > most_events(chunk) ? PAUSE_CHUNKS : 0;
    return KWS_OK;
}

void skimmer_free(skimmer *self) {
    buffer_free(&self->lines);
    cpu_expressions_free(self->expressions);
}
