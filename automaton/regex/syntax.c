// POSIX extended syntax, read as GNU grep reads it.
#include "automaton/regex/syntax.h"

#include <string.h>

#include "automaton/regex/tables.h"

typedef struct parser {
    syntax_tree *tree;
    const case_pairs *cases;
    const uint8_t *begin, *at, *end;
    buffer stack; // the ids of nodes that have no parent yet
    uint32_t open_groups;
    kws_error *error;
} parser;

void quote_expression(const uint8_t *text, size_t length, char quoted[QUOTE_BYTES]) {
    size_t used = 0, at = 0;
    for (uint32_t size, code; at < length && used + sizeof "...." + sizeof "..." < QUOTE_BYTES; at += size) {
        size = utf8_decode(text + at, text + length, &code);
        bool prints = code >= ' ' && (code < 0x7f || code >= 0xa0) && code < UTF8_INVALID;
        memcpy(quoted + used, prints ? text + at : (const uint8_t *)"?", prints ? size : 1);
        used += prints ? size : 1;
    }
    memcpy(quoted + used, at < length ? "..." : "\0\0\0", sizeof "...");
}

static kws_status refuse(const parser *self, const uint8_t *place, const char *cause) {
    char whole[QUOTE_BYTES], rest[QUOTE_BYTES];
    quote_expression(self->begin, self->end - self->begin, whole);
    quote_expression(place, self->end - place, rest);
    size_t number = 1;
    for (const uint8_t *at = self->begin; at < place; number++)
        at += utf8_decode(at, self->end, &(uint32_t){0});
    return FAIL(self->error, KWS_ERROR_KEYWORD, "bad regular expression '%s', at character %zu ('%s'): %s", whole,
                number, rest, cause);
}

static bool sees(const parser *self, const char *text) {
    return (size_t)(self->end - self->at) >= strlen(text) && memcmp(self->at, text, strlen(text)) == 0;
}

static bool takes(parser *self, const char *text) {
    bool seen = sees(self, text);
    self->at += seen ? strlen(text) : 0;
    return seen;
}

static uint32_t take_char(parser *self) {
    uint32_t code;
    self->at += utf8_decode(self->at, self->end, &code);
    return code;
}

static bool is_one_of(uint32_t code, const char *characters) {
    return code && code < 0x80 && strchr(characters, (int)code);
}

static uint32_t saturated(uint64_t value) {
    return (uint32_t)MIN(value, UNBOUNDED);
}

static void measure(const syntax_tree *tree, syntax_node *node) {
    bool chooses = node->kind == NODE_CHOICE;
    node->shortest = chooses ? UNBOUNDED : node->kind == NODE_SET;
    node->longest = node->kind == NODE_SET;
    for (uint32_t i = 0; i < node->child_count; i++) {
        const syntax_node *child = child_at(tree, node, i);
        uint64_t shortest = child->shortest, longest = child->longest;
        node->shortest = saturated(chooses ? MIN(node->shortest, shortest) : node->shortest + shortest);
        node->longest = saturated(chooses ? MAX(node->longest, longest) : node->longest + longest);
        node->depth = MAX(node->depth, child->depth + 1);
    }
    if (node->kind == NODE_REPEAT) {
        node->shortest = saturated((uint64_t)node->shortest * node->least);
        node->longest = saturated((uint64_t)node->longest * node->most);
    }
}

// Puts a node on the stack, in place of its children.
static kws_status push(parser *self, syntax_node node) {
    syntax_tree *tree = self->tree;
    uint32_t id = (uint32_t)ITEMS_IN(&tree->nodes, syntax_node);
    size_t taken = node.child_count * sizeof id;
    node.first_child = (uint32_t)ITEMS_IN(&tree->children, uint32_t);
    self->stack.size -= taken;
    if (taken)
        TRY(buffer_append(&tree->children, (uint8_t *)self->stack.data + self->stack.size, taken, self->error));
    measure(tree, &node);
    if (node.depth > MOST_NESTING)
        return refuse(self, self->at - 1, "it is nested too deeply");
    TRY(buffer_append(&tree->nodes, &node, sizeof node, self->error));
    tree->root = id;
    return buffer_append(&self->stack, &id, sizeof id, self->error);
}

static kws_status push_set(parser *self, bool negated) {
    syntax_node node = {.kind = NODE_SET};
    self->tree->sets.open.negated = negated;
    TRY(set_close(&self->tree->sets, self->cases, &node.value, self->error));
    if (node.value == MOST_SETS)
        return refuse(self, self->at - 1, "it has more than 4,096 different characters and classes");
    return push(self, node);
}

static kws_status push_char(parser *self, uint32_t code) {
    TRY(set_add_range(&self->tree->sets, code, code, self->error));
    return push_set(self, false);
}

