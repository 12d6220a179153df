#include "host/cpu/match_store.h"

#include <string.h>

#include "automaton/matches.h"

static kws_status start_matches(buffer *matches, kws_error *error) {
    matches->size = 0;
    return buffer_append(matches, &(found_match){}, sizeof(found_match), error);
}

kws_status match_store_open(match_store *self, int64_t first, int64_t end, kws_error *error) {
    size_t size = mark_words(end - first) * sizeof(uint32_t);
    TRY(buffer_reserve(&self->marks, size, error));
    TRY(buffer_reserve(&self->heads, size, error));
    memset(self->marks.data, 0, size);
    memset(self->heads.data, 0, size);
    self->first = self->last = first;
    return start_matches(&self->matches, error);
}

static kws_status push(buffer *matches, uint32_t *head, found_match added, kws_error *error) {
    if (ITEMS_IN(matches, found_match) > UINT32_MAX)
        return FAIL(error, KWS_ERROR_LIMIT, "regular expressions have more than 2^32 undecided matches in one row");
    added.next = *head;
    *head = (uint32_t)ITEMS_IN(matches, found_match);
    return buffer_append(matches, &added, sizeof added, error);
}

kws_status match_store_add(match_store *self, int64_t position, match added, kws_error *error) {
    int64_t bit = position - self->first;
    self->last = MAX(self->last, position);
    ((uint32_t *)self->marks.data)[bit / 32] |= 1U << bit % 32;
    return push(&self->matches, (uint32_t *)self->heads.data + bit / 32,
                (found_match){found_key(added.keyword, bit), added.length, 0}, error);
}

kws_status match_store_forget(match_store *self, int64_t position, kws_error *error) {
    const found_match *matches = self->matches.data;
    uint32_t *heads = self->heads.data;
    TRY(start_matches(&self->spare, error));
    for (int64_t word = (position - self->first) / 32; word <= (self->last - self->first) / 32; word++) {
        uint32_t next = heads[word];
        for (heads[word] = 0; next; next = matches[next].next)
            TRY(push(&self->spare, &heads[word], matches[next], error));
    }
    buffer kept = self->spare;
    self->spare = self->matches;
    self->matches = kept;
    return KWS_OK;
}

void match_store_free(match_store *self) {
    buffer *memory[] = {&self->marks, &self->heads, &self->matches, &self->spare};
    for (size_t i = 0; i < COUNT_OF(memory); i++)
        buffer_free(memory[i]);
}
