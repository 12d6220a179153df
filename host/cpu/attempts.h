// Finds an expression's matches in one pass, by following all the starts that are still possible at once.
// It takes over where trying start after start would take quadratic time.
#pragma once

#include "automaton/buffer.h"
#include "automaton/regex/search.h"

typedef struct match_span {
    int32_t start, end;
} match_span;

// All zeros is ready for use.
typedef struct attempt_scratch {
    buffer attempts, taken;
    buffer matches; // match_span: the result
} attempt_scratch;

// Takes over a search that is too long, and ends it: `search->at` becomes the first start that is not yet settled.
// With `search->any`, it stops at the first match.
kws_status follow_attempts(attempt_scratch *self, const regex_view *view, regex_search *search, kws_error *error);
void attempt_scratch_free(attempt_scratch *self);
