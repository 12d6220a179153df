// The sets of characters in an expression: a letter, `.`, `\w` or a bracket expression.
#pragma once

#include "automaton/buffer.h"
#include "automaton/unicode.h"

typedef struct code_range {
    uint32_t first, last;
} code_range;

typedef struct char_set {
    uint32_t first_range, range_count; // in the store; ascending, and not touching
    uint32_t kinds;                    // a bit for each char_kind whose characters beyond ASCII are in the set
    uint32_t negated;
    uint64_t ascii[2]; // once it is closed, a bit for each that it holds
} char_set;

// The distinct sets of one expression, and then the ranges of the one that is being read. All zeros is empty.
typedef struct set_store {
    buffer sets, ranges;
    char_set open;
} set_store;

// Each character that folds to another, with that one. Those that fold to ASCII come first.
typedef struct case_pairs {
    buffer pairs;
    size_t ascii_count;
} case_pairs;

kws_status case_pairs_init(case_pairs *self, kws_error *error);

// These add to the open set. A name is one of POSIX's, such as "alpha", or "word".
kws_status set_add_range(set_store *self, uint32_t first, uint32_t last, kws_error *error);
kws_status set_add_class(set_store *self, const char *name, size_t length, bool any_case, kws_error *error);
bool is_class_name(const char *name, size_t length);
// Stores the open set unless an equal one is there. With `cases`, it gains the other cases of its characters.
kws_status set_close(set_store *self, const case_pairs *cases, uint32_t *id, kws_error *error);
void set_store_free(set_store *self);

bool set_holds_wide(const set_store *self, const char_set *set, uint32_t code, char_kind kind);

// `kind` is ignored for ASCII.
static inline bool set_holds(const set_store *self, const char_set *set, uint32_t code, char_kind kind) {
    return code < 0x80 ? set->ascii[code / 64] >> code % 64 & 1 : set_holds_wide(self, set, code, kind);
}

static inline uint32_t set_count(const set_store *self) {
    return (uint32_t)ITEMS_IN(&self->sets, char_set);
}

static inline const char_set *set_at(const set_store *self, uint32_t id) {
    return (const char_set *)self->sets.data + id;
}

static inline code_range set_range(const set_store *self, const char_set *set, uint32_t index) {
    return ((const code_range *)self->ranges.data)[set->first_range + index];
}
