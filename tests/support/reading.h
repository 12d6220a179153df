// Reads bytes as an input, and writes down all that the reader says of them.
//
// A record is "LINE:" and then " COLUMN=[TEXT]" for each row, and " key=[TEXT]" if it has one. A bad record is
// "LINE! CAUSE". An error that ends the reading is "error: MESSAGE". Each ends in a line feed.
#pragma once

#include "host/read/records.h"
#include "tests/support/must.h"

typedef struct reading {
    const char *name; // of the file, which is made in a folder of its own
    input_options options;
    int64_t batch_size;
    int threads;
    int64_t drip; // if not 0, the file is a pipe that is written in pieces of this size
    kws_device device;
    bool gpu_must_index; // and may not leave a batch to the CPU
} reading;

// The caller frees the result, which is a C string unless the input has NULs.
buffer read_transcript(const reading *how, const void *bytes, size_t size);

[[gnu::format(printf, 2, 3)]] void append_format(buffer *self, const char *format, ...);
// Append one more gzip member or zstd frame.
void append_gzip(buffer *self, const void *bytes, size_t size);
void append_zstd(buffer *self, const void *bytes, size_t size);

// Moves this test into a new folder, which is removed when the test ends, if it is empty.
void enter_scratch_folder(void);
void write_file(const char *name, const void *bytes, size_t size);
