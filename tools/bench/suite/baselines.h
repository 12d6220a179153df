// The kernels of baselines.c. They are queued on the stream, and all their pointers are the GPU's.
#pragma once

#include "automaton/automaton.h"

BEGIN_C

// Adds each row's number of events to `counts`. The automaton has its links and its DFA.
kws_status gpu_block_row(const automaton *tables, const kws_rows *rows, int64_t *counts, void *stream,
                         kws_error *error);
// Reads the bytes, which are aligned. It writes `sink` almost never, but the compiler cannot know that.
kws_status gpu_read_only(const void *bytes, int64_t size, int64_t *sink, void *stream, kws_error *error);

END_C
