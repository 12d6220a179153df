// The suite's output: a table for people, a line at a time, and a TSV file for programs.
#pragma once

#include <stdio.h>

#include "tools/bench/suite/settings.h"

typedef enum verdict {
    VERDICT_NOT_RUN,
    VERDICT_UNCHECKED, // no count is given, and nothing else gave one
    VERDICT_AGREED,    // with the other runners
    VERDICT_RIGHT,     // by the workload's count
    VERDICT_WRONG,
    VERDICT_FAILED
} verdict;

// One workload, venue and job, by every runner.
typedef struct report_line {
    const workload *source;
    venue where;
    int job;
    int64_t keywords, rows;
    verdict verdicts[MOST_RUNNERS];
    outcome outcomes[MOST_RUNNERS]; // for JOB_COMPILE, `bytes` are the tables'
} report_line;

typedef struct report {
    const settings *asked;
    FILE *file;
    struct {
        double log_sum;
        int count;
    } means[VENUE_COUNT][SUITE_JOBS][MOST_RUNNERS];
} report;

kws_status report_open(report *self, const settings *asked, kws_error *error);
void report_add(report *self, const report_line *line);
// Prints the geometric means.
kws_status report_close(report *self, kws_error *error);
