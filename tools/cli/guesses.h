// A CSV's layout is guessed from its first records. This stops a run in which a wrong guess could hide a match.
#pragma once

#include "host/read/input.h"
#include "tools/cli/options.h"

kws_status check_guesses(const options *given, const kws_dictionary *dictionary, const input_facts *facts,
                         kws_scanner *scanner, kws_error *error);
