#include "host/event_list.h"

#include <stdlib.h>

#include "automaton/buffer.h"

static bool grow_column(int32_t **column, int64_t capacity) {
    int32_t *grown = reallocate(*column, (size_t)capacity * sizeof *grown);
    if (grown)
        *column = grown;
    return grown;
}

kws_status event_list_reserve(event_list *self, int64_t capacity, kws_error *error) {
    if (capacity <= self->capacity)
        return KWS_OK;
    capacity = MAX(capacity, self->capacity + self->capacity / 2 + 64);
    kws_events *events = &self->events;
    int64_t *row = reallocate(events->row, (size_t)capacity * sizeof *row);
    if (!row)
        return OUT_OF_MEMORY(error);
    events->row = row;
    if (!grow_column(&events->keyword_id, capacity) || !grow_column(&events->start, capacity) ||
        !grow_column(&events->end, capacity))
        return OUT_OF_MEMORY(error);
    self->capacity = capacity;
    return KWS_OK;
}

void event_list_free(event_list *self) {
    free(self->events.row);
    free(self->events.keyword_id);
    free(self->events.start);
    free(self->events.end);
    *self = (event_list){0};
}
