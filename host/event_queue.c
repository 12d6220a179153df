#include "host/event_queue.h"

#include <stdlib.h>

#define SLOTS_A_THREAD 3

// A slot belongs to its batch's thread while it fills, and to the owner otherwise.
typedef enum slot_state {
    SLOT_FILLING = 0,
    SLOT_FULL,
    SLOT_ENDED
} slot_state;

struct __attribute__((aligned(64))) event_slot {
    event_list list;
    slot_state state;
};

kws_status queue_open(event_queue *self, int threads, const event_outlet *outlet, kws_error *error) {
    if (!self->slots) {
        int count = threads * SLOTS_A_THREAD;
        event_slot *slots = aligned_alloc(alignof(event_slot), count * sizeof *slots);
        if (!slots)
            return OUT_OF_MEMORY(error);
        for (int i = 0; i < count; i++)
            slots[i] = (event_slot){};
        *self = (event_queue){.slots = slots,
                              .slot_count = count,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .deliverable = PTHREAD_COND_INITIALIZER,
                              .delivered = PTHREAD_COND_INITIALIZER};
    }
    for (int i = 0; i < self->slot_count; i++) {
        self->slots[i].list.events.count = 0;
        self->slots[i].state = SLOT_FILLING;
    }
    self->outlet = outlet;
    self->head = 0;
    self->stopped = false;
    return KWS_OK;
}

void queue_free(event_queue *self) {
    for (int i = 0; i < self->slot_count; i++)
        event_list_free(&self->slots[i].list);
    free(self->slots);
    *self = (event_queue){};
}

static event_slot *slot_of(const event_queue *self, int64_t ticket) {
    return &self->slots[ticket % self->slot_count];
}

// Takes the lock as held, and lets go of it while the outlet works.
static kws_status deliver_head(event_queue *self, kws_error *error) {
    event_slot *slot = slot_of(self, self->head);
    pthread_mutex_unlock(&self->lock);
    kws_status status = outlet_put(self->outlet, &slot->list.events, error);
    pthread_mutex_lock(&self->lock);
    self->head += slot->state == SLOT_ENDED;
    slot->list.events.count = 0;
    slot->state = SLOT_FILLING;
    pthread_cond_broadcast(&self->delivered);
    return status;
}

// Waits until `head` has reached `ticket`, and `emptied`, unless it is null, can be filled again.
// The owner also delivers all that is ready by then.
static kws_status await(event_queue *self, bool by_owner, int64_t ticket, const event_slot *emptied, kws_error *error) {
    kws_status status = KWS_OK;
    pthread_mutex_lock(&self->lock);
    while (status == KWS_OK) {
        if (self->stopped)
            status = FAIL(error, KWS_ERROR_STOPPED, "the scan was stopped");
        else if (by_owner && slot_of(self, self->head)->state != SLOT_FILLING)
            status = deliver_head(self, error);
        else if (self->head < ticket || (emptied && emptied->state != SLOT_FILLING))
            pthread_cond_wait(by_owner ? &self->deliverable : &self->delivered, &self->lock);
        else
            break;
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void hand_over(const queue_entry *entry, slot_state state) {
    event_queue *self = entry->queue;
    pthread_mutex_lock(&self->lock);
    slot_of(self, entry->ticket)->state = state;
    if (entry->ticket == self->head)
        pthread_cond_signal(&self->deliverable);
    pthread_mutex_unlock(&self->lock);
}

static kws_status fill_slot(void *context, const kws_events *events, kws_error *error) {
    const queue_entry *entry = context;
    event_slot *slot = slot_of(entry->queue, entry->ticket);
    TRY(outlet_put(&(event_outlet){.list = &slot->list}, events, error));
    if (slot->list.events.count < QUEUE_SLOT_EVENTS)
        return KWS_OK;
    hand_over(entry, SLOT_FULL);
    return await(entry->queue, entry->by_owner, entry->ticket, slot, error);
}

kws_status queue_begin(queue_entry *entry, event_outlet *outlet, kws_error *error) {
    event_queue *self = entry->queue;
    TRY(await(self, entry->by_owner, entry->ticket - self->slot_count + 1, nullptr, error));
    bool is_next = entry->by_owner && self->head == entry->ticket; // only the owner moves `head`
    *outlet = is_next ? *self->outlet : (event_outlet){.handle = fill_slot, .context = entry};
    return KWS_OK;
}

void queue_end(const queue_entry *entry) {
    hand_over(entry, SLOT_ENDED);
}

kws_status queue_drain(event_queue *self, int64_t ticket, kws_error *error) {
    return await(self, true, ticket, nullptr, error);
}

void queue_stop(event_queue *self) {
    pthread_mutex_lock(&self->lock);
    self->stopped = true;
    pthread_cond_signal(&self->deliverable);
    pthread_cond_broadcast(&self->delivered);
    pthread_mutex_unlock(&self->lock);
}
