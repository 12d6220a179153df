// --stats.
#pragma once

#include "tools/cli/session.h"

void print_stats(const session *run, const pipeline_report *report);
