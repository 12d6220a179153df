// Counts the entries of many chains, and walks each link only once. Keywords such as a, aa, aaa have long chains that
// mostly overlap.
#pragma once

#include "automaton/automaton.h"
#include "automaton/buffer.h"

// All zeros is an empty one.
typedef struct chain_tally {
    int64_t *counts; // by entry: 0, or one more than the chains counted so far
    buffer entries;  // those whose count is not 0; each comes after the next one in its chain
} chain_tally;

typedef struct entry_count {
    uint32_t entry;
    int64_t count;
} entry_count;

kws_status tally_add(chain_tally *self, const automaton *chains, uint32_t first_entry, kws_error *error);
// Takes out one entry with the number of chains that it was in, or gives false if none is left. Once this is called,
// nothing may be added until the tally is empty.
bool tally_take(chain_tally *self, const automaton *chains, entry_count *taken);
void tally_free(chain_tally *self);
