#include "host/cpu/words.h"

#include "automaton/filter_words.h"
#include "automaton/text.h"
#include "host/cpu/masks.h"

enum {
    BLOCKS = WORDS_SLICE / 64
};

// A bit for each position of a slice, and of the block after it.
typedef struct token_map {
    uint64_t edges[BLOCKS + 1];  // a token starts here
    uint64_t wanted[BLOCKS + 1]; // and an entry may
} token_map;

bool words_apply(const matcher *tables) {
    const matcher_shape *shape = &tables->shape;
    return shape->starts_words && !(shape->any_options & (KWS_BOUNDARY_WORD_START | KWS_WILDCARD)) &&
           !shape->floating_count && tables->exact.distinct_count;
}

SPECIALIZED void find_tokens(const word_filter *filter, cpu_level level, const uint8_t *text, int64_t size,
                             int64_t blocks, token_map *made) {
    uint64_t before = 0;
    for (int64_t block = 0, at = 0; block <= blocks; block++, at += 64) {
        uint8_t padded[64];
        const uint8_t *bytes = whole_block(text, size, at, padded);
        __builtin_prefetch(bytes + 2048);
        uint64_t words = word_bytes(level, bytes);
        made->edges[block] = ~(words & (words << 1 | before >> 63));
        made->wanted[block] =
            words | (filter->has_others ? bytes_between(level, bytes, filter->lowest, filter->highest) : 0);
        before = words;
    }
}

// Rows may touch, so their edges part words too.
SPECIALIZED void add_row_edges(const row_cursor *cursor, text_slice slice, token_map *map) {
    const kws_rows rows = *cursor->rows;
    const uint64_t reach = (uint64_t)(slice.to - slice.from) + 8;
    for (int64_t row = cursor->row; row < rows.count; row++) {
        uint64_t start = (uint64_t)(row_start(&rows, row) - slice.from);
        if (rows.ends && start < reach)
            map->edges[start / 64] |= (uint64_t)1 << start % 64;
        uint64_t end = (uint64_t)(row_end(&rows, row) - slice.from);
        if (end >= reach)
            return;
        map->edges[end / 64] |= (uint64_t)1 << end % 64;
    }
}

SPECIALIZED size_t list_words(const word_filter *filter, cpu_level level, const row_cursor *cursor, text_slice slice,
                              hit *candidates) {
    const uint8_t *text = slice.text + slice.from;
    const int64_t size = slice.size - slice.from, count = slice.to - slice.from, blocks = divide_up(count, 64);
    const uint32_t bits = filter->bits;
    token_map map;
    find_tokens(filter, level, text, size, blocks, &map);
    add_row_edges(cursor, slice, &map);
    map.wanted[count / 64] &= ((uint64_t)1 << count % 64) - 1;
    hit *next = candidates;
    for (int64_t block = 0; block < blocks; block++) {
        for (uint64_t starts = map.edges[block] & map.wanted[block]; starts; starts &= starts - 1) {
            uint32_t at = (uint32_t)(64 * block + __builtin_ctzll(starts)), later_edges;
            memcpy(&later_edges, (const uint8_t *)map.edges + at / 8, sizeof later_edges);
            uint32_t length = (uint32_t)__builtin_ctz((later_edges >> at % 8 & ~1U) | 1U << 8);
            uint64_t bit = token_bit(text_word(text, size, at) & filter->masks[length], bits);
            next->at = at;
            next += filter->words[bit / 64] >> bit % 64 & 1;
        }
    }
    return (size_t)(next - candidates);
}

static size_t list_portable(const word_filter *filter, const row_cursor *cursor, text_slice slice, hit *candidates) {
    return list_words(filter, CPU_PORTABLE, cursor, slice, candidates);
}

TARGET_AVX2 static size_t list_avx2(const word_filter *filter, const row_cursor *cursor, text_slice slice,
                                    hit *candidates) {
    return list_words(filter, CPU_AVX2, cursor, slice, candidates);
}

kws_status scan_words(buffer *scratch, const automaton *source, cpu_engine *engine, const row_cursor *cursor,
                      text_slice slice, hit_list *found, kws_error *error) {
    TRY(engine_need(engine, TABLE_WORDS, error));
    TRY(buffer_reserve(scratch, (WORDS_SLICE + 1) * sizeof(hit), error));
    size_t count = FROM_AVX2(engine_level(engine), list_portable, list_avx2)(source->tables[TABLE_WORDS].data, cursor,
                                                                             slice, scratch->data);
    return engine_scan_among(engine, slice, scratch->data, count, found, error);
}
