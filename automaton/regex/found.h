// The matches that expressions have in one job, kept by position until they join those of the keywords.
//
// Each word of the job's marks (matches.h) has a list, in no order, of the matches that start at its 32 positions.
#pragma once

#include "automaton/match.h"

typedef struct found_match {
    uint32_t key; // keyword << 5 | its position in the word
    uint32_t length;
    uint32_t next; // in the list, or 0
} found_match;

typedef struct found_lists {
    uint32_t *heads;      // or null, if the scan has no use for them
    found_match *matches; // the first is not used
} found_lists;

SHARED uint32_t found_key(uint32_t keyword, int64_t bit) {
    return keyword << 5 | (uint32_t)(bit & 31);
}

SHARED uint32_t first_found(const found_lists *lists, int64_t bit) {
    return lists->heads ? lists->heads[bit >> 5] : 0;
}

// The next match in a list that starts at a mark, if any. None is longer than `room`, even if rows' offsets are bad.
SHARED match next_found(const found_lists *lists, uint32_t *listed, int64_t bit, int64_t room) {
    match found = {0, 0};
    while (*listed && !found.length) {
        found_match each = lists->matches[*listed];
        *listed = each.next;
        found.keyword = each.key >> 5;
        found.length = each.key == found_key(found.keyword, bit) && each.length <= room ? each.length : 0;
    }
    return found;
}
