// `pfac`: walks the trie from every position. All the walks of a chunk advance one byte at a time, and those that end
// are packed out of the list, so that no branch depends on the text and the loads of different walks overlap.
#include "automaton/states.h"
#include "host/cpu/walk.h"

enum {
    CHUNK = 1024
};

typedef struct walk {
    uint32_t at, state;
} walk;

// Fills in the deepest state with a hit that each of `count` walks reaches, or STATE_DEAD. Gives the steps taken.
static int64_t walk_chunk(const automaton *source, const uint8_t *text, int64_t size, uint32_t count,
                          uint32_t *deepest) {
    const uint32_t *cells = source->tables[TABLE_TRIE].data;
    walk walks[CHUNK];
    for (uint32_t at = 0; at < count; at++) {
        walks[at] = (walk){at, source->trie.root};
        deepest[at] = STATE_DEAD;
    }
    int64_t steps = 0;
    for (int64_t depth = 0; count; depth++) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): `count` is from 1 to CHUNK
        count -= walks[count - 1].at + depth >= size;
        steps += count;
        uint32_t alive = 0;
        for (uint32_t i = 0; i < count; i++) {
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): `count` only falls, so these were all set
            uint32_t at = walks[i].at, state = state_next(cells, walks[i].state, source->classes[text[at + depth]]);
            deepest[state & STATE_HIT ? at : CHUNK] = state;
            walks[alive] = (walk){at, state};
            alive += state != STATE_DEAD;
        }
        count = alive;
    }
    return steps;
}

hit_list pfac_scan(const automaton *source, text_slice slice, hit *room, kws_stats *stats) {
    size_t found = 0;
    for (int64_t from = slice.from; from < slice.to; from += CHUNK) {
        uint32_t deepest[CHUNK + 1], count = (uint32_t)MIN(slice.to - from, CHUNK);
        stats->transitions += walk_chunk(source, slice.text + from, slice.size - from, count, deepest);
        stats->tiles++;
        for (uint32_t at = 0; at < count; at++) {
            room[found] = (hit){(uint32_t)(from - slice.from) + at, deepest[at]};
            found += deepest[at] != STATE_DEAD;
        }
    }
    for (size_t i = 0; i < found; i++)
        room[i].entry = state_entry(source->tables[TABLE_TRIE].data, room[i].entry);
    return (hit_list){room, found};
}
