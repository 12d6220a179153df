// Indexing a batch on the CPU: one walk over each record, which gathers the wanted fields into rows.
#include <stdlib.h>
#include <string.h>

#include "automaton/csv.h"
#include "automaton/rows.h"
#include "automaton/unescape.h"
#include "host/read/record_work.h"

enum {
    MOST_IDLE_MEMORY = 64 << 20 // kept in a buffer beyond what a batch may need
};

// The rows so far. Past `room` they are only counted, and the record is walked again with more room.
typedef struct gathering {
    record_walk walk;
    uint8_t *bytes;
    int32_t *ends;
    int32_t count, room;
} gathering;

WALK void gather(void *context, field value, uint32_t role, int32_t) {
    gathering *rows = context;
    if (!(role & ROLE_ROW))
        return;
    if (value.kind != FIELD_STRING)
        unescape(&rows->walk.text, value, rows->walk.next_row);
    rows->walk.next_row += value.size;
    if (rows->count < rows->room)
        rows->ends[rows->count] = (int32_t)(rows->walk.next_row - rows->bytes);
    rows->count++;
}

WALK kws_status make_row_room(record_work *work, gathering *rows, kws_error *error) {
    TRY(buffer_reserve(&work->offsets, ((size_t)rows->count + 1024) * sizeof(int32_t), error));
    int32_t *offsets = work->offsets.data;
    offsets[0] = 0;
    rows->ends = offsets + 1;
    rows->room = (int32_t)MIN(work->offsets.capacity / sizeof(int32_t) - 1, INT32_MAX);
    return KWS_OK;
}

WALK kws_status walk_batch(record_index *self, marked_text text, bool json, kws_error *error) {
    record_work *work = self->work;
    const record_format format = work->source->format; // a copy, which stores to rows can't alias
    gathering rows = {.walk = {.text = text,
                               .frames = work->frames,
                               .most_depth = JSON_MOST_DEPTH,
                               .seen = work->seen.data,
                               .decodes = true,
                               .next_row = work->row_text.data},
                      .bytes = work->row_text.data};
    record_walk *walk = &rows.walk;
    TRY(make_row_room(work, &rows, error));
    size_t count = 0;
    while (walk->at < text.size) {
        record_span span = {.start = walk->at, .line = walk->newlines, .first_row = rows.count};
        uint8_t *first_byte = walk->next_row;
        record_fault fault = json ? json_walk(&format, walk, gather, &rows) : csv_walk(&format, walk, gather, &rows);
        span.end = walk->at;
        if (!fault && rows.count <= rows.room) {
            if ((count + 1) * sizeof span > work->spans.capacity)
                TRY(buffer_reserve(&work->spans, (count + 1024) * sizeof span, error));
            ((record_span *)work->spans.data)[count++] = span;
            continue;
        }
        if (!fault) {
            TRY(make_row_room(work, &rows, error));
            walk->at = span.start;
            walk->newlines = span.line;
        } else if (fault != FAULT_BLANK) {
            bad_record bad = {span, fault, walk->detail};
            TRY(buffer_append(&work->bad, &bad, sizeof bad, error));
        }
        rows.count = span.first_row;
        walk->next_row = first_byte;
    }
    self->rows = (kws_rows){.bytes = rows.bytes,
                            .size = walk->next_row - rows.bytes,
                            .count = rows.count,
                            .offsets = work->offsets.data,
                            .offset_bits = 32};
    self->count = (int64_t)count;
    self->lines = walk->newlines + (text.size && text.bytes[text.size - 1] != format.newline);
    self->bad_count = (int64_t)(work->bad.size / sizeof(bad_record));
    return KWS_OK;
}

static kws_status walk_portably(record_index *self, marked_text text, kws_error *error) {
    return self->work->source->format.json ? walk_batch(self, text, true, error) : walk_batch(self, text, false, error);
}

#ifdef __x86_64__
TARGET_AVX2 static kws_status walk_avx2(record_index *self, marked_text text, kws_error *error) {
    return self->work->source->format.json ? walk_batch(self, text, true, error) : walk_batch(self, text, false, error);
}
#endif

