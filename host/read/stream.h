// A file or a pipe, read in order as UTF-8: decompressed, recoded, and without its byte-order mark.
#pragma once

#include <iconv.h>
#include <stdatomic.h>

#include "automaton/buffer.h"
#include "host/read/decompress.h"

// Bytes that were read before they were needed: those of `bytes` from `at` on.
typedef struct backlog {
    buffer bytes;
    size_t at;
} backlog;

// The bytes pass through three stages: as stored, plain (decompressed), and text (recoded).
typedef struct text_stream {
    int descriptor;
    bool owns_descriptor;
    int64_t file_start, file_size; // of a regular file; the size is -1 for anything else
    int64_t stored_bytes;          // read so far
    int mark_size;

    backlog stored, plain;
    decompressor *decompressor;
    bool recodes;
    iconv_t recoder;
    const char *encoding;

    bool stored_ended, plain_ended, ended;
    atomic_bool stopped; // set from any thread, it makes a wait fail
} text_stream;

#define WAIT_FOREVER (-1)

// With `verbatim`, compression and byte-order marks are not looked for. Errors don't name the file.
// Close the stream even if this fails.
kws_status stream_open(text_stream *self, const char *path, const char *encoding, bool verbatim, kws_error *error);

// Reads into at least STREAM_LEAST_ROOM bytes. It gets none only if it has `ended`, or a pipe stays silent for
// `patience` milliseconds.
#define STREAM_LEAST_ROOM 16
kws_status stream_read(text_stream *self, char *to, size_t room, int patience, size_t *got, kws_error *error);

// Whether the text is the bytes of a regular file, and so can be read at any offset.
bool stream_is_seekable(const text_stream *self);
// Reads exactly `size` bytes. Any number of threads.
kws_status stream_read_at(const text_stream *self, char *to, int64_t size, int64_t offset, kws_error *error);

void stream_close(text_stream *self);

// Moves up to `room` bytes out of a backlog, and gives their number.
size_t backlog_take(backlog *self, char *to, size_t room);
