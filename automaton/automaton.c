// The tables that every engine needs: the entries' text, order, links and byte classes.
#include "automaton/automaton.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "automaton/build.h"
#include "automaton/sort.h"

void *table_allocate(automaton *self, table_id id, size_t size) {
    const size_t huge_page = 2 << 20;
    size_t alignment = size >= huge_page ? huge_page : 64;
    void *data = aligned_alloc(alignment, (size / alignment + 1) * alignment);
    if (!data)
        return nullptr;
    if (size >= huge_page)
        (void)madvise(data, size, MADV_HUGEPAGE); // only a hint
    self->tables[id] = (table){data, size};
    self->owned_tables |= 1U << id;
    return memset(data, 0, size);
}

static void table_free(automaton *self, table_id id) {
    if (self->owned_tables >> id & 1)
        free((void *)self->tables[id].data);
    self->tables[id] = (table){};
    self->owned_tables &= ~(1U << id);
}

static bool is_prefix(const automaton *self, uint32_t entry, const uint8_t *bytes, uint32_t length) {
    uint32_t own_length = automaton_links(self)[entry].length;
    return own_length <= length && memcmp(entry_words(self, entry), bytes, own_length) == 0;
}

// Links the entries, and leaves in `order` only the last of equal ones. In sorted order, all of an entry's prefixes
// are on the chain of the entry before it.
static void link_entries(automaton *self, string_list entries, uint32_t *order, entry_link *links, uint64_t *text) {
    uint32_t previous = NO_ENTRY, words = 0;
    for (uint32_t place = 0; place < entries.count; place++) {
        uint32_t id = order[place], length = string_length(entries, id), shorter = previous;
        if (!length)
            continue;
        while (shorter != NO_ENTRY && !is_prefix(self, shorter, string_at(entries, id), length))
            shorter = links[shorter].shorter;
        links[id] = (entry_link){length, shorter, shorter == NO_ENTRY ? 1 : links[shorter].count + 1, words};
        if (shorter != NO_ENTRY && links[shorter].length == length) {
            links[id].text = links[shorter].text;
            self->distinct_count--;
        } else {
            memcpy(text + words, string_at(entries, id), length);
            words += (length + 7) / 8;
        }
        order[self->distinct_count++] = previous = id;
        self->shortest = self->shortest ? MIN(self->shortest, length) : length;
        self->longest = MAX(self->longest, length);
        self->longest_chain = MAX(self->longest_chain, links[id].count);
    }
    self->tables[TABLE_TEXT].size = words * sizeof *text;
    self->tables[TABLE_ORDER].size = self->distinct_count * sizeof *order;
}

// Numbers the classes by falling frequency, so that the cells most often read share a cache line.
static void assign_classes(automaton *self, string_list entries) {
    uint64_t counts[256] = {};
    for (uint64_t i = entries.offsets[0]; i < entries.offsets[entries.count]; i++)
        counts[entries.bytes[i]]++;
    uint8_t used[256];
    uint32_t used_count = 0;
    for (uint32_t byte = 0; byte < 256; byte++) {
        if (!counts[byte])
            continue;
        uint32_t to = used_count++;
        for (; to > 0 && counts[used[to - 1]] < counts[byte]; to--)
            used[to] = used[to - 1];
        used[to] = (uint8_t)byte;
    }
    self->class_count = used_count < 256; // class 0 is for the bytes that no entry holds
    for (uint32_t i = 0; i < used_count; i++)
        self->classes[used[i]] = (uint8_t)self->class_count++;
    if (self->caseless)
        memcpy(&self->classes['A'], &self->classes['a'], 26);
}

static kws_status index_entries(automaton *self, string_list entries, kws_error *error) {
    uint64_t words = 0;
    for (uint32_t id = 0; id < entries.count; id++)
        words += (string_length(entries, id) + 7) / 8;
    if (words > UINT32_MAX)
        return FAIL(error, KWS_ERROR_LIMIT, "the keywords take more than 32 GiB");
    entry_link *links = table_allocate(self, TABLE_LINKS, entries.count * sizeof *links);
    uint64_t *text = table_allocate(self, TABLE_TEXT, words * sizeof *text);
    uint32_t *order = table_allocate(self, TABLE_ORDER, entries.count * sizeof *order);
    if (!links || !text || !order)
        return OUT_OF_MEMORY(error);
    TRY(sort_strings(entries, order, error));
    link_entries(self, entries, order, links, text);
    assign_classes(self, entries);
    return KWS_OK;
}

static kws_status index_lowered(automaton *self, string_list entries, kws_error *error) {
    uint64_t size = entries.offsets[entries.count];
    uint64_t *lowered = calloc(size / 8 + 1, 8);
    if (!lowered)
        return OUT_OF_MEMORY(error);
    if (size)
        memcpy(lowered, entries.bytes, size);
    for (uint64_t i = 0; i <= size / 8; i++)
        lowered[i] = lower_ascii(lowered[i]);
    entries.bytes = (const uint8_t *)lowered;
    kws_status status = index_entries(self, entries, error);
    free(lowered);
    return status;
}

kws_status automaton_init(automaton *self, string_list entries, bool caseless, kws_error *error) {
    static const uint64_t no_offsets[1];
    if (!entries.count)
        entries.offsets = no_offsets;
    *self = (automaton){.entry_count = entries.count, .caseless = caseless};
    kws_status status = caseless ? index_lowered(self, entries, error) : index_entries(self, entries, error);
    if (status != KWS_OK)
        automaton_free(self);
    return status;
}

// A jump passes as many entries as the lowest set bit of the chain's count says, as in a Fenwick tree.
static kws_status build_jumps(automaton *self, kws_error *error) {
    const entry_link *links = automaton_links(self);
    uint32_t *jumps = table_allocate(self, TABLE_JUMPS, self->entry_count * sizeof *jumps);
    if (!jumps)
        return OUT_OF_MEMORY(error);
    for (uint32_t entry = 0; entry < self->entry_count; entry++) {
        jumps[entry] = entry;
        for (uint32_t steps = links[entry].count & -links[entry].count; steps; steps--)
            jumps[entry] = links[jumps[entry]].shorter;
    }
    return KWS_OK;
}

kws_status automaton_build(automaton *self, table_id id, kws_error *error) {
    static kws_status (*const builders[TABLE_COUNT])(automaton *, kws_error *) = {
        [TABLE_JUMPS] = build_jumps,   [TABLE_DFA] = build_dfa,           [TABLE_TRIE] = build_trie,
        [TABLE_LOOKUP] = build_lookup, [TABLE_WORDS] = build_word_filter, [TABLE_FILTER_PLANS] = build_filter_plans,
    };
    if (self->tables[id].data)
        return KWS_OK;
    kws_status status = id >= TABLE_FILTER ? build_filter(self, id, error) : builders[id](self, error);
    if (status != KWS_OK)
        table_free(self, id);
    return status;
}

void automaton_free(automaton *self) {
    for (table_id id = 0; id < TABLE_COUNT; id++)
        table_free(self, id);
}
