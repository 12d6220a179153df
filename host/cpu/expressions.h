// The pass that finds the matches of a dictionary's regular expressions, before that of its keywords.
#pragma once

#include "automaton/matches.h"
#include "host/cpu/sink.h"

typedef struct cpu_expressions cpu_expressions;

// Takes `engine` from the options, for the literal factors. Candidates are counted in `stats`.
kws_status cpu_expressions_new(const kws_dictionary *dictionary, const kws_scanner_options *options, kws_stats *stats,
                               cpu_expressions **made, kws_error *error);
void cpu_expressions_free(cpu_expressions *self);

// Scans the rows of an open sink's job, of which there is at least one. If the job only asks which rows match, it sets
// their bits. Otherwise it gives `scope` marks and the matches at them, which last until the next job.
kws_status scan_expressions(cpu_expressions *self, const sink *results, match_scope *scope, kws_error *error);
