// Steps that a test takes for granted. Each ends the test if it fails.
#pragma once

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

#include "automaton/buffer.h"

// `call` takes `&error` as its last argument.
#define MUST(call)                                                                                                     \
    do {                                                                                                               \
        kws_error error = {};                                                                                          \
        if ((call) != KWS_OK)                                                                                          \
            FAIL_TEST("%s: %s", #call, error.message);                                                                 \
    } while (0)

#ifdef KWS_FUZZ // which runs outside Criterion
#define REPORT_FAILURE(...) (void)(fprintf(stderr, __VA_ARGS__), fputc('\n', stderr))
#else
#define REPORT_FAILURE cr_assert_fail
#endif

// The assertion never returns; abort tells that to compilers and analysers.
#define FAIL_TEST(...)                                                                                                 \
    do {                                                                                                               \
        REPORT_FAILURE(__VA_ARGS__);                                                                                   \
        abort();                                                                                                       \
    } while (0)

void append(buffer *self, const void *bytes, size_t size);
void repeat(buffer *text, const char *unit, size_t times);
// Zeroed memory, never null.
void *allocate(size_t size);

#define APPEND_ITEM(self, type, ...) append(self, &(type){__VA_ARGS__}, sizeof(type))
#define ITEM_COUNT(self, type) ((int64_t)((self)->size / sizeof(type)))
