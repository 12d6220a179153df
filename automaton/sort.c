// A stable radix sort, most significant byte first. Each item carries the next bytes of its string, so the strings
// themselves are read once for every seven bytes of a shared prefix.
#include "automaton/sort.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/buffer.h"
#include "automaton/text.h"

enum {
    KEY_BYTES = 7,
    GOES_ON = KEY_BYTES + 1, // a key's last byte is how many of its bytes are real, or this if more follow
    SMALL_RUN = 48
};

typedef struct item {
    uint64_t key;
    uint32_t id;
} item;

// Items that are still to be sorted among themselves. Their keys start `depth` bytes into their strings.
typedef struct run {
    uint32_t begin, count, depth;
} run;

typedef struct sorter {
    string_list strings;
    item *items, *spare;
    buffer pending; // of runs
} sorter;

static void load_keys(sorter *self, run part) {
    int64_t size = (int64_t)self->strings.offsets[self->strings.count];
    for (item *at = self->items + part.begin, *end = at + part.count; at < end; at++) {
        const uint64_t *offsets = self->strings.offsets + at->id;
        uint64_t start = offsets[0] + part.depth;
        uint32_t left = (uint32_t)MIN(offsets[1] - start, GOES_ON);
        uint64_t word = text_word(self->strings.bytes, size, (int64_t)start);
        at->key = left ? __builtin_bswap64(low_bytes(word, MIN(left, KEY_BYTES))) | left : 0;
    }
}

static kws_status postpone(sorter *self, run part, kws_error *error) {
    return part.count > 1 ? buffer_append(&self->pending, &part, sizeof part, error) : KWS_OK;
}

static kws_status sort_by_insertion(sorter *self, run part, kws_error *error) {
    item *items = self->items + part.begin;
    for (uint32_t i = 1; i < part.count; i++) {
        item moved = items[i];
        uint32_t to = i;
        for (; to > 0 && items[to - 1].key > moved.key; to--)
            items[to] = items[to - 1];
        items[to] = moved;
    }
    for (uint32_t first = 0, next = 1; first < part.count; first = next++) {
        while (next < part.count && items[next].key == items[first].key)
            next++;
        TRY(postpone(self, (run){part.begin + first, next - first, part.depth}, error));
    }
    return KWS_OK;
}

static kws_status split_by_byte(sorter *self, run part, int shift, kws_error *error) {
    item *items = self->items + part.begin;
    uint32_t places[256] = {};
    for (uint32_t i = 0; i < part.count; i++)
        places[items[i].key >> shift & 255]++;
    for (uint32_t byte = 0, place = 0; byte < 256; byte++) {
        uint32_t count = places[byte];
        TRY(postpone(self, (run){part.begin + place, count, part.depth}, error));
        places[byte] = place;
        place += count;
    }
    for (uint32_t i = 0; i < part.count; i++)
        self->spare[places[items[i].key >> shift & 255]++] = items[i];
    memcpy(items, self->spare, part.count * sizeof *items);
    return KWS_OK;
}

static kws_status sort_run(sorter *self, run part, kws_error *error) {
    const item *items = self->items + part.begin;
    uint64_t differences = 0;
    for (uint32_t i = 1; i < part.count; i++)
        differences |= items[i].key ^ items[0].key;
    if (differences && part.count <= SMALL_RUN)
        return sort_by_insertion(self, part, error);
    if (differences)
        return split_by_byte(self, part, 56 - (__builtin_clzll(differences) & 56), error);
    if ((items[0].key & 255) != GOES_ON)
        return KWS_OK;
    part.depth += KEY_BYTES;
    load_keys(self, part);
    return postpone(self, part, error);
}

static kws_status sort_all(sorter *self, uint32_t *order, kws_error *error) {
    run all = {0, self->strings.count, 0};
    for (uint32_t i = 0; i < all.count; i++)
        self->items[i].id = i;
    load_keys(self, all);
    TRY(postpone(self, all, error));
    while (self->pending.size) {
        self->pending.size -= sizeof(run);
        TRY(sort_run(self, ((run *)self->pending.data)[self->pending.size / sizeof(run)], error));
    }
    for (uint32_t i = 0; i < all.count; i++)
        order[i] = self->items[i].id;
    return KWS_OK;
}

kws_status sort_strings(string_list strings, uint32_t *order, kws_error *error) {
    if (!strings.count)
        return KWS_OK;
    item *items = calloc(2 * (size_t)strings.count, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY(error);
    sorter self = {.strings = strings, .items = items, .spare = items + strings.count};
    kws_status status = sort_all(&self, order, error);
    buffer_free(&self.pending);
    free(items);
    return status;
}
