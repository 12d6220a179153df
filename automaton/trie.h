// The trie of an automaton's entries, from which the state tables are made.
#pragma once

#include "automaton/automaton.h"

// Nodes are in breadth-first order from the root, node 0, so a node's children are side by side.
typedef struct trie {
    uint32_t count;
    uint32_t *first_child; // count + 1 values: a node's children end where the next node's begin
    uint32_t *entry;       // that ends at the node, or NO_ENTRY
    uint8_t *label;        // the class of the edge into the node
} trie;

#define TOO_MANY_STATES(error)                                                                                         \
    FAIL(error, KWS_ERROR_LIMIT, "the keywords make too many states for this engine; use auto")

// Call trie_free whether or not this fails.
kws_status trie_init(trie *self, const automaton *source, bool reversed, kws_error *error);
void trie_free(trie *self);
