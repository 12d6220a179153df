// NFAs, and the subset construction that makes DFAs of them.
#pragma once

#include "automaton/buffer.h"

typedef enum step_kind {
    STEP_TAKE,  // a symbol of one of the classes in the list `value`
    STEP_LOOK,  // passes at the looks whose bits are in `value`
    STEP_SPLIT, // to `next` and to `value`
    STEP_ACCEPT
} step_kind;

typedef struct nfa_step {
    step_kind kind;
    uint32_t next, value;
    // Nonzero for the splits before the optional rounds of one {m,n}. The last of them can match all that the others
    // can, so a state keeps only that one. Otherwise a.{0,30}b after a loop would take 2^30 states.
    uint32_t family;
} nfa_step;

// All zeros is empty.
typedef struct nfa {
    buffer steps;
    buffer class_lists; // uint32_t: each list is its length, and then its classes
    uint32_t class_count, start;
} nfa;

typedef struct dfa_plan {
    const uint32_t *looks; // one of each kind that the NFA tells apart
    uint32_t look_count;
    bool floats; // a match may start anywhere, and the DFA starts in state 0; otherwise 0 is dead and 1 the start
    uint32_t most_states, most_cells;
} dfa_plan;

// All zeros is empty.
typedef struct subset_dfa {
    buffer cells;         // uint32_t, by state, look and class: the next state << 1 | whether this one accepts
    buffer members, ends; // uint32_t: each state's steps, and where each state's end
    uint32_t states;
} subset_dfa;

kws_status nfa_add(nfa *self, nfa_step step, uint32_t *id, kws_error *error);
void nfa_free(nfa *self);

// Past the plan's limits, or one on its own time, gives KWS_ERROR_LIMIT and no message. Free `made` even then.
kws_status determinize(const nfa *source, dfa_plan plan, subset_dfa *made, kws_error *error);
void subset_dfa_free(subset_dfa *self);

// Splits each of `*class_count` classes of `count` items in two, by whether an item is `inside` a set. Class 0 stays
// that of the items in no set. `renamed` is scratch, for two values for each class.
void refine_classes(uint32_t *classes, const bool *inside, size_t count, uint32_t *class_count, uint32_t *renamed);
// Appends the list of the classes of the items that are `inside`. `seen` is scratch, for a value for each class.
kws_status nfa_add_class_list(nfa *self, const uint32_t *classes, const bool *inside, size_t count, uint32_t *seen,
                              uint32_t *list, kws_error *error);

static inline nfa_step *step_at(const nfa *self, uint32_t id) {
    return (nfa_step *)self->steps.data + id;
}

static inline const uint32_t *state_members(const subset_dfa *self, uint32_t state, uint32_t *count) {
    const uint32_t *ends = self->ends.data;
    uint32_t first = state ? ends[state - 1] : 0;
    *count = ends[state] - first;
    return (const uint32_t *)self->members.data + first;
}
