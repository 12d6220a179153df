// Cutting an input into batches.
//
// A stream is read in order, and cut after its last whole record. A plain file is claimed by ranges instead: a batch
// runs from the first line end in its range to the first one after it, so threads need nothing from each other but,
// for CSV, whether a range begins inside quotes.
#include <string.h>

#include "host/read/cuts.h"
#include "host/read/reader.h"

enum {
    ALIGNMENT = 64,
    MOST_CLAIM = 256 << 20,
    OVERLAP = 4 << 10,          // read after a range, to finish its last record
    MOST_STEP = 64 << 20,       // read at once for a long record
    MOST_IDLE_MEMORY = 64 << 20 // kept by a batch beyond its claim
};

// A batch's text while it is being read.
typedef struct filling {
    input_batch *batch;
    char *bytes;
    int64_t size;
    size_t skew; // from the start of the memory to `bytes`
} filling;

// Text goes to an address that is aligned as its offset in the file is. Otherwise the kernel's copy can be five times
// slower, on AMD processors.
static kws_status make_room(filling *self, int64_t size, kws_error *error) {
    buffer *memory = &self->batch->memory;
    TRY(buffer_reserve(memory, (size_t)size + ALIGNMENT + BATCH_PADDING, error));
    if (!self->bytes)
        self->skew = ((uintptr_t)self->batch->from - (uintptr_t)memory->data) % ALIGNMENT;
    self->bytes = (char *)memory->data + self->skew;
    return KWS_OK;
}

// Checks the length of one record, which may be unfinished.
static kws_status check_length(const input *self, const char *record, int64_t size, kws_error *error) {
    if (size > KWS_MAX_ROW_BYTES && self->facts.format != INPUT_FILE) {
        size -= record[size - 1] == '\n';
        size -= record[size - 1] == '\r';
    }
    if (size <= KWS_MAX_ROW_BYTES)
        return KWS_OK;
    static const char *const nouns[] = {
        [INPUT_LINES] = "line", [INPUT_CSV] = "record", [INPUT_JSONL] = "line", [INPUT_FILE] = "file"};
    return FAIL(error, KWS_ERROR_LIMIT, "this %s is longer than the limit of 1 GiB for a row%s",
                nouns[self->facts.format], self->format.quoted ? "; is a quote left open?" : "");
}

// ---- Streams ----

// Reads up to `wanted` more bytes; none means that the stream has ended or a pipe is silent.
static kws_status read_more(input *self, filling *text, int64_t wanted, int patience, size_t *got, kws_error *error) {
    TRY(make_room(text, text->size + wanted + STREAM_LEAST_ROOM, error));
    char *to = text->bytes + text->size;
    *got = backlog_take(&self->ahead, to, (size_t)wanted);
    if (!*got && self->failure.status)
        return FAIL(error, self->failure.status, "%s", self->failure.message);
    if (!*got && !self->stream.ended)
        TRY(stream_read(&self->stream, to, (size_t)MAX(wanted, STREAM_LEAST_ROOM), patience, got, error));
    text->size += (int64_t)*got;
    return KWS_OK;
}

static kws_status put_back(backlog *ahead, const char *bytes, size_t size, kws_error *error) {
    if (ahead->at < ahead->bytes.size) { // they came from here
        ahead->at -= size;
        return KWS_OK;
    }
    if (ahead->bytes.capacity > MOST_IDLE_MEMORY)
        buffer_free(&ahead->bytes);
    ahead->at = ahead->bytes.size = 0;
    return buffer_append(&ahead->bytes, bytes, size, error);
}

// `*cut` gets the end of the whole records, even if it fails.
static kws_status read_records(input *self, filling *text, int64_t size, int64_t *cut, kws_error *error) {
    uint32_t state = CSV_START;
    while (!*cut || text->size < size) {
        int64_t before = text->size, wanted = before < size ? size - before : MIN(before, MOST_STEP);
        size_t got;
        TRY(read_more(self, text, wanted, *cut ? 0 : WAIT_FOREVER, &got, error));
        if (!got && !self->stream.ended)
            break;
        if (!got) {
            *cut = text->size;
            self->finished = true;
            break;
        }
        const char *fresh = text->bytes + before;
        if (!*cut && text->size > KWS_MAX_ROW_BYTES) {
            uint32_t copy = state;
            int64_t end = self->facts.format == INPUT_FILE ? 0 : first_cut(&self->format, fresh, (int64_t)got, &copy);
            TRY(check_length(self, text->bytes, end ? before + end : text->size, error));
        }
        int64_t last = self->facts.format == INPUT_FILE ? 0 : last_cut(&self->format, fresh, (int64_t)got, &state);
        *cut = last ? before + last : *cut;
    }
    return put_back(&self->ahead, text->bytes + *cut, (size_t)(text->size - *cut), error);
}

