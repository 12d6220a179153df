#include "automaton/regex/expression.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/regex/subsets.h"

enum {
    MOST_TESTS = 1 << 28 // of an atom against a set
};

// Characters are cut into atoms, which no set divides: each of ASCII, and then each kind within each interval.
typedef struct workshop {
    const syntax_tree *tree;
    buffer intervals; // the first code of each
    size_t atom_count;
    uint32_t *classes; // by atom
    bool *inside;      // by atom
    uint32_t *scratch;
    uint32_t *class_lists; // by set
    uint32_t looks[LOOKS], look_count;
    nfa steps;
    subset_dfa dfa;
    kws_error *error;
} workshop;

static int ascending(const void *left, const void *right) {
    return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

static kws_status cut_intervals(workshop *self) {
    const buffer *ranges = &self->tree->sets.ranges;
    size_t count = 1, kept = 1;
    TRY(buffer_reserve(&self->intervals, ranges->size + sizeof(uint32_t), self->error));
    uint32_t *firsts = self->intervals.data;
    firsts[0] = 0x80;
    for (size_t i = 0; i < ITEMS_IN(ranges, code_range); i++) {
        code_range range = ((const code_range *)ranges->data)[i];
        if (range.last >= 0x80) {
            firsts[count++] = MAX(range.first, 0x80);
            firsts[count++] = range.last + 1;
        }
    }
    qsort(firsts, count, sizeof *firsts, ascending);
    for (size_t i = 1; i < count; i++)
        if (firsts[i] != firsts[kept - 1])
            firsts[kept++] = firsts[i];
    self->intervals.size = kept * sizeof *firsts;
    self->atom_count = 0x80 + kept * CHAR_KINDS;
    return KWS_OK;
}

static void test_atoms(workshop *self, uint32_t id) {
    const set_store *sets = &self->tree->sets;
    const uint32_t *firsts = self->intervals.data;
    for (uint32_t atom = 0; atom < self->atom_count; atom++) {
        uint32_t code = atom < 0x80 ? atom : firsts[(atom - 0x80) / CHAR_KINDS];
        self->inside[atom] = set_holds(sets, set_at(sets, id), code, atom % CHAR_KINDS);
    }
}

static kws_status find_classes(workshop *self) {
    uint32_t sets = set_count(&self->tree->sets);
    TRY(cut_intervals(self));
    if (self->atom_count * sets > MOST_TESTS)
        return KWS_ERROR_LIMIT;
    self->classes = calloc(self->atom_count, sizeof *self->classes);
    self->inside = calloc(self->atom_count, sizeof *self->inside);
    self->scratch = calloc(2 * (self->atom_count + 1), sizeof *self->scratch);
    self->class_lists = calloc(sets + 1, sizeof *self->class_lists);
    if (!self->classes || !self->inside || !self->scratch || !self->class_lists)
        return OUT_OF_MEMORY(self->error);
    self->steps.class_count = 1;
    for (uint32_t id = 0; id < sets; id++) {
        test_atoms(self, id);
        refine_classes(self->classes, self->inside, self->atom_count, &self->steps.class_count, self->scratch);
    }
    for (uint32_t id = 0; id < sets; id++) {
        test_atoms(self, id);
        TRY(nfa_add_class_list(&self->steps, self->classes, self->inside, self->atom_count, self->scratch,
                               &self->class_lists[id], self->error));
    }
    return self->steps.class_count <= SYMBOL_INNER ? KWS_OK : KWS_ERROR_LIMIT;
}

static bool looks_differ(const syntax_tree *tree, uint32_t a, uint32_t b) {
    for (uint32_t id = 0; id < ITEMS_IN(&tree->nodes, syntax_node); id++) {
        const syntax_node *node = node_at(tree, id);
        if (node->kind == NODE_LOOK && ((node->value >> a ^ node->value >> b) & 1))
            return true;
    }
    return false;
}

static void find_looks(workshop *self, expression *made) {
    for (uint32_t look = 0; look < LOOKS; look++) {
        uint32_t kind = 0;
        while (kind < self->look_count && looks_differ(self->tree, look, self->looks[kind]))
            kind++;
        if (kind == self->look_count)
            self->looks[self->look_count++] = look;
        made->look_columns[look] = kind * self->steps.class_count;
    }
    made->columns = self->look_count * self->steps.class_count;
}

// The NFA is built from its end: `*next` is the step that follows a node, and becomes the node's first.
static kws_status add_node(workshop *self, const syntax_node *node, uint32_t *next);

static kws_status add_step(workshop *self, step_kind kind, uint32_t value, uint32_t *next) {
    return nfa_add(&self->steps, (nfa_step){kind, *next, value, 0}, next, self->error);
}

static kws_status add_choice(workshop *self, const syntax_node *node, uint32_t *next) {
    uint32_t after = *next;
    for (uint32_t i = 0; i < node->child_count; i++) {
        uint32_t branch = after;
        TRY(add_node(self, child_at(self->tree, node, i), &branch));
        if (i)
            TRY(add_step(self, STEP_SPLIT, branch, next));
        else
            *next = branch;
    }
    return KWS_OK;
}

// The child, once or more.
static kws_status add_loop(workshop *self, const syntax_node *child, uint32_t *next) {
    TRY(add_step(self, STEP_SPLIT, 0, next));
    uint32_t split = *next;
    TRY(add_node(self, child, next));
    step_at(&self->steps, split)->value = *next;
    return KWS_OK;
}

static kws_status add_repeat(workshop *self, const syntax_node *node, uint32_t *next) {
    const syntax_node *child = child_at(self->tree, node, 0);
    uint32_t after = *next, least = node->least, most = node->most;
    if (!child->longest) { // it takes no character, so once is as good as any number of times
        least = MIN(least, 1);
        most = MIN(most, 1);
    }
    if (most == UNBOUNDED) {
        uint32_t split = (uint32_t)ITEMS_IN(&self->steps.steps, nfa_step);
        TRY(add_loop(self, child, next));
        *next = least ? *next : split;
        most = least -= least > 0;
    }
    for (uint32_t round = least, family = 0; round < most; round++) {
        TRY(add_node(self, child, next));
        TRY(add_step(self, STEP_SPLIT, after, next));
        step_at(&self->steps, *next)->family = family = family ? family : *next;
    }
    for (uint32_t round = 0; round < least; round++)
        TRY(add_node(self, child, next));
    return KWS_OK;
}

static kws_status add_node(workshop *self, const syntax_node *node, uint32_t *next) {
    if (node->kind == NODE_SET)
        return add_step(self, STEP_TAKE, self->class_lists[node->value], next);
    if (node->kind == NODE_CHOICE)
        return add_choice(self, node, next);
    if (node->kind == NODE_REPEAT && node->most)
        return add_repeat(self, node, next);
    // Even the empty string gets a step, so that the limit on steps also bounds the time.
    if (node->kind != NODE_SEQUENCE || !node->child_count)
        return add_step(self, STEP_LOOK, node->kind == NODE_LOOK ? node->value : UINT32_MAX, next);
    for (uint32_t i = node->child_count; i-- > 0;)
        TRY(add_node(self, child_at(self->tree, node, i), next));
    return KWS_OK;
}

// The start is a step that nothing leads to, so the first state is never met again: an empty match is no other.
static kws_status build_states(workshop *self) {
    uint32_t *start = &self->steps.start;
    TRY(add_step(self, STEP_ACCEPT, 0, start));
    TRY(add_node(self, node_at(self->tree, self->tree->root), start));
    TRY(add_step(self, STEP_LOOK, UINT32_MAX, start));
    dfa_plan plan = {self->looks, self->look_count, false, MOST_EXPRESSION_STATES, MOST_EXPRESSION_CELLS};
    return determinize(&self->steps, plan, &self->dfa, self->error);
}

static void study_start(const workshop *self, expression *made, uint32_t *empty_looks) {
    const uint32_t *start = (const uint32_t *)self->dfa.cells.data + made->columns;
    made->anchored = true;
    *empty_looks = 0;
    for (uint32_t look = 0; look < LOOKS; look++) {
        const uint32_t *cells = start + made->look_columns[look];
        *empty_looks |= (cells[BARRIER] & CELL_ACCEPTS) << look;
        for (uint32_t i = 0; i < self->steps.class_count && !(look & LOOK_ROW_START); i++)
            made->anchored &= cells[i] >> 1 == DEAD_STATE;
    }
}

static kws_status write_tables(workshop *self, buffer *words, expression *made) {
    uint32_t *cells = self->dfa.cells.data;
    for (size_t i = 0; i < ITEMS_IN(&self->dfa.cells, uint32_t); i++)
        cells[i] = (cells[i] >> 1) * made->columns << 1 | (cells[i] & CELL_ACCEPTS);
    for (uint32_t code = 0; code < 0x80; code++) {
        made->symbols[code] = (uint16_t)(self->classes[code] | (is_ascii_word(code) ? SYMBOL_WORD : 0) | SYMBOL_INNER);
        for (uint32_t column = self->classes[code]; column < made->columns; column += self->steps.class_count)
            made->symbols[code] &= cells[made->columns + column] >> 1 == DEAD_STATE ? UINT16_MAX : ~SYMBOL_INNER;
    }
    made->states = self->dfa.states;
    made->cells = (uint32_t)ITEMS_IN(words, uint32_t);
    TRY(buffer_append(words, cells, self->dfa.cells.size, self->error));
    made->intervals = (uint32_t)ITEMS_IN(words, uint32_t);
    made->interval_count = (uint32_t)ITEMS_IN(&self->intervals, uint32_t);
    TRY(buffer_append(words, self->intervals.data, self->intervals.size, self->error));
    return buffer_append(words, self->classes + 0x80, (self->atom_count - 0x80) * sizeof(uint32_t), self->error);
}

static kws_status build(workshop *self, buffer *words, expression *made, uint32_t *empty_looks) {
    const syntax_node *root = node_at(self->tree, self->tree->root);
    made->shortest = MAX(root->shortest, 1);
    made->longest = root->longest;
    TRY(find_classes(self));
    find_looks(self, made);
    TRY(build_states(self));
    study_start(self, made, empty_looks);
    return write_tables(self, words, made);
}

kws_status build_expression(const syntax_tree *tree, buffer *words, expression *made, uint32_t *empty_looks,
                            kws_error *error) {
    workshop self = {.tree = tree, .error = error};
    kws_status status = build(&self, words, made, empty_looks);
    buffer_free(&self.intervals);
    free(self.classes);
    free(self.inside);
    free(self.scratch);
    free(self.class_lists);
    nfa_free(&self.steps);
    subset_dfa_free(&self.dfa);
    return status;
}