static kws_status index_fields(record_index *self, const input *source, const input_batch *batch, kws_error *error) {
    record_work *work = self->work;
    marked_text text;
    TRY(mark_text(&source->format, source->level, batch->text, batch->size, &work->marks, &text, error));
    TRY(buffer_reserve(&work->row_text, (size_t)batch->size + BATCH_PADDING, error));
#ifdef __x86_64__
    if (source->level >= CPU_AVX2)
        return walk_avx2(self, text, error);
#endif
    return walk_portably(self, text, error);
}

static kws_status index_file(record_index *self, const input_batch *batch, kws_error *error) {
    int32_t offsets[] = {0, (int32_t)batch->size};
    buffer *kept = &self->work->offsets;
    TRY(buffer_reserve(kept, sizeof offsets, error));
    self->rows = (kws_rows){.bytes = batch->text,
                            .size = batch->size,
                            .count = batch->failure.status == KWS_OK,
                            .offsets = memcpy(kept->data, offsets, sizeof offsets),
                            .offset_bits = 32};
    return KWS_OK;
}

kws_status records_begin(record_index *self, const input *source, const input_batch *batch, kws_error *error) {
    record_work *work = self->work ? self->work : calloc(1, sizeof *work);
    if (!work)
        return OUT_OF_MEMORY(error);
    *self = (record_index){.work = work};
    work->source = source;
    work->text = (text_span){batch->text, batch->size};
    work->opened = -1;
    work->bad.size = 0;
    buffer *large[] = {&work->marks, &work->row_text, &work->fields, &work->field_text};
    for (size_t i = 0; i < COUNT_OF(large); i++)
        if (large[i]->capacity > (size_t)(2 * batch->size + MOST_IDLE_MEMORY))
            buffer_free(large[i]);
    TRY(buffer_reserve(&work->seen, (size_t)source->format.role_count, error));
    memset(work->seen.data, 0, (size_t)source->format.role_count);
    return KWS_OK;
}

void records_end(const record_index *self, input *source) {
    if (!source->format.paths)
        return;
    const uint8_t *seen = self->work->seen.data;
    pthread_mutex_lock(&source->lock);
    for (int32_t state = 0; state < source->format.role_count; state++)
        ((uint8_t *)source->seen.data)[state] |= seen[state];
    source->has_records |= self->count > 0;
    pthread_mutex_unlock(&source->lock);
}

kws_status records_index(record_index *self, input *source, const input_batch *batch, kws_error *error) {
    TRY(records_begin(self, source, batch, error));
    input_format format = source->facts.format;
    if (format == INPUT_CSV || format == INPUT_JSONL) {
        TRY(index_fields(self, source, batch, error));
        records_end(self, source);
        return KWS_OK;
    }
    if (format == INPUT_FILE)
        TRY(index_file(self, batch, error));
    else
        TRY(cpu_split_lines(&self->work->lines, source->level, batch->text, batch->size, &self->rows, error));
    self->count = self->lines = self->rows.count;
    self->rows_are_records = true;
    return KWS_OK;
}

void records_free(record_index *self) {
    record_work *work = self->work;
    if (!work)
        return;
    line_offsets_free(&work->lines);
    buffer *owned[] = {&work->marks, &work->spans,  &work->bad,        &work->row_text, &work->offsets,
                       &work->seen,  &work->fields, &work->field_text, &work->columns};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        buffer_free(owned[i]);
    free_gpu_work(work);
    free(work);
    *self = (record_index){};
}

record_span record_at(const record_index *self, int64_t record) {
    if (!self->rows_are_records)
        return ((const record_span *)self->work->spans.data)[record];
    int64_t end = record + 1 < self->count ? row_start(&self->rows, record + 1) : self->rows.size;
    return (record_span){(int32_t)row_start(&self->rows, record), (int32_t)end, (int32_t)record, (int32_t)record};
}

int64_t record_of_row(const record_index *self, int64_t row, int64_t from) {
    if (self->rows_are_records)
        return row;
    const record_span *spans = self->work->spans.data;
    int64_t step = 1;
    for (; from + step < self->count && spans[from + step].first_row <= row; step *= 2)
        from += step;
    for (step /= 2; step; step /= 2)
        if (from + step < self->count && spans[from + step].first_row <= row)
            from += step;
    return from;
}

record_span bad_record_at(const record_index *self, int64_t number, kws_error *why) {
    const bad_record *bad = (const bad_record *)self->work->bad.data + number;
    describe_fault(self->work->source, bad->fault, bad->detail, why);
    return bad->span;
}
