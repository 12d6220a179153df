// Scanning on one CPU thread. The rows are in host memory, and the caller has checked their offsets.
#pragma once

#include "automaton/job.h"
#include "host/event_list.h"

// Scratch memory, and what `auto` has learnt about the text. It grows on demand, to a bounded size.
typedef struct cpu_scanner cpu_scanner;

// Takes `engine` and `count_work` from the options. Tables are built when a scan first needs them.
kws_status cpu_scanner_new(const kws_dictionary *dictionary, const kws_scanner_options *options, cpu_scanner **made,
                           kws_error *error);
void cpu_scanner_free(cpu_scanner *self);

// Runs a job of any kind. JOB_COUNT_BY_KEYWORD adds to `counts`, so that a thread can keep one histogram over many
// jobs; the others overwrite their outputs. Only the bytes from the first row's start to the last one's end are read.
kws_status cpu_scan(cpu_scanner *self, const scan_job *job, kws_error *error);

// Two other outlets for a JOB_EVENTS job, whose `room` and `total` they ignore. The first appends every event to
// `list`. The second hands them out in batches of bounded size, none empty, and gives KWS_ERROR_STOPPED if asked to.
kws_status cpu_find(cpu_scanner *self, const scan_job *job, event_list *list, kws_error *error);
kws_status cpu_find_each(cpu_scanner *self, const scan_job *job, kws_receiver receive, void *context, kws_error *error);

// Adds the scanner's `engine_bytes` and work counters, since it was made, to `stats`.
void cpu_add_stats(const cpu_scanner *self, kws_stats *stats);
