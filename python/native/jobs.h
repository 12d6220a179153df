// Each kind of scan, over all the chunks of a source and into one result. None of this needs the GIL.
#pragma once

#include "python/native/result.h"
#include "python/native/source.h"

typedef struct request {
    kws_scanner *scanner;
    const kws_dictionary *dictionary;
    const source *rows;
    int (*should_stop)(void *context); // is asked between chunks, as the scanner asks it between batches
    void *stop_context;
    int64_t capacity; // for find_bounded
    const char *text; // the rule of contains, or null; the replacement of redact
} request;

// `made` is empty, on the rows' device and as long as they are.
typedef kws_status (*job_function)(const request *asked, result *made, kws_error *error);

// By the names that Python uses. Null if there is no such job.
job_function find_job(const char *name);
// Runs the job with the rows' GPU current, and waits for it.
kws_status run_request(job_function job, const request *asked, result *made, kws_error *error);
