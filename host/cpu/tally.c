#include "host/cpu/tally.h"

#include <stdlib.h>

// Lists the entries of a chain that are new, from the shortest on.
static kws_status list_chain(chain_tally *self, const entry_link *links, uint32_t first_entry, kws_error *error) {
    size_t count = 0;
    for (uint32_t entry = first_entry; entry != NO_ENTRY && !self->counts[entry]; entry = links[entry].shorter)
        count++;
    TRY(buffer_reserve(&self->entries, self->entries.size + count * sizeof(uint32_t), error));
    uint32_t *added = (uint32_t *)((char *)self->entries.data + self->entries.size);
    self->entries.size += count * sizeof *added;
    for (uint32_t entry = first_entry; count; entry = links[entry].shorter) {
        added[--count] = entry;
        self->counts[entry] = 1;
    }
    return KWS_OK;
}

kws_status tally_add(chain_tally *self, const automaton *chains, uint32_t first_entry, kws_error *error) {
    if (!self->counts && !(self->counts = calloc(chains->entry_count, sizeof *self->counts)))
        return OUT_OF_MEMORY(error);
    if (!self->counts[first_entry])
        TRY(list_chain(self, automaton_links(chains), first_entry, error));
    self->counts[first_entry]++;
    return KWS_OK;
}

bool tally_take(chain_tally *self, const automaton *chains, entry_count *taken) {
    if (!self->entries.size)
        return false;
    self->entries.size -= sizeof(uint32_t);
    uint32_t entry = ((const uint32_t *)self->entries.data)[self->entries.size / sizeof entry];
    uint32_t shorter = automaton_links(chains)[entry].shorter;
    *taken = (entry_count){entry, self->counts[entry] - 1};
    self->counts[entry] = 0;
    if (shorter != NO_ENTRY)
        self->counts[shorter] += taken->count;
    return true;
}

void tally_free(chain_tally *self) {
    free(self->counts);
    buffer_free(&self->entries);
    *self = (chain_tally){};
}
