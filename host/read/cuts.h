// Where records end, found without reading their fields. States are those of automaton/csv.h; a format without
// quotes is never in CSV_QUOTED.
#pragma once

#include "automaton/csv.h"

// The map of a text. It is worked out from the end, as far back as it takes for the state before not to matter.
uint32_t text_map(const record_format *format, const char *text, int64_t size);

// Both give the offset just after a record's line end. If there is none they give 0, and advance `state` over the text.
int64_t first_cut(const record_format *format, const char *text, int64_t size, uint32_t *state);
int64_t last_cut(const record_format *format, const char *text, int64_t size, uint32_t *state);
