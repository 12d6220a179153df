// What the engines are measured against. Peers match exact bytes, and only count.
#pragma once

#include "tools/bench/measure.h"

typedef struct peer {
    const char *name;
    kws_memory memory; // it runs on the device that has this memory
    bool counts;       // a ceiling finds nothing
    // Null if it needs no tables. Peers with the same function share what it makes.
    kws_status (*compile)(const sample *keywords, void **tables, size_t *size, kws_error *error);
    void (*free)(void *tables);
    kws_status (*measure)(const void *tables, rig *where, const trial *plan, outcome *measured, kws_error *error);
} peer;

// Each is in the build only if what it needs is installed.
extern const peer block_row_peer, read_only_peer, hyperscan_buffer_peer, hyperscan_rows_peer;
