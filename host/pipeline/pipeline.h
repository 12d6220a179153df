// Runs a task over the records of many inputs, on many threads, with output in order and memory bounded.
//
// Each worker takes a chunk of an input through all the steps (read, index, scan, format) while it is in its cache.
// What it wrote is parked until the chunks before it are out, and whoever finishes the oldest chunk commits them.
#pragma once

#include "host/pipeline/files.h"
#include "host/read/records.h"

typedef enum stream_id {
    STREAM_MAIN,
    STREAM_REST,
    STREAM_BAD, // the pipeline's own: malformed records
    STREAM_COUNT
} stream_id;

typedef struct tally {
    int64_t stored_bytes, bytes, lines, rows, bad_records;
    int64_t events, selected, overflowed_rows; // the task's to count
} tally;

typedef struct input_source {
    const listed_file *file;
    const input_facts *facts; // null if it could not be opened
    buffer preface;           // the task's, from `prepare` to `begin`
    tally committed;          // may be read in order: by `begin`, `advance`, `end`, or in a chunk's turn
} input_source;

// Whole records of one source, indexed.
typedef struct record_chunk {
    const input_source *source;
    const char *text;
    int64_t size;
    record_index *records;
    int64_t first_line, first_record; // from 1 and from 0; set by chunk_number

    kws_scanner *scanner;
    void *scratch; // the worker's own `scratch_size` bytes, zero at first
    buffer *out;   // by stream_id: append to them, and call chunk_relieve now and then
    tally *tally;
    bool is_last; // set this to skip the rest of the source

    struct worker *worker;
} record_chunk;

// A failure in `prepare` is the source's own, and goes to `end`. Any other ends the run.
typedef struct pipeline_task {
    void *context;
    size_t scratch_size;

    // These three run on any number of threads at once.
    kws_status (*prepare)(void *context, input_source *source, kws_scanner *scanner, kws_error *error);
    kws_status (*scan)(void *context, record_chunk *chunk, kws_error *error);
    // Optional. It is offered chunks of lines before they are indexed, and if it sets `done`, they never are. It has no
    // `records`, but `tally` has the count of lines.
    kws_status (*skim)(void *context, record_chunk *chunk, bool *done, kws_error *error);

    // These run one at a time, in the order of the input. A source that failed to open has only an `end`.
    kws_status (*begin)(void *context, const input_source *source, kws_error *error);
    kws_status (*write)(void *context, stream_id stream, const void *bytes, size_t size, kws_error *error);
    void (*advance)(void *context, const input_source *source, const tally *total); // after each chunk
    void (*warn)(void *context, const kws_error *doubt);                            // optional
    kws_status (*end)(void *context, const input_source *source, const kws_error *failure, kws_error *error);

    // For each worker's scratch, once all have finished.
    void (*retire)(void *context, void *scratch);
} pipeline_task;

typedef struct pipeline_setup {
    const kws_dictionary *dictionary;
    kws_scanner_options scanner; // `threads` counts workers, and `batch_bytes` sizes chunks
    const file_list *files;
    input_options input;
    bool keep_bad_records; // they go to STREAM_BAD; otherwise the first one fails its source
    bool begins_alone;     // a failure in `begin` is the source's own too
    bool index_on_gpu;     // with KWS_DEVICE_CUDA: a chunk's rows may then be on the GPU, for the scanner alone to read
} pipeline_setup;

typedef struct pipeline_report {
    tally total;
    kws_stats stats;
    double read_seconds; // reading and indexing, summed over the workers
    int threads;
} pipeline_report;

kws_status pipeline_run(const pipeline_setup *setup, const pipeline_task *task, pipeline_report *report,
                        kws_error *error);

// Sets `first_line` and `first_record`, which waits until the chunks before this one are indexed.
kws_status chunk_number(record_chunk *self, kws_error *error);
// Waits until all before this chunk is committed. From then on the worker may do what `write` may, until `scan`
// returns.
kws_status chunk_take_turn(record_chunk *self, kws_error *error);
// If the chunk holds much output, waits for its turn and writes that out.
kws_status chunk_relieve(record_chunk *self, kws_error *error);
// Appends to a stream, with relief. Text that is large is written out in turn, with no copy.
kws_status chunk_write(record_chunk *self, stream_id stream, const void *bytes, size_t size, kws_error *error);
