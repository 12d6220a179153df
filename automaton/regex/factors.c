// Each character of the expression is tried as the start of factors, which grow through all that may follow it.
#include "automaton/regex/factors.h"

#include <string.h>

enum {
    MOST_GROWING = 48,
    DEEPEST_GROWTH = 16,
    LONGEST_LITERAL = 12,
    SPARE_ROUNDS = 6, // of a repeat, beyond those that it needs, that a factor grows through; a literal takes half
    FUEL = 200000     // nodes that are grown through; past that, the first factors found will do
};

constexpr float RARE_ENOUGH = 2e-7F;  // a factor this rare grows only if that costs nothing
constexpr float FAR_LEAD_COST = 2.0F; // times its chance, if a search must go back any distance from it
constexpr float FACTOR_COST = 1e-8F;  // added to its chance, so that fewer are preferred

typedef struct growing {
    uint32_t count;
    factor list[MOST_GROWING];
} growing;

// What follows a node in a match: the children of a sequence from `number` on, or that many rounds of a repeat.
typedef struct sequel {
    const syntax_node *node;
    uint32_t number;
    const struct sequel *outer;
} sequel;

typedef struct finder {
    const syntax_tree *tree;
    const char_shape *shapes;
    factor_kind kind;
    buffer *factors;
    int32_t fuel, depth;
    kws_error *error;
} finder;

static bool any_open(const growing *set) {
    for (uint32_t i = 0; i < set->count; i++)
        if (!set->list[i].closed)
            return true;
    return false;
}

static void close_all(growing *set) {
    for (uint32_t i = 0; i < set->count; i++)
        set->list[i].closed = true;
}

static void copy_growing(growing *to, const growing *from) {
    memcpy(to, from, offsetof(growing, list) + from->count * sizeof(factor));
}

// Whether text that holds `b` holds `a`, however they may grow.
static bool covers(const factor *a, const factor *b) {
    return (a->closed ? a->length <= b->length : !b->closed && a->length == b->length) &&
           memcmp(a->items, b->items, a->length * sizeof *a->items) == 0;
}

// Gives false if there is no room.
static bool add_factor(growing *set, const factor *added) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < set->count; i++)
        if (covers(&set->list[i], added))
            return true;
    for (uint32_t i = 0; i < set->count; i++)
        if (!covers(added, &set->list[i]))
            set->list[kept++] = set->list[i];
    if (kept == MOST_GROWING)
        return false;
    set->list[kept] = *added;
    set->count = kept + 1;
    return true;
}

static bool add_all(growing *set, const growing *added) {
    for (uint32_t i = 0; i < added->count; i++)
        if (!add_factor(set, &added->list[i]))
            return false;
    return true;
}

static void append_item(factor *self, uint32_t item, float chance) {
    self->items[self->length++] = item;
    self->chance *= chance;
}

static void grow_by_set(const finder *self, growing *set, uint32_t id) {
    for (factor *each = set->list; each < set->list + set->count; each++) {
        if (each->closed)
            continue;
        const char_shape *before = each->length ? &self->shapes[each->items[each->length - 1]] : nullptr;
        append_item(each, id, chance_after(&self->shapes[id], before));
        each->closed = each->length == LONGEST_FACTOR || each->chance < RARE_ENOUGH;
    }
}

static void grow_by_members(const finder *self, growing *set, const char_shape *shape) {
    growing grown;
    grown.count = 0;
    bool fits = shape->member_count <= FEW_MEMBERS;
    for (factor *each = set->list; each < set->list + set->count && fits; each++) {
        each->closed |= shape->member_count > 3 && each->chance < RARE_ENOUGH;
        if (each->closed)
            fits = add_factor(&grown, each);
        for (uint32_t i = 0; i < shape->member_count && !each->closed && fits; i++) {
            uint32_t code = shape->members[i];
            code |= self->kind == FACTORS_CASELESS && code >= 'A' && code <= 'Z' ? 0x20 : 0;
            factor longer = *each;
            float chance = code_chance_after(code, each->length ? each->items[each->length - 1] : 0);
            append_item(&longer, code, code >= 0x80 && shape->members[0] < 0x80 ? 0.001F : chance);
            longer.closed = longer.length == LONGEST_LITERAL;
            fits = add_factor(&grown, &longer);
        }
    }
    if (fits)
        copy_growing(set, &grown);
    else
        close_all(set);
}

static void grow(finder *self, growing *set, const syntax_node *node);

static void grow_by_children(finder *self, growing *set, const syntax_node *node, uint32_t first) {
    for (uint32_t i = first; i < node->child_count && any_open(set); i++)
        grow(self, set, child_at(self->tree, node, i));
}

static void grow_by_choice(finder *self, growing *set, const syntax_node *node) {
    growing all, branch;
    all.count = 0;
    for (uint32_t i = 0; i < node->child_count; i++) {
        copy_growing(&branch, set);
        grow(self, &branch, child_at(self->tree, node, i));
        if (!add_all(&all, &branch)) {
            close_all(set);
            return;
        }
    }
    copy_growing(set, &all);
}

