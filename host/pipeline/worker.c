// How a worker takes a chunk through its steps.
#include "host/pipeline/worker.h"

#include <string.h>

#include "host/pipeline/line_count.h"
#include "host/system.h"

enum {
    GPU_CHUNK = 4 << 20,
    SMALLEST_CHUNK = 4 << 10,
    HUGE_CHUNK = 32 << 20, // the memory for a chunk this large, which is one long record, is given back
    OUTPUT_AIM = 1 << 20,  // chunks shrink until they write about this much
    OUTPUT_LIMIT = 4 << 20 // a chunk that holds more waits for its turn
};

// ---- What a task may ask of its chunk ----

static kws_status unlock_with_status(pipeline *self, kws_error *error) {
    kws_status status = self->failure.status;
    if (status != KWS_OK)
        *error = self->failure;
    pthread_mutex_unlock(&self->lock);
    return status;
}

kws_status chunk_number(record_chunk *self, kws_error *error) {
    if (self->first_line)
        return KWS_OK;
    pipeline *run = self->worker->pipeline;
    const slot *place = self->worker->slot;
    if (self->worker->source->opened) {
        pthread_mutex_lock(&run->lock);
        while (!place->numbered && run->failure.status == KWS_OK)
            pthread_cond_wait(&run->order_moved, &run->lock);
        TRY(unlock_with_status(run, error));
    }
    self->first_line = place->first_line;
    self->first_record = place->first_record;
    return KWS_OK;
}

static bool is_next(const worker *self) {
    const pipeline *run = self->pipeline;
    return !run->committing && run->first == self->source && self->source->begun && self->source->first == self->slot;
}

kws_status chunk_take_turn(record_chunk *self, kws_error *error) {
    worker *holder = self->worker;
    if (holder->has_turn)
        return KWS_OK;
    pipeline *run = holder->pipeline;
    pthread_mutex_lock(&run->lock);
    if (!holder->source->opened) {
        holder->source->opened = true;
        order_commit(run);
    }
    while (!is_next(holder) && run->failure.status == KWS_OK)
        pthread_cond_wait(&run->order_moved, &run->lock);
    if (run->failure.status == KWS_OK && holder->source->cut) {
        pthread_mutex_unlock(&run->lock);
        return FAIL(error, KWS_ERROR_STOPPED, "the chunk is void");
    }
    if (run->failure.status == KWS_OK)
        holder->has_turn = run->committing = true;
    return unlock_with_status(run, error);
}

static size_t held_bytes(const slot *place) {
    size_t bytes = 0;
    for (int i = 0; i < STREAM_COUNT; i++)
        bytes += place->out[i].size;
    return bytes;
}

static kws_status write_in_turn(record_chunk *self, kws_error *error) {
    worker *holder = self->worker;
    TRY(chunk_take_turn(self, error));
    holder->written += held_bytes(holder->slot);
    return order_write(holder->pipeline, holder->slot, error);
}

kws_status chunk_relieve(record_chunk *self, kws_error *error) {
    size_t limit = self->worker->has_turn ? OUTPUT_AIM : OUTPUT_LIMIT;
    return held_bytes(self->worker->slot) > limit ? write_in_turn(self, error) : KWS_OK;
}

kws_status chunk_write(record_chunk *self, stream_id stream, const void *bytes, size_t size, kws_error *error) {
    if (self->out[stream].size + size <= OUTPUT_LIMIT)
        return buffer_append(&self->out[stream], bytes, size, error);
    TRY(write_in_turn(self, error));
    const pipeline_task *task = self->worker->pipeline->task;
    return task->write(task->context, stream, bytes, size, error);
}

// ---- One chunk ----

// Leaves out the first bad record and all after it, so that the output before an error is the same however the input
// was cut.
static void stop_at_bad_record(record_index *records, record_chunk *work, slot *place) {
    record_span bad = bad_record_at(records, 0, &place->failure);
    place->failure.status = KWS_ERROR_FORMAT;
    while (records->count > 0 && record_at(records, records->count - 1).start > bad.start)
        records->rows.count = record_at(records, --records->count).first_row;
    records->lines = bad.line;
    records->bad_count = 0;
    work->size = bad.start;
}

static kws_status write_bad_records(record_chunk *work, kws_error *error) {
    for (int64_t i = 0; i < work->records->bad_count; i++) {
        record_span bad = bad_record_at(work->records, i, nullptr);
        TRY(chunk_write(work, STREAM_BAD, work->text + bad.start, bad.end - bad.start, error));
    }
    return KWS_OK;
}

