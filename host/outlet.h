// Where the events of a scan of host rows go, in order.
#pragma once

#include "automaton/job.h"
#include "host/event_list.h"

// Either `list`, which the CPU engines can append to directly, or `handle`.
typedef struct event_outlet {
    event_list *list;
    kws_status (*handle)(void *context, const kws_events *events, kws_error *error);
    void *context;
    event_detail detail; // offsets must be in bytes for any but DETAIL_ALL
} event_outlet;

#define EVENT_BYTES (sizeof(int64_t) + 3 * sizeof(int32_t))

kws_status outlet_put(const event_outlet *self, const kws_events *events, kws_error *error);

// Columns for `capacity` events, laid side by side in `capacity * EVENT_BYTES` of host or device memory.
kws_events events_in(void *memory, int64_t capacity);
// `count` of the events, from number `first` on.
kws_events slice_events(const kws_events *events, int64_t first, int64_t count);
// Copies `from` into the columns of `to`, starting at number `at`.
void copy_events(const kws_events *to, int64_t at, const kws_events *from);
