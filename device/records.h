// Splitting CSV and JSON lines into records and rows on a GPU, by the rules that the CPU uses.
#pragma once

#include "automaton/fields.h"

// Scratch memory, and the last index. It grows to fit the largest text so far.
typedef struct gpu_indexer gpu_indexer;

// The pointers are to device memory, and last until the indexer is next used.
typedef struct gpu_index {
    // The text has a malformed record, or one that a single GPU thread would be slow on: longer than 1 MiB, or nested
    // more than 32 deep. Nothing else is filled in, and the CPU should index this text.
    bool declined;
    kws_rows rows;
    const record_span *spans;
    int64_t count, lines;
    const uint8_t *seen; // as in record_walk
} gpu_index;

BEGIN_C

kws_status gpu_indexer_new(gpu_indexer **made, kws_error *error);
void gpu_indexer_free(gpu_indexer *self);

// `text` is whole records in device memory: under 2 GiB, aligned to 16 bytes, with 64 readable bytes after it.
// The tables of `format` are on the host. Waits for the counts, and leaves the rest queued on `stream`.
kws_status gpu_index_records(gpu_indexer *self, const record_format *format, const void *text, int64_t size,
                             void *stream, gpu_index *index, kws_error *error);

END_C
