// An expression's text, parsed into a tree.
#pragma once

#include "automaton/regex/sets.h"

#define UNBOUNDED UINT32_MAX

enum {
    MOST_REPEATS = 32767, // in {m,n}
    MOST_NESTING = 200,
    MOST_SETS = 4096
};

typedef enum node_kind {
    NODE_SET,      // one character
    NODE_LOOK,     // an assertion, which takes none
    NODE_SEQUENCE, // its children in turn; with none, the empty string
    NODE_CHOICE,
    NODE_REPEAT // its one child
} node_kind;

typedef struct syntax_node {
    node_kind kind;
    uint32_t value; // a set's id, or a bit for each look (tables.h) at which an assertion holds
    uint32_t first_child, child_count;
    uint32_t least, most;       // repeats
    uint32_t shortest, longest; // its matches, in characters
    uint32_t depth;
} syntax_node;

// All zeros is ready for syntax_parse. Free it even if that fails.
typedef struct syntax_tree {
    buffer nodes, children;
    set_store sets;
    uint32_t root;
} syntax_tree;

// With `cases`, case is ignored. A syntax error is KWS_ERROR_KEYWORD, with a message that points at its place.
kws_status syntax_parse(syntax_tree *self, const uint8_t *text, size_t length, const case_pairs *cases,
                        kws_error *error);
void syntax_free(syntax_tree *self);

// Only looks for errors.
kws_status syntax_check(const char *text, size_t length, kws_error *error);

enum {
    QUOTE_BYTES = 96
};

// Writes the start of an expression for a message, with no control characters.
void quote_expression(const uint8_t *text, size_t length, char quoted[QUOTE_BYTES]);

static inline const syntax_node *node_at(const syntax_tree *self, uint32_t id) {
    return (const syntax_node *)self->nodes.data + id;
}

static inline const syntax_node *child_at(const syntax_tree *self, const syntax_node *parent, uint32_t index) {
    return node_at(self, ((const uint32_t *)self->children.data)[parent->first_child + index]);
}
