// A state is the set of steps that follow the last symbol. What they reach without a symbol depends on the look.
#include "automaton/regex/subsets.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STEPS = 1 << 18,
    MOST_WORK = 1 << 27 // steps visited: under a second
};

typedef struct builder {
    const nfa *source;
    dfa_plan plan;
    subset_dfa *made;
    buffer slots;     // a hash table of states, each plus one
    uint32_t *stamps; // by step: the last round that saw it
    uint32_t *stack;
    buffer *targets; // by class: the steps that it leads to
    uint32_t round;
    int64_t work;
    kws_error *error;
} builder;

kws_status nfa_add(nfa *self, nfa_step step, uint32_t *id, kws_error *error) {
    *id = (uint32_t)ITEMS_IN(&self->steps, nfa_step);
    return *id < MOST_STEPS ? buffer_append(&self->steps, &step, sizeof step, error) : KWS_ERROR_LIMIT;
}

void nfa_free(nfa *self) {
    buffer_free(&self->steps);
    buffer_free(&self->class_lists);
}

void refine_classes(uint32_t *classes, const bool *inside, size_t count, uint32_t *class_count, uint32_t *renamed) {
    memset(renamed, 0, 2 * sizeof *renamed * *class_count);
    *class_count = 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t key = 2 * classes[i] + inside[i];
        if (key && !renamed[key])
            renamed[key] = (*class_count)++;
        classes[i] = renamed[key];
    }
}

kws_status nfa_add_class_list(nfa *self, const uint32_t *classes, const bool *inside, size_t count, uint32_t *seen,
                              uint32_t *list, kws_error *error) {
    *list = (uint32_t)ITEMS_IN(&self->class_lists, uint32_t);
    TRY(buffer_reserve(&self->class_lists, (*list + 1 + self->class_count) * sizeof *list, error));
    uint32_t *added = (uint32_t *)self->class_lists.data + *list, length = 0;
    memset(seen, 0, self->class_count * sizeof *seen);
    for (size_t i = 0; i < count; i++)
        if (inside[i] && !seen[classes[i]]++)
            added[++length] = classes[i];
    added[0] = length;
    self->class_lists.size += (length + 1) * sizeof *list;
    return KWS_OK;
}

static uint32_t *find_slot(const builder *self, const uint32_t *steps, uint32_t count) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++)
        hash = (hash + steps[i] + 1) * 0x9e3779b97f4a7c15;
    uint32_t *slots = self->slots.data;
    for (size_t mask = ITEMS_IN(&self->slots, uint32_t) - 1, place = hash >> 32;; place++) {
        uint32_t *slot = slots + (place & mask), length = 0;
        const uint32_t *members = *slot ? state_members(self->made, *slot - 1, &length) : nullptr;
        if (!members || (length == count && memcmp(members, steps, count * sizeof *steps) == 0))
            return slot;
    }
}

static kws_status grow_slots(builder *self) {
    size_t size = MAX(4 * self->slots.size, 256);
    TRY(buffer_reserve(&self->slots, size, self->error));
    memset(self->slots.data, 0, self->slots.size = size);
    for (uint32_t state = 0, count; state < self->made->states; state++) {
        const uint32_t *members = state_members(self->made, state, &count);
        *find_slot(self, members, count) = state + 1;
    }
    return KWS_OK;
}

static kws_status intern_state(builder *self, const uint32_t *steps, uint32_t count, uint32_t *state) {
    subset_dfa *made = self->made;
    if (2 * (size_t)made->states >= ITEMS_IN(&self->slots, uint32_t))
        TRY(grow_slots(self));
    uint32_t *slot = find_slot(self, steps, count);
    if (!*slot) {
        uint64_t cells = (made->states + 1ULL) * self->plan.look_count * self->source->class_count;
        if (made->states == self->plan.most_states || cells > self->plan.most_cells)
            return KWS_ERROR_LIMIT;
        TRY(buffer_append(&made->members, steps, count * sizeof *steps, self->error));
        uint32_t end = (uint32_t)ITEMS_IN(&made->members, uint32_t);
        TRY(buffer_append(&made->ends, &end, sizeof end, self->error));
        self->work += 8 * (int64_t)count; // which also bounds the memory
        *slot = ++made->states;
    }
    *state = *slot - 1;
    return KWS_OK;
}

static int descending(const void *left, const void *right) {
    return (int)*(const uint32_t *)right - (int)*(const uint32_t *)left;
}

static void sort_steps(uint32_t *steps, size_t count) {
    if (count > 32) {
        qsort(steps, count, sizeof *steps, descending);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        uint32_t moved = steps[i];
        size_t to = i;
        for (; to && steps[to - 1] < moved; to--)
            steps[to] = steps[to - 1];
        steps[to] = moved;
    }
}

