#include "automaton/buffer.h"

#include <stdlib.h>
#include <string.h>

kws_status buffer_reserve(buffer *self, size_t capacity, kws_error *error) {
    if (self->data && capacity <= self->capacity)
        return KWS_OK;
    capacity = MAX(capacity, self->capacity + self->capacity / 2 + 64);
    void *data = realloc(self->data, capacity);
    if (!data)
        return OUT_OF_MEMORY(error);
    self->data = data;
    self->capacity = capacity;
    return KWS_OK;
}

kws_status buffer_append(buffer *self, const void *bytes, size_t size, kws_error *error) {
    TRY(buffer_reserve(self, self->size + size, error));
    if (size)
        memcpy((char *)self->data + self->size, bytes, size);
    self->size += size;
    return KWS_OK;
}

void buffer_free(buffer *self) {
    free(self->data);
    *self = (buffer){0};
}
