#include "host/pipeline/order.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SPARE_BUFFER_BYTES = 8 << 20, // a spare slot keeps no buffer that is larger
    SLOT_BYTES = 8 << 10,         // about what a slot holds beside its output, with a source of its own
    FORECAST_STEP = 32 << 20,
    TELLING_LINES = 100 // a column that so many lack is probably mistyped
};

void order_fail(pipeline *self, const kws_error *failure) {
    if (self->failure.status != KWS_OK)
        return;
    self->failure = *failure;
    for (open_source *source = self->first; source; source = source->next) {
        if (source->opened && source->input)
            input_stop(source->input);
    }
    pthread_cond_broadcast(&self->work_ready);
    pthread_cond_broadcast(&self->order_moved);
}

void order_add_source(pipeline *self, open_source *source) {
    *(self->first ? &self->last->next : &self->first) = source;
    self->last = source;
    open_source **link = &self->unfinished;
    while (*link)
        link = &(*link)->next_unfinished;
    *link = source;
    self->open_files++;
}

slot *order_take_slot(pipeline *self) {
    slot *taken = self->spare_slots;
    if (!taken)
        return calloc(1, sizeof *taken);
    self->spare_slots = taken->next;
    taken->next = nullptr;
    taken->indexed = taken->numbered = taken->done = taken->is_last = false;
    taken->tally = (tally){};
    taken->records = 0;
    taken->failure.status = KWS_OK;
    return taken;
}

void order_return_slot(pipeline *self, slot *spare) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        spare->out[i].size = 0;
        if (spare->out[i].capacity > SPARE_BUFFER_BYTES)
            buffer_free(&spare->out[i]);
    }
    spare->next = self->spare_slots;
    self->spare_slots = spare;
}

void order_append(open_source *source, slot *claimed) {
    *(source->first ? &source->last->next : &source->first) = claimed;
    source->last = claimed;
    source->slot_count++;
    if (!source->unnumbered)
        source->unnumbered = claimed;
}

void order_mark_indexed(open_source *source, slot *indexed) {
    indexed->indexed = true;
    for (slot *next; (next = source->unnumbered) && next->indexed; source->unnumbered = next->next) {
        next->first_line = source->next_line;
        next->first_record = source->next_record;
        next->numbered = true;
        source->next_line += next->tally.lines;
        source->next_record += next->records;
    }
}

static size_t slot_bytes(const slot *parked) {
    size_t bytes = SLOT_BYTES;
    for (int i = 0; i < STREAM_COUNT; i++)
        bytes += parked->out[i].capacity;
    return bytes;
}

void order_mark_done(pipeline *self, slot *done) {
    done->done = true;
    self->parked_bytes += slot_bytes(done);
}

kws_status order_write(pipeline *self, slot *turn, kws_error *error) {
    for (int i = 0; i < STREAM_COUNT; i++) {
        buffer *out = &turn->out[i];
        if (out->size)
            TRY(self->task->write(self->task->context, i, out->data, out->size, error));
        out->size = 0;
    }
    return KWS_OK;
}

static void add_tally(tally *total, const tally *part) {
    total->stored_bytes += part->stored_bytes;
    total->bytes += part->bytes;
    total->lines += part->lines;
    total->rows += part->rows;
    total->bad_records += part->bad_records;
    total->events += part->events;
    total->selected += part->selected;
    total->overflowed_rows += part->overflowed_rows;
}

// Tells the plan how much text is left, so that it knows whether the GPU will repay its start. A pipe is expected to
// bring as much again as it has so far.
static void forecast(pipeline *self) {
    const tally *total = &self->total;
    if (total->bytes < self->next_forecast || !self->most_workers)
        return;
    self->next_forecast = total->bytes + FORECAST_STEP;
    double share_left = 1;
    if (self->stored_bytes >= 0 && total->stored_bytes > 0)
        share_left = (double)(self->stored_bytes - total->stored_bytes) / total->stored_bytes;
    device_plan_expect(self->plan, share_left * total->bytes, self->most_workers);
}