// Makes a state of a class's targets, and empties them.
static kws_status take_targets(builder *self, buffer *targets, uint32_t *state) {
    uint32_t *steps = targets->data, kept = 0;
    size_t count = ITEMS_IN(targets, uint32_t);
    *state = 0;
    if (!count)
        return KWS_OK;
    sort_steps(steps, count);
    self->round++;
    for (size_t i = 0; i < count; i++) {
        uint32_t family = step_at(self->source, steps[i])->family, *stamp = &self->stamps[family ? family : steps[i]];
        if (*stamp != self->round)
            steps[kept++] = steps[i];
        *stamp = self->round;
    }
    self->work += 4 * (int64_t)count;
    targets->size = 0;
    return intern_state(self, steps, kept, state);
}

static kws_status add_targets(builder *self, const nfa_step *step) {
    const uint32_t *list = (const uint32_t *)self->source->class_lists.data + step->value;
    for (uint32_t i = 1; i <= list[0]; i++) {
        buffer *targets = &self->targets[list[i]];
        if (targets->size + sizeof step->next > targets->capacity)
            TRY(buffer_reserve(targets, targets->size + 256, self->error));
        ((uint32_t *)targets->data)[ITEMS_IN(targets, uint32_t)] = step->next;
        targets->size += sizeof step->next;
    }
    return KWS_OK;
}

static void visit(builder *self, uint32_t step, uint32_t *depth) {
    if (self->stamps[step] != self->round)
        self->stack[(*depth)++] = step;
    self->stamps[step] = self->round;
}

// Fills the targets with where a state leads at one look.
static kws_status follow_steps(builder *self, uint32_t state, uint32_t look, bool *accepts) {
    uint32_t count, depth = 0;
    const uint32_t *members = state_members(self->made, state, &count);
    self->round++;
    if (self->plan.floats)
        visit(self, self->source->start, &depth);
    for (uint32_t i = 0; i < count; i++)
        visit(self, members[i], &depth);
    for (; depth; self->work++) {
        const nfa_step *step = step_at(self->source, self->stack[--depth]);
        *accepts |= step->kind == STEP_ACCEPT;
        if (step->kind == STEP_TAKE)
            TRY(add_targets(self, step));
        if (step->kind == STEP_SPLIT || (step->kind == STEP_LOOK && step->value >> look & 1))
            visit(self, step->next, &depth);
        if (step->kind == STEP_SPLIT)
            visit(self, step->value, &depth);
    }
    return KWS_OK;
}

static kws_status add_cells(builder *self, uint32_t state, uint32_t look) {
    buffer *cells = &self->made->cells;
    uint32_t class_count = self->source->class_count, next;
    bool accepts = false;
    TRY(follow_steps(self, state, look, &accepts));
    TRY(buffer_reserve(cells, cells->size + class_count * sizeof next, self->error));
    uint32_t *added = (uint32_t *)cells->data + ITEMS_IN(cells, uint32_t);
    cells->size += class_count * sizeof next;
    for (uint32_t i = 0; i < class_count; i++) {
        TRY(take_targets(self, &self->targets[i], &next));
        added[i] = next << 1 | accepts;
    }
    return self->work > MOST_WORK ? KWS_ERROR_LIMIT : KWS_OK;
}

static kws_status add_states(builder *self) {
    uint32_t first;
    TRY(intern_state(self, &self->source->start, 0, &first));
    if (!self->plan.floats)
        TRY(intern_state(self, &self->source->start, 1, &first));
    for (uint32_t state = 0; state < self->made->states; state++)
        for (uint32_t i = 0; i < self->plan.look_count; i++)
            TRY(add_cells(self, state, self->plan.looks[i]));
    return KWS_OK;
}

kws_status determinize(const nfa *source, dfa_plan plan, subset_dfa *made, kws_error *error) {
    size_t steps = ITEMS_IN(&source->steps, nfa_step);
    builder self = {.source = source, .plan = plan, .made = made, .error = error};
    self.stamps = calloc(steps, sizeof *self.stamps);
    self.stack = calloc(steps, sizeof *self.stack);
    self.targets = calloc(source->class_count, sizeof *self.targets);
    kws_status status = self.stamps && self.stack && self.targets ? add_states(&self) : OUT_OF_MEMORY(error);
    for (uint32_t i = 0; self.targets && i < source->class_count; i++)
        buffer_free(&self.targets[i]);
    free(self.targets);
    free(self.stack);
    free(self.stamps);
    buffer_free(&self.slots);
    return status;
}

void subset_dfa_free(subset_dfa *self) {
    buffer_free(&self->cells);
    buffer_free(&self->members);
    buffer_free(&self->ends);
}
