// An automaton: a set of byte strings, its entries, compiled for the engines.
//
// Every engine answers one question: which is the longest entry that starts at this position? That answer is a hit.
// All other entries that start there are prefixes of that one, so its output list is a chain of links.
#pragma once

#include "automaton/base.h"

#define NO_ENTRY UINT32_MAX
#define LONG_CHAIN 16 // entries, from which it pays not to follow every link

// An entry's place in the output lists. Following `shorter` visits entries by falling length, then falling id.
typedef struct __attribute__((aligned(16))) entry_link {
    uint32_t length;
    uint32_t shorter; // the next entry in the chain, or NO_ENTRY
    uint32_t count;   // of entries in the chain, from this one on
    uint32_t text;    // the entry's first word in TABLE_TEXT
} entry_link;

typedef enum table_id {
    TABLE_LINKS,        // an entry_link for each entry
    TABLE_TEXT,         // the entries' bytes, each padded with zeros to whole 64-bit words
    TABLE_ORDER,        // the ids of the entries that can be hits, one for each distinct string, sorted by their bytes
    TABLE_JUMPS,        // for each entry, one further down its chain, for longest_within_far
    TABLE_DFA,          // states.h: for `ac`
    TABLE_TRIE,         // states.h: for `pfac`
    TABLE_LOOKUP,       // lookup.h: confirms the candidates of `filter`
    TABLE_WORDS,        // filter_words.h: finds those candidates that are whole words, on the CPU
    TABLE_FILTER_PLANS, // filter.h: what each kind of CPU filter would be, and cost
    TABLE_FILTER,       // filter.h: finds those candidates on the CPU; a table for each kind, built after the plans
    TABLE_LAST_FILTER = TABLE_FILTER + 5,
    TABLE_COUNT
} table_id;

// Tables hold no pointers, so they can be saved, mapped and copied to a GPU as they are.
typedef struct table {
    const void *data; // null until built
    size_t size;
} table;

typedef struct state_shape {
    uint32_t root;
    uint32_t states;
    uint32_t dense_cells; // dense rows come first, shallow states first
    uint32_t cells;
} state_shape;

typedef struct lookup_shape {
    uint32_t slots;
    uint32_t first_step; // how many bytes the first probe takes
} lookup_shape;

typedef struct automaton {
    uint32_t entry_count;
    uint32_t distinct_count;    // the length of TABLE_ORDER; with 0, nothing can match and no engine need run
    uint32_t shortest, longest; // over entries that are not empty
    uint32_t longest_chain;
    uint32_t caseless; // ASCII capitals match as small letters, which is how TABLE_TEXT holds them
    uint32_t class_count;
    uint8_t classes[256]; // bytes that no entry holds share a class
    state_shape dfa, trie;
    lookup_shape lookup;
    table tables[TABLE_COUNT];
    uint32_t owned_tables; // a bit for each table that automaton_free frees
} automaton;

// Strings side by side: string i is bytes[offsets[i]] up to bytes[offsets[i + 1]].
typedef struct string_list {
    const uint8_t *bytes;
    const uint64_t *offsets;
    uint32_t count;
} string_list;

BEGIN_C

// Builds the first three tables. An entry's id is its place in `entries`. Empty entries never match.
kws_status automaton_init(automaton *self, string_list entries, bool caseless, kws_error *error);
// Builds one of the other tables unless it is there. It writes only that table, its shape and `owned_tables`.
kws_status automaton_build(automaton *self, table_id id, kws_error *error);
void automaton_free(automaton *self);

END_C

SHARED const entry_link *automaton_links(const automaton *self) {
    return (const entry_link *)self->tables[TABLE_LINKS].data;
}

SHARED const uint64_t *entry_words(const automaton *self, uint32_t entry) {
    return (const uint64_t *)self->tables[TABLE_TEXT].data + automaton_links(self)[entry].text;
}

// Past this much text, a DFA would take most of the time and memory to compile, so only `ac` by name builds one.
SHARED bool dfa_is_affordable(const automaton *self) {
    return self->tables[TABLE_TEXT].size <= 32 << 20;
}

// The id of the entry at a place in TABLE_ORDER.
SHARED uint32_t sorted_entry(const automaton *self, uint32_t place) {
    return ((const uint32_t *)self->tables[TABLE_ORDER].data)[place];
}

// The first entry of a chain that is at most `room` bytes long, or NO_ENTRY.
SHARED uint32_t longest_within(const entry_link *links, uint32_t entry, int64_t room) {
    while (entry != NO_ENTRY && links[entry].length > room)
        entry = links[entry].shorter;
    return entry;
}

// The same in few steps, however long the chain. Needs TABLE_JUMPS.
SHARED uint32_t longest_within_far(const automaton *self, uint32_t entry, int64_t room) {
    const entry_link *links = automaton_links(self);
    while (entry != NO_ENTRY && links[entry].length > room) {
        uint32_t far = ((const uint32_t *)self->tables[TABLE_JUMPS].data)[entry];
        entry = far != NO_ENTRY && links[far].length > room ? far : links[entry].shorter;
    }
    return entry;
}

// Eight bytes with their ASCII capitals made small.
SHARED uint64_t lower_ascii(uint64_t word) {
    const uint64_t each = 0x0101010101010101;
    uint64_t low = word & 0x7f * each;
    uint64_t capitals = (low + (0x80 - 'A') * each) & ~(low + (0x7f - 'Z') * each) & ~word & 0x80 * each;
    return word | capitals >> 2;
}