static void grow_by_rounds(finder *self, growing *set, const syntax_node *child, uint32_t least, uint32_t most) {
    for (uint32_t round = 0; round < least && any_open(set); round++)
        grow(self, set, child);
    growing all, longer;
    copy_growing(&all, set);
    copy_growing(&longer, set);
    for (uint32_t round = least; round < most && any_open(&longer); round++) {
        grow(self, &longer, child);
        if (round + 1 < most && round - least + 1 == SPARE_ROUNDS / (self->kind == FACTORS_OF_SETS ? 1U : 2U))
            close_all(&longer);
        if (!add_all(&all, &longer)) {
            close_all(set);
            return;
        }
    }
    copy_growing(set, &all);
}

static void grow(finder *self, growing *set, const syntax_node *node) {
    self->fuel -= self->fuel > 0;
    self->depth++;
    if (node->kind == NODE_SET && self->kind == FACTORS_OF_SETS)
        grow_by_set(self, set, node->value);
    else if (node->kind == NODE_SET)
        grow_by_members(self, set, &self->shapes[node->value]);
    else if (!self->fuel || self->depth > DEEPEST_GROWTH)
        close_all(set);
    else if (node->kind == NODE_CHOICE)
        grow_by_choice(self, set, node);
    else if (node->kind == NODE_REPEAT)
        grow_by_rounds(self, set, child_at(self->tree, node, 0), node->least, node->most);
    else
        grow_by_children(self, set, node, 0);
    self->depth--;
}

// These append factors for the matches of a node that are not empty, and add their chances to `*chance`.
static kws_status find(finder *self, const syntax_node *node, uint64_t lead, const sequel *rest, float *chance);

static kws_status start_at(finder *self, const syntax_node *node, uint64_t lead, const sequel *rest, float *chance) {
    growing set, distinct;
    set.count = 1;
    set.list[0] = (factor){.lead = (uint32_t)MIN(lead, UNBOUNDED), .chance = lead < UNBOUNDED ? 1 : FAR_LEAD_COST};
    grow(self, &set, node);
    for (; rest && any_open(&set); rest = rest->outer) {
        if (rest->node->kind == NODE_REPEAT)
            grow_by_rounds(self, &set, child_at(self->tree, rest->node, 0), rest->number, rest->number);
        else
            grow_by_children(self, &set, rest->node, rest->number);
    }
    close_all(&set);
    distinct.count = 0;
    add_all(&distinct, &set);
    for (uint32_t i = 0; i < distinct.count; i++)
        *chance += distinct.list[i].chance + FACTOR_COST;
    return buffer_append(self->factors, distinct.list, distinct.count * sizeof(factor), self->error);
}

// The best of several ways, each of which covers every match.
typedef struct contest {
    size_t first; // where the winner's factors are
    float chance;
    bool entered;
} contest;

static kws_status enter(finder *self, contest *best, const syntax_node *node, uint64_t lead, const sequel *rest) {
    buffer *factors = self->factors;
    size_t before = factors->size;
    float chance = 0;
    if (best->entered && !self->fuel)
        return KWS_OK;
    TRY(find(self, node, lead, rest, &chance));
    if (best->entered && chance >= best->chance) {
        factors->size = before;
        return KWS_OK;
    }
    if (factors->size > before)
        memmove((char *)factors->data + best->first, (char *)factors->data + before, factors->size - before);
    factors->size -= before - best->first;
    *best = (contest){best->first, chance, true};
    return KWS_OK;
}

// The most characters that come before the last `rounds` of a repeat.
static uint64_t lead_of_rounds(const syntax_node *node, const syntax_node *child, uint32_t rounds) {
    return node->most == UNBOUNDED ? UNBOUNDED : MIN((uint64_t)(node->most - rounds) * child->longest, UNBOUNDED);
}

static kws_status find(finder *self, const syntax_node *node, uint64_t lead, const sequel *rest, float *chance) {
    if (!node->longest)
        return KWS_OK;
    if (node->kind == NODE_SET)
        return start_at(self, node, lead, rest, chance);
    contest best = {.first = self->factors->size};
    for (uint32_t i = 0; i < node->child_count; i++) {
        const syntax_node *child = child_at(self->tree, node, i);
        if (node->kind == NODE_CHOICE) {
            TRY(find(self, child, lead, rest, chance));
        } else if (node->kind == NODE_REPEAT) { // its last round, or the last `least` of them
            TRY(enter(self, &best, child, lead + lead_of_rounds(node, child, 1), rest));
            if (node->least > 1 && child->shortest)
                TRY(enter(self, &best, child, lead + lead_of_rounds(node, child, node->least),
                          &(sequel){node, node->least - 1, rest}));
        } else if (!node->shortest) {
            TRY(find(self, child, lead, &(sequel){node, i + 1, rest}, chance));
        } else if (child->shortest) {
            TRY(enter(self, &best, child, lead, &(sequel){node, i + 1, rest}));
        }
        lead += node->kind == NODE_SEQUENCE ? child->longest : 0;
    }
    *chance += best.chance;
    return KWS_OK;
}

kws_status find_factors(const syntax_tree *tree, const char_shape *shapes, factor_kind kind, buffer *factors,
                        float *chance, kws_error *error) {
    finder self = {.tree = tree, .shapes = shapes, .kind = kind, .factors = factors, .fuel = FUEL, .error = error};
    *chance = 0;
    return find(&self, node_at(tree, tree->root), 0, nullptr, chance);
}
