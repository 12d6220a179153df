// Finds the longest entry at one position in a few probes of a hash table.
//
// The table is a trie whose edges are up to eight bytes long. Each node's edges are as long as its shortest entry
// allows, and a branch with one entry left ends in a comparison with that entry's text.
#pragma once

#include "automaton/automaton.h"
#include "automaton/text.h"

typedef struct __attribute__((aligned(16))) lookup_slot {
    uint64_t bytes;  // of the edge
    uint32_t parent; // 0 for an empty slot, LOOKUP_ROOT, or LOOKUP_NODE + the parent's slot
    uint32_t value;  // step << LOOKUP_STEP_SHIFT | entry + 1, for the entry that ends here or is to be compared
} lookup_slot;

enum {
    LOOKUP_ROOT = 1,
    LOOKUP_NODE = 2,
    LOOKUP_STEP_SHIFT = 28,
    LOOKUP_PASSED = 1 << 27, // in `value`: some edge found this slot taken, so a search must go on past it
    LOOKUP_ENTRY_MASK = LOOKUP_PASSED - 1,
    LOOKUP_END = 0, // steps from 1 to 8 are the length of the node's edges
    LOOKUP_COMPARE = 15
};

// Where the search for an edge starts. It goes on through the following slots, and round.
SHARED uint32_t lookup_home(uint64_t bytes, uint32_t parent, uint32_t slots) {
    uint32_t hash = (uint32_t)bytes * 0x9e3779b1U + parent * 0xc2b2ae3dU;
    hash = (hash ^ hash >> 15 ^ (uint32_t)(bytes >> 32)) * 0x85ebca77U;
    return (uint32_t)((uint64_t)hash * slots >> 32);
}

SHARED uint64_t lookup_word(const automaton *self, const uint8_t *text, int64_t size, int64_t at) {
    uint64_t word = text_word(text, size, at);
    return self->caseless ? lower_ascii(word) : word;
}

// Whether `entry` starts at `at`, given that its first `known` bytes do.
SHARED bool entry_matches(const automaton *self, uint32_t entry, uint32_t known, const uint8_t *text, int64_t size,
                          int64_t at, uint32_t *work) {
    entry_link link = automaton_links(self)[entry];
    const uint64_t *words = (const uint64_t *)self->tables[TABLE_TEXT].data + link.text;
    if (at + link.length > size)
        return false;
    for (uint32_t done = known & ~7U; done < link.length; done += 8) {
        ++*work;
        if (low_bytes(lookup_word(self, text, size, at + done), MIN(link.length - done, 8)) != words[done / 8])
            return false;
    }
    return true;
}

SHARED lookup_slot load_slot(const automaton *self, uint32_t place) {
    const lookup_slot *slot = (const lookup_slot *)self->tables[TABLE_LOOKUP].data + place;
#ifdef __CUDA_ARCH__
    uint4 words = __ldg((const uint4 *)slot); // or the compiler loads each field only once it needs it
    return {words.x | (uint64_t)words.y << 32, words.z, words.w};
#else
    return *slot;
#endif
}

// The longest entry that starts at `at` and ends by `size`, or NO_ENTRY. Adds its probes and comparisons to `work`.
// One loop both descends and passes over other edges' slots, so that a warp's lanes don't wait for each other twice.
SHARED uint32_t lookup_longest(const automaton *self, const uint8_t *text, int64_t size, int64_t at, uint32_t *work) {
    uint32_t room = (uint32_t)MIN(size - at, INT32_MAX), depth = 0, step = self->lookup.first_step;
    uint32_t best = NO_ENTRY, entry = NO_ENTRY, parent = LOOKUP_ROOT;
    if (step > room)
        return NO_ENTRY;
    uint64_t bytes = low_bytes(lookup_word(self, text, size, at), step);
    for (uint32_t place = lookup_home(bytes, parent, self->lookup.slots);;) {
        lookup_slot slot = load_slot(self, place);
        ++*work;
        if (slot.parent != parent || slot.bytes != bytes) {
            if (!(slot.value & LOOKUP_PASSED))
                break;
            place = place + 1 == self->lookup.slots ? 0 : place + 1;
            continue;
        }
        entry = (slot.value & LOOKUP_ENTRY_MASK) - 1;
        depth += step;
        step = slot.value >> LOOKUP_STEP_SHIFT;
        if (step == LOOKUP_COMPARE)
            break;
        best = entry == NO_ENTRY ? best : entry;
        if (step == LOOKUP_END || depth + step > room)
            break;
        parent = LOOKUP_NODE + place;
        bytes = low_bytes(lookup_word(self, text, size, at + depth), step);
        place = lookup_home(bytes, parent, self->lookup.slots);
    }
    return step == LOOKUP_COMPARE && entry_matches(self, entry, depth, text, size, at, work) ? entry : best;
}
