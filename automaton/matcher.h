// All that a scan reads from a dictionary.
#pragma once

#include "automaton/automaton.h"

typedef struct matcher {
    uint32_t keyword_count;
    automaton exact; // its entries are the keywords
} matcher;
