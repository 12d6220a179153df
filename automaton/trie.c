#include "automaton/trie.h"

#include <stdlib.h>

#include "automaton/build.h"
#include "automaton/sort.h"
#include "automaton/states.h"

// The distinct entries, spelled in byte classes, and what is known of them in sorted order.
typedef struct spellings {
    uint8_t *bytes;
    uint64_t *offsets;
    uint32_t *order;
    uint32_t *shared;     // by place: how long a prefix it shares with the one before
    uint32_t *next_nodes; // by depth: first the number of nodes there, then the next free one
} spellings;

static string_list spell_entries(spellings *self, const automaton *source, bool reversed) {
    for (uint32_t i = 0; i < source->distinct_count; i++) {
        uint32_t entry = sorted_entry(source, i), length = automaton_links(source)[entry].length;
        const uint8_t *from = (const uint8_t *)entry_words(source, entry);
        uint8_t *to = self->bytes + self->offsets[i];
        for (uint32_t at = 0; at < length; at++)
            to[at] = source->classes[from[reversed ? length - 1 - at : at]];
        self->offsets[i + 1] = self->offsets[i] + length;
    }
    return (string_list){self->bytes, self->offsets, source->distinct_count};
}

static uint32_t shared_prefix(string_list strings, uint32_t a, uint32_t b) {
    uint32_t limit = MIN(string_length(strings, a), string_length(strings, b)), length = 0;
    while (length < limit && string_at(strings, a)[length] == string_at(strings, b)[length])
        length++;
    return length;
}

// Finds where each depth's nodes begin, and gives the number of nodes.
static uint64_t count_nodes(spellings *self, string_list strings, uint32_t longest) {
    for (uint32_t place = 0; place < strings.count; place++) {
        uint32_t id = self->order[place];
        self->shared[place] = place ? shared_prefix(strings, self->order[place - 1], id) : 0;
        for (uint32_t depth = self->shared[place] + 1; depth <= string_length(strings, id); depth++)
            self->next_nodes[depth]++;
    }
    uint64_t total = 1;
    for (uint32_t depth = 1; depth <= longest + 1; depth++) {
        uint32_t count = self->next_nodes[depth];
        self->next_nodes[depth] = (uint32_t)total;
        total += count;
    }
    return total;
}

// Sorted strings meet the nodes of each depth from left to right, which is their breadth-first order.
static void add_nodes(trie *self, spellings *spelled, string_list strings, const automaton *source) {
    self->entry[0] = NO_ENTRY;
    self->first_child[0] = 1;
    self->first_child[self->count] = self->count;
    for (uint32_t place = 0; place < strings.count; place++) {
        uint32_t id = spelled->order[place], length = string_length(strings, id);
        for (uint32_t depth = spelled->shared[place] + 1; depth <= length; depth++) {
            uint32_t node = spelled->next_nodes[depth]++;
            self->label[node] = string_at(strings, id)[depth - 1];
            self->first_child[node] = spelled->next_nodes[depth + 1];
            self->entry[node] = depth == length ? sorted_entry(source, id) : NO_ENTRY;
        }
    }
}

static kws_status build_nodes(trie *self, spellings *spelled, const automaton *source, bool reversed,
                              kws_error *error) {
    string_list strings = spell_entries(spelled, source, reversed);
    TRY(sort_strings(strings, spelled->order, error));
    uint64_t count = count_nodes(spelled, strings, source->longest);
    if (count > STATE_INDEX)
        return TOO_MANY_STATES(error);
    self->count = (uint32_t)count;
    self->first_child = malloc((count + 1) * sizeof *self->first_child);
    self->entry = malloc(count * sizeof *self->entry);
    self->label = malloc(count);
    if (!self->first_child || !self->entry || !self->label)
        return OUT_OF_MEMORY(error);
    add_nodes(self, spelled, strings, source);
    return KWS_OK;
}

kws_status trie_init(trie *self, const automaton *source, bool reversed, kws_error *error) {
    *self = (trie){};
    size_t count = source->distinct_count + 1;
    spellings spelled = {
        .bytes = malloc(source->tables[TABLE_TEXT].size + 1),
        .offsets = calloc(count, sizeof(uint64_t)),
        .order = malloc(count * sizeof(uint32_t)),
        .shared = malloc(count * sizeof(uint32_t)),
        .next_nodes = calloc(source->longest + 2, sizeof(uint32_t)),
    };
    bool allocated = spelled.bytes && spelled.offsets && spelled.order && spelled.shared && spelled.next_nodes;
    kws_status status = allocated ? build_nodes(self, &spelled, source, reversed, error) : OUT_OF_MEMORY(error);
    free(spelled.bytes);
    free(spelled.offsets);
    free(spelled.order);
    free(spelled.shared);
    free(spelled.next_nodes);
    return status;
}

void trie_free(trie *self) {
    free(self->first_child);
    free(self->entry);
    free(self->label);
}
