// From -f, -e and --allow to a dictionary.
#pragma once

#include "tools/cli/options.h"

kws_status load_dictionary(const options *given, kws_dictionary **dictionary, kws_error *error);

// Whether every match is its keyword's own bytes.
bool keywords_are_exact(const kws_dictionary *dictionary);
// False only if cutting rows at a line end or a CSV's delimiter changes no match.
bool match_may_hold(const kws_dictionary *dictionary, char separator);
bool keywords_are_ascii(const kws_dictionary *dictionary);
bool keywords_are_utf8(const kws_dictionary *dictionary);
