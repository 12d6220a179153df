// Event columns in host memory that grow. All zeros is an empty list.
#pragma once

#include "automaton/base.h"

typedef struct event_list {
    kws_events events;
    int64_t capacity;
} event_list;

// Makes room for `capacity` events in all, and keeps the contents.
kws_status event_list_reserve(event_list *self, int64_t capacity, kws_error *error);
// Gives back the spare room of a large list.
kws_status event_list_trim(event_list *self, kws_error *error);
void event_list_free(event_list *self);
