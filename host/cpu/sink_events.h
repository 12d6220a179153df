// The parts of the sink that write events, for JOB_EVENTS and JOB_BOUNDED.
#pragma once

#include "host/cpu/sink.h"

// The sink's total already counts these hits, and was `before` without them.
kws_status sink_take_events(sink *self, const row_hit *hits, size_t count, int64_t before, kws_error *error);
kws_status sink_close_events(sink *self, kws_error *error);
void sink_fill_bounded(sink *self, const row_hit *hits, size_t count);
