// The state tables of `ac` and `pfac`, which share one layout: an array of 32-bit cells.
//
// TABLE_DFA is the Aho-Corasick DFA of the reversed entries. Walked backwards, its state after the byte at some
// position tells the longest entry that starts there, so hits are owned and ordered by their start.
// TABLE_TRIE is the plain trie of the entries, where a missing edge leads to STATE_DEAD.
//
// A state is the index of its first cell, with two flags. A dense state has a cell for each byte class. Deep states
// of a large automaton are compact instead: tests of three cells, holding a class, the state to go to on that class,
// and the state to ask about any other (the next test or the failure state).
#pragma once

#include "automaton/automaton.h"

#define STATE_HIT 0x80000000U // the cell before the state's first holds an entry
#define STATE_COMPACT 0x40000000U
#define STATE_INDEX 0x3fffffffU
#define STATE_DEAD 0U // a dense state that leads only to itself

SHARED uint32_t state_next(const uint32_t *cells, uint32_t state, uint32_t byte_class) {
    while (state & STATE_COMPACT) {
        const uint32_t *test = cells + (state & STATE_INDEX);
        uint32_t tested = test[0], then = test[1], otherwise = test[2];
        if (tested == byte_class)
            return then;
        state = otherwise;
    }
    return cells[(state & STATE_INDEX) + byte_class];
}

// The entry of a state that has STATE_HIT.
SHARED uint32_t state_entry(const uint32_t *cells, uint32_t state) {
    return cells[(state & STATE_INDEX) - 1];
}
