// Turns a trie into a state table: with failure links folded in for `ac`, and without them for `pfac`.
#include "automaton/states.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/build.h"
#include "automaton/trie.h"

enum {
    TEST_CELLS = 3,
    // Dense rows get what is left of this once the other tables are counted, within the two bounds below.
    DICTIONARY_BUDGET = 56 << 20,
    LEAST_DENSE_BYTES = 4 << 20,
    MOST_DENSE_BYTES = 40 << 20,
    OTHER_BYTES_AN_ENTRY = 120
};

typedef struct state_builder {
    trie nodes;
    bool failing; // whether a missing edge follows the failure link
    uint32_t class_count;
    uint32_t dense_nodes; // nodes before this one are dense
    uint32_t *cells;
    uint32_t used_cells;
    uint32_t *states, *failures; // by node
} state_builder;

static uint32_t child_count(const state_builder *self, uint32_t node) {
    return self->nodes.first_child[node + 1] - self->nodes.first_child[node];
}

// A deep node with many children is dense too, which bounds the tests in a step.
static bool is_dense(const state_builder *self, uint32_t node) {
    return node < self->dense_nodes || child_count(self, node) * TEST_CELLS * 4 >= MAX(self->class_count, 16);
}

static uint32_t cell_count(const state_builder *self, uint32_t node) {
    return is_dense(self, node) ? self->class_count : MAX(child_count(self, node), 1) * TEST_CELLS;
}

static uint32_t choose_dense_nodes(const automaton *source, uint32_t node_count) {
    int64_t others = (int64_t)source->entry_count * OTHER_BYTES_AN_ENTRY + 2 * (int64_t)source->tables[TABLE_TEXT].size;
    int64_t left = DICTIONARY_BUDGET - others - (int64_t)node_count * TEST_CELLS * 4;
    int64_t bytes = MIN(MAX(left, LEAST_DENSE_BYTES), MOST_DENSE_BYTES);
    return (uint32_t)MIN(bytes / 4 / source->class_count, node_count);
}

// Gives a node its cells, given the state that its missing edges defer to.
static uint32_t place_node(state_builder *self, uint32_t node, uint32_t failure) {
    uint32_t entry = self->nodes.entry[node], flags = is_dense(self, node) ? 0 : STATE_COMPACT;
    if (entry == NO_ENTRY && failure & STATE_HIT)
        entry = state_entry(self->cells, failure);
    if (entry != NO_ENTRY) {
        self->cells[self->used_cells++] = entry;
        flags |= STATE_HIT;
    }
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a child is one of the nodes
    self->failures[node] = failure;
    self->states[node] = self->used_cells | flags;
    self->used_cells += cell_count(self, node);
    return self->states[node];
}

// A failure state is shallower than its node, so breadth-first order has filled its cells already.
static uint32_t place_child(state_builder *self, uint32_t parent, uint32_t child) {
    uint32_t failure = self->failures[parent];
    if (self->failing && parent)
        failure = state_next(self->cells, failure, self->nodes.label[child]);
    return place_node(self, child, failure);
}

static void fill_dense(state_builder *self, uint32_t node, uint32_t *row) {
    uint32_t failure = self->failures[node];
    if (node && !(failure & STATE_COMPACT))
        memcpy(row, self->cells + (failure & STATE_INDEX), self->class_count * sizeof *row);
    else
        for (uint32_t i = 0; i < self->class_count; i++)
            row[i] = node ? state_next(self->cells, failure, i) : failure;
    for (uint32_t child = self->nodes.first_child[node]; child < self->nodes.first_child[node + 1]; child++)
        row[self->nodes.label[child]] = place_child(self, node, child);
}

static void fill_compact(state_builder *self, uint32_t node, uint32_t *test) {
    uint32_t child = self->nodes.first_child[node], end = self->nodes.first_child[node + 1];
    test[0] = UINT32_MAX; // a leaf's one test passes no class
    test[2] = self->failures[node];
    for (; child < end; child++, test += TEST_CELLS) {
        test[0] = self->nodes.label[child];
        test[1] = place_child(self, node, child);
        test[2] = child + 1 < end ? (uint32_t)(test + TEST_CELLS - self->cells) | STATE_COMPACT : self->failures[node];
    }
}

static void fill_states(state_builder *self, state_shape *shape) {
    self->used_cells = self->class_count; // the row of STATE_DEAD
    shape->root = place_node(self, 0, self->failing ? self->used_cells : STATE_DEAD);
    for (uint32_t node = 0; node < self->nodes.count; node++) {
        uint32_t *cells = self->cells + (self->states[node] & STATE_INDEX);
        if (self->states[node] & STATE_COMPACT)
            fill_compact(self, node, cells);
        else
            fill_dense(self, node, cells);
    }
    shape->states = self->nodes.count;
    shape->cells = self->used_cells;
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the root is always dense
    shape->dense_cells = (self->states[self->dense_nodes - 1] & STATE_INDEX) + self->class_count;
}

static kws_status build_from_trie(state_builder *self, automaton *source, table_id id, kws_error *error) {
    TRY(trie_init(&self->nodes, source, self->failing, error));
    assert(self->nodes.count); // there is always a root
    self->dense_nodes = choose_dense_nodes(source, self->nodes.count);
    uint64_t most_cells = self->class_count;
    for (uint32_t node = 0; node < self->nodes.count; node++)
        most_cells += 1 + cell_count(self, node);
    if (most_cells > STATE_INDEX)
        return TOO_MANY_STATES(error);
    self->states = calloc(self->nodes.count, sizeof *self->states);
    self->failures = calloc(self->nodes.count, sizeof *self->failures);
    self->cells = table_allocate(source, id, most_cells * sizeof *self->cells);
    if (!self->states || !self->failures || !self->cells)
        return OUT_OF_MEMORY(error);
    fill_states(self, self->failing ? &source->dfa : &source->trie);
    source->tables[id].size = self->used_cells * sizeof *self->cells;
    return KWS_OK;
}

static kws_status build_states(automaton *source, table_id id, kws_error *error) {
    state_builder self = {.failing = id == TABLE_DFA, .class_count = source->class_count};
    kws_status status = build_from_trie(&self, source, id, error);
    trie_free(&self.nodes);
    free(self.states);
    free(self.failures);
    return status;
}

kws_status build_dfa(automaton *self, kws_error *error) {
    return build_states(self, TABLE_DFA, error);
}

kws_status build_trie(automaton *self, kws_error *error) {
    return build_states(self, TABLE_TRIE, error);
}
