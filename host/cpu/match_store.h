// The marks and lists (automaton/regex/found.h) of one job on a CPU.
#pragma once

#include "automaton/buffer.h"
#include "automaton/regex/found.h"

// All zeros is ready to be opened.
typedef struct match_store {
    buffer marks, heads, matches, spare;
    int64_t first, last; // the position of the first mark, and that of the furthest match
} match_store;

// Empties it, for positions from `first` up to `end`.
kws_status match_store_open(match_store *self, int64_t first, int64_t end, kws_error *error);
kws_status match_store_add(match_store *self, int64_t position, match added, kws_error *error);
// Frees the room of the matches before `position`, whose lists must not be read again.
kws_status match_store_forget(match_store *self, int64_t position, kws_error *error);
void match_store_free(match_store *self);

static inline size_t match_store_count(const match_store *self) {
    return ITEMS_IN(&self->matches, found_match) - 1;
}
