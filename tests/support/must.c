#include "tests/support/must.h"

#include <string.h>

void append(buffer *self, const void *bytes, size_t size) {
    if (size && buffer_append(self, bytes, size, nullptr) != KWS_OK)
        FAIL_TEST("out of memory");
}

void repeat(buffer *text, const char *unit, size_t times) {
    while (times--)
        append(text, unit, strlen(unit));
}

void *allocate(size_t size) {
    void *memory = calloc(MAX(size, 1), 1);
    if (!memory)
        FAIL_TEST("out of memory");
    return memory;
}
