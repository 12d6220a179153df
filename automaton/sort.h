// Sorting strings by their bytes.
#pragma once

#include "automaton/automaton.h"

// Fills `order` with the strings' ids, sorted by bytes and then by id.
kws_status sort_strings(string_list strings, uint32_t *order, kws_error *error);