static kws_status push_class(parser *self, const char *name, bool negated) {
    TRY(set_add_class(&self->tree->sets, name, strlen(name), false, self->error));
    return push_set(self, negated);
}

static bool assertion_holds(uint32_t sign, uint32_t look) {
    bool before = look & LOOK_WORD_BEFORE, after = look & LOOK_WORD_AFTER;
    switch (sign) {
    case '^':
    case '`':
        return look & LOOK_ROW_START;
    case '$':
    case '\'':
        return look & LOOK_ROW_END;
    case '<':
        return !before && after;
    case '>':
        return before && !after;
    default:
        return (before != after) == (sign == 'b');
    }
}

static kws_status push_assertion(parser *self, uint32_t sign) {
    syntax_node node = {.kind = NODE_LOOK};
    for (uint32_t look = 0; look < LOOKS; look++)
        node.value |= (uint32_t)assertion_holds(sign, look) << look;
    return push(self, node);
}

static kws_status parse_escape(parser *self, const uint8_t *start) {
    static const char controls[] = "tnvfr";
    if (self->at == self->end)
        return refuse(self, start, "a backslash ends it");
    uint32_t code = take_char(self);
    if (is_one_of(code, "bB<>`'"))
        return push_assertion(self, code);
    if (is_one_of(code, "dDwWsS"))
        return push_class(self, (code | 0x20) == 'd' ? "digit" : (code | 0x20) == 'w' ? "word" : "space", code < 'a');
    if (is_one_of(code, controls))
        return push_char(self, '\t' + (uint32_t)(strchr(controls, (int)code) - controls));
    if (is_one_of(code, "123456789kg"))
        return refuse(self, start, "back-references are not supported");
    if (code != '_' && is_ascii_word(code))
        return refuse(self, start, "unknown escape; those known are \\d \\w \\s \\b, their capitals, \\< \\> and \\t");
    return push_char(self, code);
}

// Reads what stands between "[x" and "x]".
static kws_status take_bracketed(parser *self, const uint8_t **name, size_t *length) {
    const uint8_t *start = self->at, closing[] = {start[1], ']'};
    *name = start + 2;
    const uint8_t *end = memmem(*name, self->end - *name, closing, sizeof closing);
    if (!end)
        return refuse(self, start, "this [ has no ]");
    *length = end - *name;
    self->at = end + sizeof closing;
    return KWS_OK;
}

static kws_status parse_named_class(parser *self) {
    const uint8_t *start = self->at, *name;
    size_t length = 0;
    TRY(take_bracketed(self, &name, &length));
    if (!is_class_name((const char *)name, length))
        return refuse(self, start, "unknown class name");
    return set_add_class(&self->tree->sets, (const char *)name, length, self->cases, self->error);
}

static kws_status take_bracket_char(parser *self, uint32_t *code) {
    const uint8_t *start = self->at, *name;
    if (!sees(self, "[.") && !sees(self, "[=")) {
        *code = take_char(self);
        bool doubled = start > self->begin && start[-1] == '\\';
        if (*code == '\\' && !doubled && self->at < self->end && is_one_of(*self->at, "dDwWsStnr"))
            return refuse(self, start,
                          "in brackets a backslash is an ordinary character: for \\w, \\d and \\s write [:alnum:]_, "
                          "[:digit:] and [:space:] there, or double the backslash if it is meant");
        return KWS_OK;
    }
    size_t length = 0;
    TRY(take_bracketed(self, &name, &length));
    if (!length || utf8_decode(name, name + length, code) != length)
        return refuse(self, start, "a collating element must be one character");
    return KWS_OK;
}

static bool sees_range_dash(const parser *self) {
    return sees(self, "-") && !sees(self, "-]") && self->at + 1 < self->end;
}

static kws_status parse_bracket_item(parser *self) {
    const uint8_t *start = self->at;
    if (sees(self, "[:")) {
        TRY(parse_named_class(self));
    } else {
        uint32_t first = 0, last;
        TRY(take_bracket_char(self, &first));
        last = first;
        if (sees_range_dash(self) && takes(self, "-")) {
            if (sees(self, "[:"))
                return refuse(self, start, "a range cannot end in a class");
            TRY(take_bracket_char(self, &last));
        }
        if (last < first)
            return refuse(self, start, "this range runs backwards");
        TRY(set_add_range(&self->tree->sets, first, last, self->error));
    }
    return sees_range_dash(self) ? refuse(self, self->at, "a - must come first, last or within a range") : KWS_OK;
}

