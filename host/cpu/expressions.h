// The pass that finds the matches of a dictionary's regular expressions, before that of its keywords.
#pragma once

#include "automaton/base.h"

struct match_scope;
struct sink;

typedef struct cpu_expressions cpu_expressions;

// Takes `engine` from the options, for the literal factors. Candidates are counted in `stats`.
kws_status cpu_expressions_new(const kws_dictionary *dictionary, const kws_scanner_options *options, kws_stats *stats,
                               cpu_expressions **made, kws_error *error);
void cpu_expressions_free(cpu_expressions *self);

// Scans the rows of an open sink's job, of which there is at least one. If the job only asks which rows match, it sets
// their bits. Otherwise it gives `scope` marks and the matches at them, but pauses when it has very many.
kws_status scan_expressions(cpu_expressions *self, const struct sink *results, struct match_scope *scope,
                            kws_error *error);
// Goes on, if need be, until `scope` has the matches that start from `from` up to `to`. Earlier ones are forgotten.
kws_status resume_expressions(cpu_expressions *self, int64_t from, int64_t to, struct match_scope *scope);

// Finds the lines of a text that match, and looks for line ends only around candidates. `*starts` gets a bit for each
// byte, set where such a line starts, and lasts until the next job.
kws_status skim_expressions(cpu_expressions *self, const void *text, int64_t size, const uint64_t **starts,
                            kws_error *error);
// Whether it can, and is quick: the dictionary has only expressions, and few candidates for them.
bool expressions_can_skim(const kws_dictionary *dictionary);
