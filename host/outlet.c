#include "host/outlet.h"

#include <string.h>

kws_status outlet_put(const event_outlet *self, const kws_events *events, kws_error *error) {
    if (!events->count)
        return KWS_OK;
    if (!self->list)
        return self->handle(self->context, events, error);
    kws_events *kept = &self->list->events;
    TRY(event_list_reserve(self->list, kept->count + events->count, error));
    copy_events(kept, kept->count, events);
    kept->count += events->count;
    return KWS_OK;
}

kws_events events_in(void *memory, int64_t capacity) {
    int32_t *narrow = (int32_t *)((int64_t *)memory + capacity);
    return (kws_events){capacity, memory, narrow, narrow + capacity, narrow + 2 * capacity};
}

kws_events slice_events(const kws_events *events, int64_t first, int64_t count) {
    return (kws_events){count, events->row + first, events->keyword_id + first, events->start + first,
                        events->end + first};
}

void copy_events(const kws_events *to, int64_t at, const kws_events *from) {
    size_t count = (size_t)from->count;
    memcpy(to->row + at, from->row, count * sizeof *from->row);
    memcpy(to->keyword_id + at, from->keyword_id, count * sizeof *from->keyword_id);
    memcpy(to->start + at, from->start, count * sizeof *from->start);
    memcpy(to->end + at, from->end, count * sizeof *from->end);
}
