// Redacted rows in memory, as kws_redact and Python give them.
#pragma once

#include "host/redact.h"

// Rows that grow, in Arrow's layout with 64-bit offsets. All zeros is none.
typedef struct redacted_rows {
    buffer bytes, offsets;
    event_list runs; // scratch
} redacted_rows;

// Appends host rows, redacted as kws_redact describes.
kws_status append_redacted(redacted_rows *self, kws_scanner *scanner, const kws_dictionary *dictionary,
                           const kws_rows *rows, const char *replacement, kws_error *error);
void redacted_rows_free(redacted_rows *self);
