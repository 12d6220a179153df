// A dictionary's regular expressions, compiled.
#pragma once

#include "automaton/job.h"
#include "automaton/matcher.h"
#include "automaton/regex/screens.h"

typedef struct regex_set {
    regex_tables tables; // points into the next two
    buffer expressions, words;
    buffer screens; // regex_screen
    // If the literals are few, screens that find them too. On a GPU that is cheaper than a pass of their own.
    buffer joint_screens;
    regex_skipper skipper, glancer; // the second tests only one byte
    const automaton *literals;      // of the literal factors, or null if there are none
} regex_set;

BEGIN_C

// Compiles those of the keywords and allowed phrases that have KWS_REGEX. It makes `literals`, which the caller frees
// after the set. Free the set even if this fails.
kws_status regex_set_init(regex_set *self, phrase_list keywords, phrase_list allowed, automaton *literals,
                          kws_error *error);
void regex_set_free(regex_set *self);

END_C

// Whether the job needs no more from an expression than whether it matches in each row.
static inline bool any_match_selects(const matcher *keywords, const scan_job *job) {
    return job->kind == JOB_CONTAINS && !job->rule && !keywords->shape.allowed_count;
}

// An empty match is no event, so no rule hears of it and no phrase allows it.
static inline bool empty_match_selects(const regex_tables *tables, const scan_job *job) {
    return job->kind == JOB_CONTAINS && !job->rule && matches_empty(tables);
}
