// Which columns a table has, and in what format.
#pragma once

#include "host/write/table.h"
#include "tools/cli/options.h"

typedef struct column_choice {
    table_layout layout;
    int sources[MAX_COLUMNS]; // for each column of the layout, its place among those offered
} column_choice;

// Takes the columns of --select or, without it, all that are `offered`, leaving out those whose name is null.
// The columns from `first_added` on are there because an option asks for them, so they are always taken.
kws_status choose_columns(column_choice *self, const options *given, const table_column *offered, int count,
                          int first_added, kws_error *error);

// For the text of keywords, which Arrow must be told is binary if it is not all UTF-8.
column_type keyword_type(const options *given, const kws_dictionary *dictionary);
