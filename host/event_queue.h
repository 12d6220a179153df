// Puts the events of batches that finish in any order back in order, in bounded memory.
//
// Batches are numbered by tickets, from 0. Any thread fills a batch, and one thread, the owner, delivers them all.
#pragma once

#include <pthread.h>

#include "host/outlet.h"

// A batch that holds this many events waits for them to be delivered.
#define QUEUE_SLOT_EVENTS (1 << 17)

typedef struct event_slot event_slot;

// All zeros is a queue that has not been opened.
typedef struct event_queue {
    event_slot *slots; // a ring, by ticket
    int slot_count;
    const event_outlet *outlet;
    pthread_mutex_t lock;
    pthread_cond_t deliverable, delivered;
    int64_t head; // the ticket that is delivered next
    bool stopped;
} event_queue;

// Readies the queue for a scan by up to `threads` threads, which is the same number every time.
kws_status queue_open(event_queue *self, int threads, const event_outlet *outlet, kws_error *error);
void queue_free(event_queue *self);

// A batch's way into the queue. Where these calls must wait, the owner delivers meanwhile.
// Once the queue is stopped, they give KWS_ERROR_STOPPED.
typedef struct queue_entry {
    event_queue *queue;
    int64_t ticket;
    bool by_owner;
} queue_entry;

// Waits for the batch's slot, and gives the outlet for its events.
kws_status queue_begin(queue_entry *entry, event_outlet *outlet, kws_error *error);
void queue_end(const queue_entry *entry);

// For the owner: delivers the batches before `ticket`, waiting for them if need be.
kws_status queue_drain(event_queue *self, int64_t ticket, kws_error *error);
void queue_stop(event_queue *self);
