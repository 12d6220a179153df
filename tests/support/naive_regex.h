// Regular expressions by their definition: a part of one takes a set of positions to the set at which it can end.
// Only the parser is shared with the library, and the command's tests compare that with grep.
#pragma once

#include "automaton/regex/syntax.h"
#include "tests/support/naive_text.h"

syntax_tree *naive_regex_new(const char *text, size_t length, uint32_t options);
void naive_regex_free(syntax_tree *tree);

// Appends a test_event for each match that `grep -oE` would give. Gives whether the empty string matches too.
bool naive_regex_find(const syntax_tree *tree, const naive_text *row, uint32_t options, int32_t id, buffer *found);
