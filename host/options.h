// Keyword options as people write them, such as "ignore-case boundary=word".
#pragma once

#include "automaton/base.h"

enum {
    OPTIONS_TEXT_BYTES = 96
};

// Takes words parted by white space or commas. No words are no options.
kws_status options_parse(const char *text, size_t length, uint32_t *options, kws_error *error);
// Writes the words that options_parse takes, and a NUL.
void options_describe(uint32_t options, char text[OPTIONS_TEXT_BYTES]);
// Refuses unknown bits, more than one boundary, and what cannot go with regex.
kws_status options_check(uint32_t options, kws_error *error);