static kws_status parse_bracket(parser *self, const uint8_t *start) {
    bool negated = takes(self, "^");
    const uint8_t *first = self->at;
    do {
        if (self->at == self->end)
            return refuse(self, start, "this [ has no ]");
        TRY(parse_bracket_item(self));
    } while (!takes(self, "]"));
    const uint8_t *last = self->at - 2;
    if (last > first && *first == ':' && *last == ':' && is_class_name((const char *)first + 1, last - first - 1))
        return refuse(self, start, "a class goes inside a second pair of brackets, as in [[:space:]]");
    return push_set(self, negated);
}

static kws_status parse_choice(parser *self);

static kws_status parse_group(parser *self, const uint8_t *start) {
    if (sees(self, "?=") || sees(self, "?!") || sees(self, "?<=") || sees(self, "?<!"))
        return refuse(self, start, "look-around is not supported");
    if (!takes(self, "?:") && sees(self, "?"))
        return refuse(self, start, "flags and names in groups are not supported; for (?i), use ignore-case");
    if (++self->open_groups > MOST_NESTING)
        return refuse(self, start, "it is nested too deeply");
    TRY(parse_choice(self));
    self->open_groups--;
    return takes(self, ")") ? KWS_OK : refuse(self, start, "this ( has no )");
}

static uint32_t take_count(parser *self, uint32_t absent) {
    const uint8_t *start = self->at;
    uint32_t count = 0;
    for (; self->at < self->end && *self->at >= '0' && *self->at <= '9'; self->at++)
        count = MIN(count * 10 + *self->at - '0', MOST_REPEATS + 1);
    return self->at > start ? count : absent;
}

// A brace that starts no interval is an ordinary character.
static bool takes_repeat(parser *self, syntax_node *node) {
    const uint8_t *start = self->at;
    *node = (syntax_node){.kind = NODE_REPEAT, .child_count = 1, .least = sees(self, "+")};
    node->most = sees(self, "?") ? 1 : UNBOUNDED;
    if (takes(self, "*") || takes(self, "+") || takes(self, "?"))
        return true;
    if (sees(self, "{}") || !takes(self, "{"))
        return false;
    node->least = take_count(self, 0);
    node->most = takes(self, ",") ? take_count(self, UNBOUNDED) : node->least;
    if (takes(self, "}"))
        return true;
    self->at = start;
    return false;
}

static kws_status parse_atom(parser *self) {
    const uint8_t *start = self->at;
    if (takes_repeat(self, &(syntax_node){}))
        return refuse(self, start, "there is nothing to repeat");
    uint32_t code = take_char(self);
    switch (code) {
    case '(':
        return parse_group(self, start);
    case '[':
        return parse_bracket(self, start);
    case '\\':
        return parse_escape(self, start);
    case '.':
        return push_set(self, true);
    case '^':
    case '$':
        return push_assertion(self, code);
    default:
        return push_char(self, code);
    }
}

static kws_status parse_repeats(parser *self) {
    syntax_node node;
    for (const uint8_t *start = self->at; takes_repeat(self, &node); start = self->at) {
        if (node.least > MOST_REPEATS || (node.most > MOST_REPEATS && node.most != UNBOUNDED))
            return refuse(self, start, "a count is past the limit of 32,767");
        if (node.least > node.most)
            return refuse(self, start, "the first count is greater than the second");
        TRY(push(self, node));
    }
    return KWS_OK;
}

static kws_status parse_sequence(parser *self) {
    syntax_node node = {.kind = NODE_SEQUENCE};
    for (; self->at < self->end && !sees(self, "|") && !(self->open_groups && sees(self, ")")); node.child_count++) {
        TRY(parse_atom(self));
        TRY(parse_repeats(self));
    }
    return node.child_count == 1 ? KWS_OK : push(self, node);
}

static kws_status parse_choice(parser *self) {
    syntax_node node = {.kind = NODE_CHOICE};
    do {
        TRY(parse_sequence(self));
        node.child_count++;
    } while (takes(self, "|"));
    return node.child_count == 1 ? KWS_OK : push(self, node);
}

kws_status syntax_parse(syntax_tree *self, const uint8_t *text, size_t length, const case_pairs *cases,
                        kws_error *error) {
    if (!length)
        text = (const uint8_t *)"";
    parser reading = {.tree = self, .cases = cases, .begin = text, .at = text, .end = text + length, .error = error};
    kws_status status = parse_choice(&reading);
    buffer_free(&reading.stack);
    return status;
}

void syntax_free(syntax_tree *self) {
    buffer_free(&self->nodes);
    buffer_free(&self->children);
    set_store_free(&self->sets);
}

kws_status syntax_check(const char *text, size_t length, kws_error *error) {
    syntax_tree tree = {};
    kws_status status = syntax_parse(&tree, (const uint8_t *)text, length, nullptr, error);
    syntax_free(&tree);
    return status;
}
