// The memory behind a record_index.
#pragma once

#include "automaton/json.h"
#include "device/records.h"
#include "host/cpu/lines.h"
#include "host/gpu/stage.h"
#include "host/read/reader.h"
#include "host/read/records.h"

static_assert(BATCH_PADDING >= COPY_BLOCK, "rows are copied out of a batch in whole blocks");

typedef struct bad_record {
    record_span span;
    record_fault fault;
    int32_t detail;
} bad_record;

struct record_work {
    const input *source;
    text_span text;

    line_offsets lines;
    buffer marks;
    buffer spans, bad;        // of record_span and bad_record
    buffer row_text, offsets; // behind `rows`
    buffer seen;
    json_frame frames[JSON_MOST_DEPTH];

    int device_index;
    gpu_stage stage;
    gpu_indexer *indexer;
    gpu_buffer gpu_text;

    int64_t opened; // the record that `view` is of, or -1
    record_view view;
    buffer fields, field_text, columns; // behind `view`
};

// Readies an index for a batch: it has no records yet.
kws_status records_begin(record_index *self, const input *source, const input_batch *batch, kws_error *error);
// Tells the input which of its columns an indexed batch had.
void records_end(const record_index *self, input *source);

void free_gpu_work(record_work *self);
