// --help.
#pragma once

#include "tools/cli/options.h"

// Describes a command on standard output or, for COMMAND_NONE, lists them all.
void print_help(command_id command);
