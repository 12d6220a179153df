// One match at a position that its user knows.
#pragma once

#include "automaton/base.h"

typedef struct match {
    uint32_t keyword; // from the matcher's `keyword_count` on, an allowed phrase
    uint32_t length;  // in the row's bytes; 0 for no match
} match;

// The order of events.
SHARED bool match_precedes(match a, match b) {
    return a.length != b.length ? a.length < b.length : a.keyword < b.keyword;
}
