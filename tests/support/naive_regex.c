#include "tests/support/naive_regex.h"

#include <string.h>

#include "automaton/regex/tables.h"
#include "tests/support/problem.h"

typedef struct reading {
    const syntax_tree *tree;
    const int32_t *codes;
    int32_t length;
} reading;

syntax_tree *naive_regex_new(const char *text, size_t length, uint32_t options) {
    static case_pairs cases;
    if (!cases.pairs.size)
        MUST(case_pairs_init(&cases, &error));
    syntax_tree *tree = allocate(sizeof *tree);
    MUST(syntax_parse(tree, (const uint8_t *)text, length, options & KWS_IGNORE_CASE ? &cases : nullptr, &error));
    return tree;
}

void naive_regex_free(syntax_tree *tree) {
    syntax_free(tree);
    free(tree);
}

static uint32_t code_at(const reading *self, int32_t at) {
    return self->codes[at] < 0 ? UTF8_INVALID - self->codes[at] : (uint32_t)self->codes[at];
}

static bool has_word_at(const reading *self, int32_t at) {
    if (at < 0 || at == self->length)
        return false;
    uint32_t code = code_at(self, at);
    return code < 0x80 ? is_ascii_word(code) : LETTER_KINDS >> char_lookup(&unicode_data, code)->kind & 1;
}

static bool passes(const reading *self, const syntax_node *node, int32_t at) {
    if (node->kind == NODE_LOOK)
        return node->value >> ((at == 0) * LOOK_ROW_START | (at == self->length) * LOOK_ROW_END |
                               has_word_at(self, at - 1) * LOOK_WORD_BEFORE | has_word_at(self, at) * LOOK_WORD_AFTER) &
               1;
    const set_store *sets = &self->tree->sets;
    return at < self->length && set_holds(sets, set_at(sets, node->value), code_at(self, at),
                                          char_lookup(&unicode_data, code_at(self, at))->kind);
}

// Adds a position to an ascending set, and gives whether it is new.
static bool insert(buffer *set, int32_t at) {
    int64_t count = ITEM_COUNT(set, int32_t), place = count;
    while (place && ((int32_t *)set->data)[place - 1] > at)
        place--;
    if (place && ((int32_t *)set->data)[place - 1] == at)
        return false;
    append(set, &at, sizeof at);
    int32_t *items = set->data;
    memmove(items + place + 1, items + place, (count - place) * sizeof at);
    items[place] = at;
    return true;
}

// Adds `from` to `all`, and leaves in it only what was new.
static void merge(buffer *all, buffer *from) {
    int32_t *items = from->data;
    size_t kept = 0;
    for (int64_t i = 0; i < ITEM_COUNT(from, int32_t); i++)
        if (insert(all, items[i]))
            items[kept++] = items[i];
    from->size = kept * sizeof *items;
}

static void follow(const reading *self, const syntax_node *node, buffer *set);

static void follow_repeat(const reading *self, const syntax_node *node, buffer *set, buffer *ends) {
    for (uint32_t round = 0; set->size; round++) {
        if (round >= node->least)
            merge(ends, set);
        if (round == node->most)
            return;
        follow(self, child_at(self->tree, node, 0), set);
    }
}

static void follow(const reading *self, const syntax_node *node, buffer *set) {
    if (node->kind == NODE_SET || node->kind == NODE_LOOK) {
        int32_t *items = set->data;
        size_t kept = 0;
        for (int64_t i = 0; i < ITEM_COUNT(set, int32_t); i++)
            if (passes(self, node, items[i]))
                items[kept++] = items[i] + (node->kind == NODE_SET);
        set->size = kept * sizeof *items;
        return;
    }
    for (uint32_t i = 0; node->kind == NODE_SEQUENCE && i < node->child_count && set->size; i++)
        follow(self, child_at(self->tree, node, i), set);
    if (node->kind == NODE_SEQUENCE)
        return;
    buffer ends = {}, branch = {};
    for (uint32_t i = 0; node->kind == NODE_CHOICE && i < node->child_count; i++) {
        branch.size = 0;
        append(&branch, set->data, set->size);
        follow(self, child_at(self->tree, node, i), &branch);
        merge(&ends, &branch);
    }
    if (node->kind == NODE_REPEAT)
        follow_repeat(self, node, set, &ends);
    buffer_free(&branch);
    buffer_free(set);
    *set = ends;
}

bool naive_regex_find(const syntax_tree *tree, const naive_text *row, uint32_t options, int32_t id, buffer *found) {
    reading self = {tree, row->codes.data, (int32_t)ITEM_COUNT(&row->codes, int32_t)};
    const int64_t *offsets = row->offsets.data;
    buffer ends = {};
    bool empty = false;
    for (int32_t start = 0, resume = 0; start <= self.length; start++) {
        if (start < resume && (empty || node_at(tree, tree->root)->shortest))
            continue;
        ends.size = 0;
        insert(&ends, start);
        follow(&self, node_at(tree, tree->root), &ends);
        for (int64_t i = ITEM_COUNT(&ends, int32_t) - 1; i >= 0; i--) {
            int32_t end = ((int32_t *)ends.data)[i];
            if ((end > start && start < resume) || !naive_is_bounded(row, start, end, options))
                continue;
            empty |= end == start;
            if (end > start)
                APPEND_ITEM(found, test_event, 0, id, offsets[start], offsets[resume = end]);
        }
    }
    buffer_free(&ends);
    return empty;
}
