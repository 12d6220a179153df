// All that the command says on standard error. Any thread may call these.
#pragma once

#include "automaton/base.h"

// One line after "kwscan: ", with nothing in it that a terminal would obey.
[[gnu::format(printf, 1, 2)]] void complain(const char *format, ...);

// Draws the progress bar, if standard error is a terminal and the work has been long. `total` is -1 if unknown.
void show_progress(int64_t done, int64_t total, int64_t text_bytes, double began);
// Wipes the bar. A signal handler may call this.
void hide_progress(void);