static void load_chunk(worker *self, record_chunk *work) {
    double began = clock_seconds();
    input_load(self->source->input, &self->batch);
    self->read_seconds += clock_seconds() - began;
    work->text = self->batch.text;
    work->size = self->batch.size;
    work->tally->stored_bytes = self->batch.stored_bytes;
    if (self->batch.failure.status != KWS_OK)
        self->slot->failure = self->batch.failure;
}

// Lets the chunks after this one be numbered.
static kws_status publish_counts(worker *self, const record_chunk *work, int64_t records, kws_error *error) {
    work->tally->bytes = work->size;
    self->slot->records = records;
    if (!self->source->opened) {
        order_mark_indexed(self->source, self->slot);
        return KWS_OK;
    }
    pthread_mutex_lock(&self->pipeline->lock);
    order_mark_indexed(self->source, self->slot);
    pthread_cond_broadcast(&self->pipeline->order_moved);
    return unlock_with_status(self->pipeline, error);
}

static kws_status skim_chunk(worker *self, record_chunk *work, bool *done, kws_error *error) {
    const pipeline_task *task = self->pipeline->task;
    if (!task->skim || work->source->facts->format != INPUT_LINES || work->size > HUGE_CHUNK)
        return KWS_OK;
    work->tally->lines = work->tally->rows = count_lines(self->level, work->text, work->size);
    TRY(publish_counts(self, work, work->tally->lines, error));
    return task->skim(task->context, work, done, error);
}

static kws_status index_chunk(worker *self, record_chunk *work, kws_error *error) {
    const pipeline_setup *setup = self->pipeline->setup;
    record_index *records = work->records;
    double began = clock_seconds();
    // Rows on the card can't be cut into smaller batches, so they go there only if it has room to spare.
    if (setup->index_on_gpu && 2 * self->batch.size <= device_plan_gpu_batch(self->pipeline->plan))
        TRY(records_index_on_gpu(&self->index, self->source->input, &self->batch, setup->scanner.device_index, error));
    else
        TRY(records_index(&self->index, self->source->input, &self->batch, error));
    self->read_seconds += clock_seconds() - began;
    *records = self->index;
    if (self->slot->indexed) // a skim has counted it
        return KWS_OK;
    if (records->bad_count && !setup->keep_bad_records)
        stop_at_bad_record(records, work, self->slot);
    work->tally->lines = records->lines;
    work->tally->rows = records->rows.count;
    work->tally->bad_records = records->bad_count;
    return publish_counts(self, work, records->count, error);
}

// With many workers, small chunks would keep them waiting for the lock.
static int64_t cpu_chunk_bytes(const pipeline *self) {
    return CPU_CHUNK * MIN(MAX(self->most_workers / 4, 1), 4);
}

// A skim scans its chunk as one row, which the scanner cannot cut to fit a card that is nearly full.
static int64_t gpu_chunk_bytes(const pipeline *self) {
    return MAX(MIN(device_plan_gpu_batch(self->plan), GPU_CHUNK), SMALLEST_CHUNK);
}

static void choose_next_size(worker *self, int64_t scanned) {
    const kws_scanner_options *options = &self->pipeline->setup->scanner;
    int64_t gpu_bytes = kws_scanner_stats(self->scanner).gpu_bytes;
    bool on_gpu = options->device == KWS_DEVICE_CUDA || gpu_bytes > self->gpu_bytes;
    int64_t size = on_gpu ? gpu_chunk_bytes(self->pipeline) : cpu_chunk_bytes(self->pipeline);
    self->gpu_bytes = gpu_bytes;
    int64_t written = self->written + held_bytes(self->slot);
    if (written > OUTPUT_AIM / 4)
        size = MIN(size, MAX(scanned * OUTPUT_AIM / written, SMALLEST_CHUNK));
    self->chunk_bytes = options->batch_bytes ? options->batch_bytes : size;
}

kws_status scan_chunk(worker *self, kws_error *error) {
    const pipeline_task *task = self->pipeline->task;
    record_index records;
    record_chunk work = {.source = &self->source->source,
                         .scanner = self->scanner,
                         .scratch = self->scratch,
                         .out = self->slot->out,
                         .tally = &self->slot->tally,
                         .worker = self};
    self->written = 0;
    bool done = false;
    load_chunk(self, &work);
    TRY(skim_chunk(self, &work, &done, error));
    if (!done) {
        work.records = &records;
        TRY(index_chunk(self, &work, error));
        TRY(write_bad_records(&work, error));
        TRY(task->scan(task->context, &work, error));
    }
    self->slot->is_last = work.is_last;
    choose_next_size(self, work.size);
    if (work.size > HUGE_CHUNK) {
        input_batch_free(&self->batch);
        records_free(&self->index);
    }
    return KWS_OK;
}
