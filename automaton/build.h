// What the table builders share.
#pragma once

#include "automaton/automaton.h"

// Gives `self` a table of `size` zero bytes, or null. Large tables ask for huge pages, as scans read them at random.
void *table_allocate(automaton *self, table_id id, size_t size);

// Each builds one table. On failure it may leave that table allocated.
kws_status build_dfa(automaton *self, kws_error *error);
kws_status build_trie(automaton *self, kws_error *error);
kws_status build_lookup(automaton *self, kws_error *error);
kws_status build_word_filter(automaton *source, kws_error *error);
kws_status build_filter_plans(automaton *source, kws_error *error);
kws_status build_filter(automaton *source, table_id id, kws_error *error);

static inline const uint8_t *string_at(string_list strings, uint32_t id) {
    return strings.bytes + strings.offsets[id];
}

static inline uint32_t string_length(string_list strings, uint32_t id) {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): an empty list has no id to ask for
    return (uint32_t)(strings.offsets[id + 1] - strings.offsets[id]);
}
