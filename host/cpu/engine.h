// The CPU engines: each turns a slice of flat text into hits, and knows nothing of rows or options.
#pragma once

#include "automaton/automaton.h"
#include "host/cpu/features.h"

enum {
    ENGINE_SLICE = 65536 // the most positions in one slice, so that its text and hits stay in cache
};

// The longest entry that starts at a position, which counts from the slice's `from`.
typedef struct hit {
    uint32_t at, entry;
} hit;

// Hits start from `from` up to `to`, and end by `size`. Only the bytes from `from` up to `size` are read.
typedef struct text_slice {
    const uint8_t *text;
    int64_t size, from, to;
} text_slice;

// Ordered by position. They belong to the engine, and last until its next slice.
typedef struct hit_list {
    const hit *hits;
    size_t count;
} hit_list;

// One thread's means to scan for one of a dictionary's automata.
typedef struct cpu_engine cpu_engine;

// Takes `engine` from the options. The work is counted in `stats`, which must outlive the engine.
kws_status engine_new(const kws_dictionary *dictionary, const automaton *source, const kws_scanner_options *options,
                      kws_stats *stats, cpu_engine **made, kws_error *error);
void engine_free(cpu_engine *self);
cpu_level engine_level(const cpu_engine *self);
// Whether the engine is `auto`, and has scanned enough to repay one more small table.
bool engine_may_take_shortcuts(const cpu_engine *self);
// Builds one of the automaton's tables unless it is there.
kws_status engine_need(const cpu_engine *self, table_id id, kws_error *error);

// Adds `bytes` to `*scanned`, and now and then asks the options' `should_stop`.
kws_status poll_for_stop(const kws_scanner_options *options, int64_t *scanned, int64_t bytes, kws_error *error);

kws_status engine_scan(cpu_engine *self, text_slice slice, hit_list *found, kws_error *error);
// The same, but it may leave out the hits that are not among `count` ascending candidates, which it overwrites.
kws_status engine_scan_among(cpu_engine *self, text_slice slice, hit *candidates, size_t count, hit_list *found,
                             kws_error *error);
// Keeps those of `count` ascending positions in a slice of any length that are hits, or none if they take too much
// work. `hits` has room for one more.
kws_status engine_probe(cpu_engine *self, text_slice slice, hit *hits, size_t *count, kws_error *error);
