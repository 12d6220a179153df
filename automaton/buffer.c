#include "automaton/buffer.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGE_BLOCK (4 << 20)

void *reallocate(void *data, size_t size) {
    void *block = realloc(data, size);
    if (block && size >= LARGE_BLOCK) {
        // The hint covers the block's whole mapping: if it split that, the next realloc would have to copy.
        size_t into_page = (uintptr_t)block % (size_t)getpagesize();
        (void)madvise((char *)block - into_page, into_page + malloc_usable_size(block), MADV_HUGEPAGE);
    }
    return block;
}

kws_status buffer_reserve(buffer *self, size_t capacity, kws_error *error) {
    if (self->data && capacity <= self->capacity)
        return KWS_OK;
    capacity = MAX(capacity, self->capacity + self->capacity / 2 + 64);
    void *data = reallocate(self->data, capacity);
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
    *self = (buffer){};
}
