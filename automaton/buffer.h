// Host memory that grows. All zeros is an empty buffer.
#pragma once

#include "automaton/base.h"

typedef struct buffer {
    void *data;
    size_t size, capacity; // in bytes
} buffer;

#define ITEMS_IN(self, type) ((self)->size / sizeof(type))

BEGIN_C

// Makes room for `capacity` bytes in all, and keeps the contents.
kws_status buffer_reserve(buffer *self, size_t capacity, kws_error *error);
kws_status buffer_append(buffer *self, const void *bytes, size_t size, kws_error *error);
void buffer_free(buffer *self);

// As realloc, but a large block asks for huge pages, which take a fraction of the time to touch first.
void *reallocate(void *data, size_t size);

END_C
