// Attempts are ordered by their starts. Two in the same state have the same future, so only the earlier is kept, and
// a byte never costs more steps than the DFA has states. When an attempt matches, it overlaps all later ones and
// whatever they have matched, so those are dropped.
#include "host/cpu/attempts.h"

#include <string.h>

typedef struct attempt {
    uint32_t state;
    int32_t start;
} attempt;

typedef struct race {
    const regex_view *view;
    attempt *attempts;
    uint32_t count;
    uint8_t *taken; // by state, shifted: whether an attempt is in it
    uint32_t shift;
} race;

static kws_status note_match(buffer *matches, match_span added, kws_error *error) {
    const match_span *list = matches->data;
    while (matches->size && list[ITEMS_IN(matches, match_span) - 1].start >= added.start)
        matches->size -= sizeof added;
    return buffer_append(matches, &added, sizeof added, error);
}

static inline void keep(race *self, attempt next) {
    uint8_t *taken = &self->taken[next.state >> self->shift];
    if (next.state == DEAD_STATE || *taken)
        return;
    *taken = true;
    self->attempts[self->count++] = next;
}

// Moves the attempts past a character. Gives the start of the one that matches before it, or -1.
static inline int32_t advance(race *self, const regex_cursor *cursor) {
    uint32_t count = self->count;
    int32_t matched = -1;
    self->count = 0;
    for (uint32_t i = 0; i < count && matched < 0; i++) {
        attempt each = self->attempts[i];
        uint32_t cell = self->view->cells[each.state + cursor->column];
        if ((cell & CELL_ACCEPTS) && is_edge(self->view, cursor->at, false))
            matched = each.start;
        keep(self, (attempt){cell >> 1, each.start});
    }
    keep(self, (attempt){first_step(self->view, cursor), cursor->at});
    for (uint32_t i = 0; i < self->count; i++)
        self->taken[self->attempts[i].state >> self->shift] = false;
    return matched;
}

// `taken` is all zeros between calls.
static kws_status reserve(attempt_scratch *self, size_t states, kws_error *error) {
    TRY(buffer_reserve(&self->attempts, states * sizeof(attempt), error));
    if (self->taken.size >= 2 * states)
        return KWS_OK;
    TRY(buffer_reserve(&self->taken, 2 * states, error));
    memset(self->taken.data, 0, self->taken.size = 2 * states);
    return KWS_OK;
}

kws_status follow_attempts(attempt_scratch *self, const regex_view *view, regex_search *search, kws_error *error) {
    TRY(reserve(self, view->own->states, error));
    race runners = {view, self->attempts.data, 0, self->taken.data, 31 - __builtin_clz(view->own->columns)};
    regex_cursor cursor = cursor_on(view, search->at);
    self->matches.size = 0;
    while (runners.count || cursor.at <= search->last) {
        int32_t start = advance(&runners, &cursor);
        if (start >= 0)
            TRY(note_match(&self->matches, (match_span){start, cursor.at}, error));
        if (start >= 0 && search->any)
            break;
        step_cursor(view, &cursor);
    }
    search->at = MIN(cursor.at, view->length);
    return KWS_OK;
}

void attempt_scratch_free(attempt_scratch *self) {
    buffer_free(&self->attempts);
    buffer_free(&self->taken);
    buffer_free(&self->matches);
}