// A missing column is an error at the input's end, which a pipe may never reach.
static void check_columns_early(const pipeline *self, open_source *source, int64_t new_lines) {
    int64_t lines = source->source.committed.lines;
    bool is_due = lines >= TELLING_LINES && lines - new_lines < TELLING_LINES && source->source.facts->file_size < 0;
    kws_error doubt;
    if (is_due && self->task->warn && input_check_columns(source->input, &doubt) != KWS_OK)
        self->task->warn(self->task->context, &doubt);
}

static kws_status commit_slot(pipeline *self, open_source *source, slot *done, kws_error *error) {
    if (source->cut)
        return KWS_OK;
    TRY(order_write(self, done, error));
    add_tally(&source->source.committed, &done->tally);
    add_tally(&self->total, &done->tally);
    if (done->failure.status != KWS_OK && !done->is_last)
        describe_error(&source->failure, done->failure.status, "%s:%" PRId64 ": %s", source->source.facts->name,
                       done->first_line + done->tally.lines, done->failure.message);
    source->cut = done->is_last || done->failure.status != KWS_OK;
    self->task->advance(self->task->context, &source->source, &self->total);
    check_columns_early(self, source, done->tally.lines);
    forecast(self);
    return KWS_OK;
}

static kws_status begin_source(pipeline *self, open_source *source, kws_error *error) {
    kws_status status = self->task->begin(self->task->context, &source->source, error);
    if (status == KWS_OK || !self->setup->begins_alone)
        return status;
    source->failure = *error;
    source->cut = true;
    return KWS_OK;
}

static kws_status end_source(pipeline *self, open_source *source, kws_error *error) {
    if (source->failure.status == KWS_OK && !source->cut)
        input_check_columns(source->input, &source->failure);
    const kws_error *failure = source->failure.status == KWS_OK ? nullptr : &source->failure;
    return self->task->end(self->task->context, &source->source, failure, error);
}

static void free_slots(slot *first) {
    for (slot *next; first; first = next) {
        next = first->next;
        for (int i = 0; i < STREAM_COUNT; i++)
            buffer_free(&first->out[i]);
        free(first);
    }
}

static void free_source(open_source *source) {
    if (source->input)
        input_close(source->input);
    buffer_free(&source->source.preface);
    free_slots(source->first);
    free(source);
}

// What the oldest source is ready for. For a small file, that is all three at once.
typedef struct step {
    open_source *source;
    bool begins, ends;
    slot *done;
} step;

// Takes the step's slot and, if it ends, its source out of the queue. False if there is nothing to do.
static bool next_step(pipeline *self, step *next) {
    open_source *source = self->first;
    if (self->failure.status != KWS_OK || !source || !source->opened)
        return false;
    *next = (step){.source = source, .begins = !source->begun && source->failure.status == KWS_OK};
    source->begun = true;
    if (source->first && source->first->done) {
        next->done = source->first;
        source->first = next->done->next;
        source->slot_count--;
    }
    next->ends = !source->first && source->exhausted && !source->busy;
    if (next->ends) {
        self->first = source->next;
        if (self->unfinished == source)
            self->unfinished = source->next_unfinished;
        self->open_files -= !source->released;
    }
    return next->begins || next->done || next->ends;
}

static kws_status take_step(pipeline *self, const step *next, kws_error *error) {
    if (next->begins)
        TRY(begin_source(self, next->source, error));
    if (next->done)
        TRY(commit_slot(self, next->source, next->done, error));
    return next->ends ? end_source(self, next->source, error) : KWS_OK;
}

void order_commit(pipeline *self) {
    if (self->committing)
        return;
    self->committing = true;
    for (step next; next_step(self, &next);) {
        kws_error error;
        pthread_mutex_unlock(&self->lock);
        kws_status status = take_step(self, &next, &error);
        if (next.ends)
            free_source(next.source);
        pthread_mutex_lock(&self->lock);
        if (next.done) {
            self->parked_bytes -= slot_bytes(next.done);
            order_return_slot(self, next.done);
        }
        if (status != KWS_OK)
            order_fail(self, &error);
        pthread_cond_signal(&self->work_ready);
        pthread_cond_broadcast(&self->order_moved);
    }
    self->committing = false;
}

void order_free(pipeline *self) {
    for (open_source *source = self->first, *next; source; source = next) {
        next = source->next;
        free_source(source);
    }
    free_slots(self->spare_slots);
}
