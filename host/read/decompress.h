// gzip and zstd, a piece at a time. Both may have any number of members.
#pragma once

#include "automaton/base.h"

typedef enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD
} compression;

// Bytes on their way through a decoder. It moves both pointers on, and counts both sizes down.
typedef struct flow {
    char *from, *to;
    size_t available, room;
} flow;

typedef struct decompressor decompressor;

// By the first four bytes.
compression compression_in(const char *start, size_t size);

kws_status decompressor_new(compression kind, decompressor **made, kws_error *error);
// Takes some input or gives some output, unless it needs more input.
kws_status decompress(decompressor *self, flow *bytes, kws_error *error);
// Once there is no more input or output: fails if the data stops inside a member.
kws_status decompressor_finish(const decompressor *self, kws_error *error);
void decompressor_free(decompressor *self);
