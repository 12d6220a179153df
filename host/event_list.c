#include "host/event_list.h"

#include <stdlib.h>

#include "automaton/buffer.h"

// A list that passes the first size leaps to the second. Columns that large get mappings of their own, which grow
// without a copy and take memory only where they are written.
#define MANY_EVENTS (1 << 19)
#define MAPPED_EVENTS (9 << 20)

static bool resize_column(int32_t **column, int64_t capacity) {
    int32_t *grown = reallocate(*column, (size_t)capacity * sizeof *grown);
    if (grown)
        *column = grown;
    return grown;
}

static kws_status resize(event_list *self, int64_t capacity, kws_error *error) {
    self->capacity = MIN(self->capacity, capacity);
    kws_events *events = &self->events;
    int64_t *row = reallocate(events->row, (size_t)capacity * sizeof *row);
    if (!row)
        return OUT_OF_MEMORY(error);
    events->row = row;
    if (!resize_column(&events->keyword_id, capacity) || !resize_column(&events->start, capacity) ||
        !resize_column(&events->end, capacity))
        return OUT_OF_MEMORY(error);
    self->capacity = capacity;
    return KWS_OK;
}

kws_status event_list_reserve(event_list *self, int64_t capacity, kws_error *error) {
    if (capacity <= self->capacity)
        return KWS_OK;
    int64_t step = capacity > MANY_EVENTS ? MAPPED_EVENTS : 0;
    return resize(self, MAX(MAX(capacity, step), self->capacity + self->capacity / 2 + 64), error);
}

kws_status event_list_trim(event_list *self, kws_error *error) {
    return self->capacity < MAPPED_EVENTS ? KWS_OK : resize(self, self->events.count + 1, error);
}

void event_list_free(event_list *self) {
    free(self->events.row);
    free(self->events.keyword_id);
    free(self->events.start);
    free(self->events.end);
    *self = (event_list){};
}
