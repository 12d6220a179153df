// Builds the table that lookup.h searches.
#include "automaton/lookup.h"

#include <stdlib.h>

#include "automaton/buffer.h"
#include "automaton/build.h"

// An edge, and the entries that go on below it: a range of places in sorted order.
typedef struct edge {
    uint64_t bytes;
    uint32_t parent; // the index of the edge above
    uint32_t value;  // as in lookup_slot
    uint32_t begin, end, depth;
    uint32_t node; // what its children's slots name as their parent
} edge;

typedef struct sorted_text {
    uint32_t text, length;
} sorted_text;

typedef struct lookup_builder {
    automaton *source;
    sorted_text *sorted; // by place, which spares a random read of the links at every level
    buffer edges;        // in breadth-first order, after one that leads to the root
} lookup_builder;

static uint64_t edge_bytes(const lookup_builder *self, uint32_t place, uint32_t depth, uint32_t step) {
    sorted_text entry = self->sorted[place];
    const uint64_t *words = (const uint64_t *)self->source->tables[TABLE_TEXT].data + entry.text;
    return low_bytes(text_word((const uint8_t *)words, round_up(entry.length, 8), depth), step);
}

// Sets an edge's value, and takes the entry that it settles out of its range.
static void settle(const lookup_builder *self, edge *to) {
    uint32_t entry = NO_ENTRY, step = 8;
    bool ends_here = self->sorted[to->begin].length == to->depth;
    if (ends_here || to->end - to->begin == 1)
        entry = sorted_entry(self->source, to->begin++);
    if (to->begin == to->end)
        step = ends_here ? LOOKUP_END : LOOKUP_COMPARE;
    for (uint32_t place = to->begin; place < to->end; place++)
        step = MIN(step, self->sorted[place].length - to->depth);
    to->value = step << LOOKUP_STEP_SHIFT | (entry + 1);
}

static kws_status add_children(lookup_builder *self, uint32_t index, kws_error *error) {
    edge parent = ((edge *)self->edges.data)[index];
    uint32_t step = parent.value >> LOOKUP_STEP_SHIFT;
    for (uint32_t place = parent.begin; place < parent.end;) {
        edge child = {.parent = index, .begin = place, .depth = parent.depth + step};
        child.bytes = edge_bytes(self, place++, parent.depth, step);
        while (place < parent.end && edge_bytes(self, place, parent.depth, step) == child.bytes)
            place++;
        child.end = place;
        settle(self, &child);
        TRY(buffer_append(&self->edges, &child, sizeof child, error));
    }
    return KWS_OK;
}

// Shallow edges go in first, so those most often sought sit in their home slots.
static kws_status fill_slots(lookup_builder *self, kws_error *error) {
    edge *edges = self->edges.data;
    size_t count = self->edges.size / sizeof *edges;
    size_t slot_count = count * (count < 1 << 15 ? 8 : count < 1 << 19 ? 3 : 2); // emptier is faster, but larger;
    if (slot_count > UINT32_MAX - LOOKUP_NODE)
        return FAIL(error, KWS_ERROR_LIMIT, "the keywords share too many long prefixes");
    lookup_slot *slots = table_allocate(self->source, TABLE_LOOKUP, slot_count * sizeof *slots);
    if (!slots)
        return OUT_OF_MEMORY(error);
    self->source->lookup.slots = (uint32_t)slot_count;
    for (edge *at = edges + 1; at < edges + count; at++) {
        uint32_t parent = edges[at->parent].node, place = lookup_home(at->bytes, parent, (uint32_t)slot_count);
        for (; slots[place].parent; place = place + 1 == slot_count ? 0 : place + 1)
            slots[place].value |= LOOKUP_PASSED;
        slots[place] = (lookup_slot){at->bytes, parent, at->value};
        at->node = LOOKUP_NODE + place;
    }
    return KWS_OK;
}

static kws_status build_edges(lookup_builder *self, kws_error *error) {
    automaton *source = self->source;
    for (uint32_t place = 0; place < source->distinct_count; place++) {
        entry_link link = automaton_links(source)[sorted_entry(source, place)];
        self->sorted[place] = (sorted_text){link.text, link.length};
    }
    source->lookup.first_step = MIN(source->shortest, 8);
    edge root = {
        .value = source->lookup.first_step << LOOKUP_STEP_SHIFT, .end = source->distinct_count, .node = LOOKUP_ROOT};
    TRY(buffer_append(&self->edges, &root, sizeof root, error));
    for (uint32_t index = 0; index < self->edges.size / sizeof root; index++)
        TRY(add_children(self, index, error));
    return fill_slots(self, error);
}

kws_status build_lookup(automaton *self, kws_error *error) {
    lookup_builder builder = {.source = self, .sorted = calloc(self->distinct_count + 1, sizeof(sorted_text))};
    kws_status status = builder.sorted ? build_edges(&builder, error) : OUT_OF_MEMORY(error);
    free(builder.sorted);
    buffer_free(&builder.edges);
    return status;
}
