// gzip and zstd encoders. What they write depends only on the bytes given, not on how those were split between calls.
#pragma once

#include "automaton/buffer.h"

typedef enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD
} compression;

// What a path's extension asks for. `stem`, if given, gets the length of the path without that extension.
compression compression_of(const char *path, size_t *stem);

typedef struct compressor compressor;

// For 0 `threads`, it may take as many as the process can use.
kws_status compressor_new(compression kind, int threads, compressor **made, kws_error *error);
// Appends what is ready to `packed`. With `last`, it also ends the stream.
kws_status compressor_add(compressor *self, const void *bytes, size_t size, bool last, buffer *packed,
                          kws_error *error);
void compressor_free(compressor *self);
