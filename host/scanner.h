// What the command and the binding need from a scanner, beyond kwscan.h.
#pragma once

#include "host/device_plan.h"
#include "host/outlet.h"

// As kws_scanner_new, for one of several scanners that share a job, and so a plan. The plan outlives them.
kws_status scanner_new_with_plan(const kws_dictionary *dictionary, const kws_scanner_options *options,
                                 device_plan *plan, kws_scanner **scanner, kws_error *error);

// Sends every event of host rows to `outlet`, with offsets in the given unit.
kws_status scanner_find(kws_scanner *scanner, const kws_rows *rows, kws_offsets offsets, const event_outlet *outlet,
                        kws_error *error);

// Adds `part` to `total`.
void add_stats(kws_stats *total, const kws_stats *part);
