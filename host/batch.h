// Cutting a job on host rows into batches, and checking their offsets.
#pragma once

#include "automaton/job.h"

// Rows `first` up to `end`. A batch covers whole bytes of the job's bitmaps, or lies within one byte.
typedef struct batch {
    int64_t first, end;
    int64_t bytes; // from its first row to its last, with any gaps
} batch;

// Up to this many views are measured one by one.
#define MEASURED_VIEWS (1 << 12)

// All the rows, whose offsets need not have been checked. For more than MEASURED_VIEWS views, `bytes` is an estimate.
batch whole_batch(const kws_rows *rows);

// The start of `rest`, whose `bytes` is ignored: at least a row, and otherwise no more than `most_bytes`, with outputs
// in proportion. The offsets need not have been checked.
batch cut_batch(const scan_job *job, batch rest, int64_t most_bytes);

// Fails, naming the row, if offsets descend, leave the buffer or span too long a row.
kws_status check_batch(const kws_rows *rows, batch part, kws_error *error);

// Moves a job's outputs on past those of `rows` rows, and its bits to the next whole byte.
void skip_outputs(scan_job *job, int64_t rows);

// A job on just the batch's rows and their outputs. It may point into itself, so it must not be moved.
typedef struct batch_job {
    scan_job job;
    uint8_t skip, bits; // stand in for a byte of the bitmaps that the batch shares with others
} batch_job;

void batch_job_init(batch_job *self, const scan_job *whole, batch part);
// Merges `bits` into the whole job's bitmap, which began as zeros.
void batch_job_finish(const batch_job *self, const scan_job *whole, batch part);
