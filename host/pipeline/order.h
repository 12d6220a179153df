// The pipeline's inside: the queue of sources and chunks that puts the workers' output in order.
#pragma once

#include <pthread.h>

#include "host/device_plan.h"
#include "host/pipeline/pipeline.h"

// A chunk's place in the order. It outlives the chunk's text, and holds what is left to commit.
typedef struct slot {
    struct slot *next;
    bool indexed, numbered, done;
    bool is_last;
    int64_t records, first_line, first_record;
    tally tally;
    buffer out[STREAM_COUNT];
    kws_error failure; // of the input, at the line after the chunk
} slot;

typedef struct open_source {
    input_source source;
    struct open_source *next, *next_unfinished;
    input *input;
    slot *first, *last, *unnumbered;
    int slot_count;
    int64_t next_line, next_record; // those of `unnumbered`
    bool opened;                    // or failed to; until then it is its opener's alone, who needs no lock for it
    bool released;                  // its file is closed
    bool busy;                      // a worker is opening it or claiming from it
    bool exhausted;                 // there is nothing more to claim
    bool begun, cut;                // chunks that are committed after a cut are void
    kws_error failure;
} open_source;

typedef struct pipeline {
    const pipeline_setup *setup;
    const pipeline_task *task;
    device_plan *plan;
    int64_t stored_bytes; // of all the files, or -1

    // Only whoever is committing uses these two.
    tally total;
    int64_t next_forecast;

    pthread_mutex_t lock; // guards the rest, and the links and flags of sources and slots
    pthread_cond_t work_ready, order_moved, more_openers;
    open_source *first, *last;
    open_source *unfinished; // those that may have more to claim, which are few, in order
    int open_files;
    size_t next_file;
    slot *spare_slots;
    size_t parked_bytes;
    bool committing;
    kws_error failure; // stops the run

    struct worker *workers;
    int worker_count;
    _Atomic int most_workers; // 0 until there is enough work to ask
    int64_t work_seen;
    int openers; // workers with a lower number take new files
    int timed_files;
    double file_seconds;
} pipeline;

// All of these but the last two are called with the lock held.

// Ends the run, unless it has failed already.
void order_fail(pipeline *self, const kws_error *failure);
void order_add_source(pipeline *self, open_source *source);
// Null if memory ran out.
slot *order_take_slot(pipeline *self);
void order_return_slot(pipeline *self, slot *spare);
void order_append(open_source *source, slot *claimed);
// Numbers the slots that were waiting for this one.
void order_mark_indexed(open_source *source, slot *indexed);
void order_mark_done(pipeline *self, slot *done);
// Commits all that is ready, unless another worker is doing so. It lets go of the lock meanwhile.
void order_commit(pipeline *self);

// Hands a slot's output to the task. Only for whoever is committing.
kws_status order_write(pipeline *self, slot *turn, kws_error *error);
// Frees the sources and slots that are left.
void order_free(pipeline *self);
