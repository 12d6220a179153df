// Where results go: standard output, or a file that takes its name only once it is complete.
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "host/write/compress.h"

// All zeros is a closed output.
typedef struct output {
    bool is_open;
    bool is_file; // a regular file, not a pipe or a device
    bool is_terminal;
    bool gathers; // set this to let small writes wait for each other
    int64_t size; // of what it was given, before compression

    int descriptor;
    int64_t stored;
    bool mid_line, wants_new_line;
    compressor *compressor;
    buffer packed, waiting;
    atomic_bool has_draft;
    char name[PATH_MAX], target[PATH_MAX], draft[PATH_MAX];
} output;

// Opens `path`, compressed as its extension says, or standard output for null or "-". `threads` may compress, or with
// 0 as many as the process may use.
kws_status output_open(output *self, const char *path, int threads, kws_error *error);
kws_status output_write(output *self, const void *bytes, size_t size, kws_error *error);
// Writes out what has been gathered.
kws_status output_flush(output *self, kws_error *error);

// Makes the next write, if there is one, start on a line of its own.
void output_separate(output *self);
// Ends the last line, unless it has its line end.
kws_status output_end_line(output *self, kws_error *error);

// Ending an output takes two steps, so that several can all be whole before any of them appears.
kws_status output_finish(output *self, kws_error *error);
kws_status output_publish(output *self, kws_error *error);

// Closes an output, and removes its file unless that was published.
void output_close(output *self);
// Only removes the unpublished file. A signal handler may call this.
void output_remove_draft(output *self);
