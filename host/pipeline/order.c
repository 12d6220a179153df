#include "host/pipeline/order.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SPARE_BUFFER_BYTES = 8 << 20, // a spare slot keeps no buffer that is larger
    FORECAST_STEP = 32 << 20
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

slot *order_take_slot(pipeline *self) {
    slot *taken = self->spare_slots;
    if (!taken)
        return calloc(1, sizeof *taken);
    self->spare_slots = taken->next;
    taken->next = NULL;
    taken->indexed = taken->numbered = taken->done = taken->is_last = false;
    taken->tally = (tally){0};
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

void order_mark_indexed(pipeline *self, open_source *source, slot *indexed) {
    indexed->indexed = true;
    for (slot *next; (next = source->unnumbered) && next->indexed; source->unnumbered = next->next) {
        next->first_line = source->next_line;
        next->first_record = source->next_record;
        next->numbered = true;
        source->next_line += next->tally.lines;
        source->next_record += next->records;
    }
    pthread_cond_broadcast(&self->order_moved);
}

static size_t slot_bytes(const slot *parked) {
    size_t bytes = sizeof *parked;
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
    forecast(self);
    return KWS_OK;
}

static kws_status end_source(pipeline *self, open_source *source, kws_error *error) {
    if (source->failure.status == KWS_OK && !source->cut)
        input_check_columns(source->input, &source->failure);
    const kws_error *failure = source->failure.status == KWS_OK ? NULL : &source->failure;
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

typedef enum step {
    STEP_NONE,
    STEP_BEGIN,
    STEP_SLOT,
    STEP_END
} step;

static step next_step(const pipeline *self) {
    const open_source *source = self->first;
    if (self->failure.status != KWS_OK || !source || !source->opened)
        return STEP_NONE;
    if (!source->begun)
        return source->failure.status == KWS_OK ? STEP_BEGIN : STEP_END;
    if (source->first)
        return source->first->done ? STEP_SLOT : STEP_NONE;
    return source->exhausted && !source->busy ? STEP_END : STEP_NONE;
}

// Takes the step's slot or source out of the queue first, and then does its work without the lock.
static kws_status take_step(pipeline *self, step kind, kws_error *error) {
    open_source *source = self->first;
    slot *done = source->first;
    if (kind == STEP_END) {
        self->first = source->next;
        self->source_count--;
    } else if (kind == STEP_SLOT) {
        source->first = done->next;
    }
    pthread_mutex_unlock(&self->lock);
    kws_status status = kind == STEP_BEGIN  ? self->task->begin(self->task->context, &source->source, error)
                        : kind == STEP_SLOT ? commit_slot(self, source, done, error)
                                            : end_source(self, source, error);
    if (kind == STEP_END)
        free_source(source);
    pthread_mutex_lock(&self->lock);
    if (kind == STEP_BEGIN)
        source->begun = true;
    if (kind == STEP_SLOT) {
        source->slot_count--;
        self->parked_bytes -= slot_bytes(done);
        order_return_slot(self, done);
    }
    return status;
}

void order_commit(pipeline *self) {
    if (self->committing)
        return;
    self->committing = true;
    for (step kind; (kind = next_step(self)) != STEP_NONE;) {
        kws_error error;
        if (take_step(self, kind, &error) != KWS_OK)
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
