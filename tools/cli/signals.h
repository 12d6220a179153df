// Ending on a signal: drafts are removed, the place is named, and the signal then takes its usual course.
#pragma once

#include "host/pipeline/pipeline.h"
#include "host/write/output.h"

// The process's outputs, by stream_id. They are global so that the handler can reach them.
extern output outputs[STREAM_COUNT];

void catch_signals(void);
// All before `line` is done. The name must last until the next call, which may give null.
void note_place(const char *name, int64_t line);