static bool claim_from_stream(input *self, int64_t size, input_batch *batch) {
    filling text = {.batch = batch};
    int64_t stored_size = self->stream.file_size;
    kws_status status = KWS_OK;
    if (self->facts.format == INPUT_FILE && stream_is_seekable(&self->stream))
        status = check_length(self, nullptr, stored_size - self->stream.file_start - self->stream.mark_size,
                              &batch->failure);
    if (status || read_records(self, &text, size, &batch->size, &batch->failure))
        self->finished = true;
    if (text.bytes)
        batch->text = text.bytes;
    batch->stored_bytes = self->stream.stored_bytes - self->stored_claimed;
    self->stored_claimed = self->stream.stored_bytes;
    if (self->stream.stopped)
        return false;
    return batch->size || batch->failure.status || self->facts.format == INPUT_FILE;
}

// ---- Ranges of a file ----

// Waits for the state at the start of a batch's range, and leaves the state at its end for the next batch.
static uint32_t take_turn(input *self, int64_t number, uint32_t map) {
    pthread_mutex_lock(&self->lock);
    while (self->turn != number)
        pthread_cond_wait(&self->turn_passed, &self->lock);
    uint32_t state = self->state;
    self->state = csv_apply(map, state);
    self->turn++;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->turn_passed);
    return state;
}

static kws_status read_range(const input *self, filling *text, int64_t size, kws_error *error) {
    int64_t from = text->batch->from + text->size;
    size = MIN(size, self->range_end - from);
    TRY(make_room(text, text->size + size, error));
    TRY(stream_read_at(&self->stream, text->bytes + text->size, size, from, error));
    text->size += size;
    return KWS_OK;
}

// Reads on to the first cut from `*end`, where the state is `state`. It gives up once the record is past the limit.
static kws_status finish_record(const input *self, filling *text, uint32_t state, int64_t *end, kws_error *error) {
    for (int64_t from = *end;;) {
        int64_t cut = first_cut(&self->format, text->bytes + *end, text->size - *end, &state);
        *end = cut ? *end + cut : text->size;
        if (cut || text->batch->from + text->size == self->range_end || *end - from > KWS_MAX_ROW_BYTES + 2)
            return KWS_OK;
        TRY(read_range(self, text, MIN(*end - from, MOST_STEP), error));
    }
}

static kws_status load_range(input *self, input_batch *batch, kws_error *error) {
    const record_format *format = &self->format;
    filling text = {.batch = batch};
    int64_t size = batch->to - batch->from;
    kws_status status = read_range(self, &text, size + OVERLAP, error);
    uint32_t map = status ? CSV_NOTHING : text_map(format, text.bytes, size);
    uint32_t before = format->quoted ? take_turn(self, batch->number, map) : CSV_START, state = before;
    TRY(status);

    int64_t start = batch->number ? first_cut(format, text.bytes, size, &state) : 0, end = size;
    if (batch->number && !start)
        return KWS_OK; // the whole range is inside a record of an earlier batch
    TRY(finish_record(self, &text, csv_apply(map, before), &end, error));
    batch->text = text.bytes + start;
    if (end - start > KWS_MAX_ROW_BYTES) {
        state = CSV_START;
        batch->size = last_cut(format, batch->text, size - start, &state);
        TRY(check_length(self, batch->text + batch->size, end - start - batch->size, error));
    }
    batch->size = end - start;
    return KWS_OK;
}

bool input_claim(input *self, int64_t size, input_batch *batch) {
    static const char nothing[BATCH_PADDING];
    if (self->finished || self->stream.stopped)
        return false;
    size = MAX(1, MIN(size, MOST_CLAIM));
    if (batch->memory.capacity > (size_t)(2 * size + MOST_IDLE_MEMORY))
        buffer_free(&batch->memory);
    batch->text = nothing;
    batch->size = batch->from = 0;
    batch->failure.status = KWS_OK;
    batch->number = self->claims++;
    if (!self->ranged)
        return claim_from_stream(self, size, batch);
    batch->from = self->position;
    batch->to = self->position = MIN(self->position + size, self->range_end);
    batch->stored_bytes = batch->to - self->stored_claimed;
    self->stored_claimed = batch->to;
    self->finished = batch->to == self->range_end;
    return true;
}

void input_load(input *self, input_batch *batch) {
    if (self->ranged)
        (void)load_range(self, batch, &batch->failure);
}

void input_batch_free(input_batch *batch) {
    buffer_free(&batch->memory);
}
