// Compiles each expression, and chooses what finds its candidates.
#include "automaton/regex/regex.h"

#include "automaton/build.h"
#include "automaton/forms.h"
#include "automaton/options.h"
#include "automaton/regex/expression.h"

enum {
    FEW_LITERALS = 64,   // so few also go into the joint screens
    MOST_WORDS = 1 << 30 // in all the tables
};

constexpr float RARE_LITERAL = 1e-5F;   // chances at which literal factors are good,
constexpr float USABLE_LITERAL = 5e-4F; // or good enough if sets would not be much rarer
constexpr float COMMON_FACTOR = 1e-4F;  // an anchored expression with factors this common is tried in each row instead

typedef struct literal_lead {
    uint32_t owner, lead;
} literal_lead;

typedef struct workshop {
    regex_set *set;
    bool caseless;
    case_pairs cases;
    syntax_tree tree;
    buffer shapes;                 // of all the expressions' sets
    buffer of_sets, literal;       // the factors of one expression
    buffer screened, all_screened; // owned_factor: without the expressions that have literals, and with them
    buffer bytes, offsets, owners; // of the literals
    buffer leads;                  // literal_lead
    buffer row_list;
    kws_error *error;
} workshop;

static kws_status add_word(buffer *words, uint32_t word, kws_error *error) {
    return buffer_append(words, &word, sizeof word, error);
}

static kws_status add_literals(workshop *self, uint32_t owner) {
    const factor *factors = self->literal.data;
    for (size_t i = 0; i < ITEMS_IN(&self->literal, factor); i++) {
        for (uint32_t item = 0, bytes; item < factors[i].length; item++) {
            uint32_t size = code_bytes(factors[i].items[item], &bytes);
            TRY(buffer_append(&self->bytes, &bytes, size, self->error));
        }
        TRY(buffer_append(&self->offsets, &(uint64_t){self->bytes.size}, sizeof(uint64_t), self->error));
        TRY(add_word(&self->owners, owner, self->error));
    }
    return KWS_OK;
}

static kws_status add_screened(workshop *self, buffer *list, uint32_t owner, uint32_t first_shape) {
    for (size_t i = 0; i < ITEMS_IN(&self->of_sets, factor); i++) {
        owned_factor added = {((const factor *)self->of_sets.data)[i], owner};
        for (uint32_t item = 0; item < added.own.length; item++)
            added.own.items[item] += first_shape;
        TRY(buffer_append(list, &added, sizeof added, self->error));
    }
    return KWS_OK;
}

// A literal's candidate is at its start, and any other may be at its end.
static uint32_t longest_lead(const buffer *factors, bool literal) {
    uint64_t lead = 0;
    for (size_t i = 0; i < ITEMS_IN(factors, factor); i++) {
        const factor *each = (const factor *)factors->data + i;
        lead = MAX(lead, (uint64_t)each->lead + (literal ? 0 : each->length - 1));
    }
    return (uint32_t)MIN(lead, UNBOUNDED);
}

static kws_status add_factors(workshop *self, uint32_t owner) {
    expression *own = (expression *)self->set->expressions.data + owner;
    uint32_t first_shape = (uint32_t)ITEMS_IN(&self->shapes, char_shape);
    TRY(buffer_reserve(&self->shapes, self->shapes.size, self->error));
    for (uint32_t id = 0; id < set_count(&self->tree.sets); id++) {
        char_shape shape = shape_of(&self->tree.sets, id);
        TRY(buffer_append(&self->shapes, &shape, sizeof shape, self->error));
    }
    const char_shape *shapes = (const char_shape *)self->shapes.data + first_shape;
    float of_sets, literal;
    self->of_sets.size = self->literal.size = 0;
    TRY(find_factors(&self->tree, shapes, FACTORS_OF_SETS, &self->of_sets, &of_sets, self->error));
    TRY(find_factors(&self->tree, shapes, self->caseless ? FACTORS_CASELESS : FACTORS_LITERAL, &self->literal, &literal,
                     self->error));
    if (own->anchored && of_sets > COMMON_FACTOR)
        return add_word(&self->row_list, owner, self->error);
    own->lead = longest_lead(&self->of_sets, false);
    TRY(add_screened(self, &self->all_screened, owner, first_shape));
    // A long list of words is common in sum, but sets would make it no rarer.
    bool are_many = ITEMS_IN(&self->literal, factor) > FEW_LITERALS && literal < MIN(2 * of_sets, 0.5F);
    if (literal < RARE_LITERAL || (literal < USABLE_LITERAL && literal < 10 * of_sets) || are_many) {
        TRY(buffer_append(&self->leads, &(literal_lead){owner, longest_lead(&self->literal, true)},
                          sizeof(literal_lead), self->error));
        return add_literals(self, owner);
    }
    return add_screened(self, &self->screened, owner, first_shape);
}

static kws_status refuse_size(string_list texts, uint32_t id, kws_error *error) {
    char quoted[QUOTE_BYTES];
    quote_expression(string_at(texts, id), string_length(texts, id), quoted);
    return FAIL(
        error, KWS_ERROR_LIMIT,
        "the regular expression '%s' is too complex: its automaton is past the limit of 250,000 states or 32 MiB",
        quoted);
}

static kws_status add_expression(workshop *self, phrase_list list, uint32_t id, uint32_t keyword, bool selects) {
    regex_set *set = self->set;
    const case_pairs *cases = list.options[id] & KWS_IGNORE_CASE ? &self->cases : nullptr;
    syntax_free(&self->tree);
    self->tree = (syntax_tree){};
    TRY(syntax_parse(&self->tree, string_at(list.texts, id), string_length(list.texts, id), cases, self->error));
    expression made = {.keyword = keyword, .boundary = list.options[id] & BOUNDARY_OPTIONS};
    uint32_t empty_looks = 0;
    kws_status status = build_expression(&self->tree, &set->words, &made, &empty_looks, self->error);
    TRY(status == KWS_ERROR_LIMIT ? refuse_size(list.texts, id, self->error) : status);
    if (ITEMS_IN(&set->words, uint32_t) > MOST_WORDS)
        return FAIL(self->error, KWS_ERROR_LIMIT, "the regular expressions take more than the limit of 4 GiB");
    made.anchored |= made.boundary == KWS_BOUNDARY_ROW;
    for (uint32_t kind = 0; kind < BOUNDARY_KINDS && selects; kind++)
        set->tables.empty_looks[kind] |= boundary_option(kind) == made.boundary ? empty_looks : 0;
    TRY(buffer_append(&set->expressions, &made, sizeof made, self->error));
    return add_factors(self, set->tables.count++);
}

static bool any_caseless(phrase_list list) {
    for (uint32_t id = 0; id < list.texts.count; id++)
        if ((list.options[id] & KWS_IGNORE_CASE) && (phrase_options(list, id) & KWS_REGEX))
            return true;
    return false;
}

static kws_status add_expressions(workshop *self, phrase_list keywords, phrase_list allowed) {
    self->caseless = any_caseless(keywords) || any_caseless(allowed);
    if (self->caseless)
        TRY(case_pairs_init(&self->cases, self->error));
    TRY(buffer_append(&self->offsets, &(uint64_t){0}, sizeof(uint64_t), self->error));
    for (uint32_t id = 0; id < keywords.texts.count; id++)
        if (phrase_options(keywords, id) & KWS_REGEX)
            TRY(add_expression(self, keywords, id, id, true));
    for (uint32_t id = 0; id < allowed.texts.count; id++)
        if (phrase_options(allowed, id) & KWS_REGEX)
            TRY(add_expression(self, allowed, id, keywords.texts.count + id, false));
    return KWS_OK;
}

static kws_status add_list(buffer *words, const buffer *list, uint32_t *place, kws_error *error) {
    *place = (uint32_t)ITEMS_IN(words, uint32_t);
    TRY(buffer_append(words, list->data, list->size, error));
    return add_word(words, LIST_END, error);
}

static factor_list list_of(const workshop *self, const buffer *factors) {
    return (factor_list){factors->data, ITEMS_IN(factors, owned_factor), self->shapes.data};
}

static kws_status build_finders(workshop *self, automaton *literals) {
    regex_set *set = self->set;
    factor_list factors = list_of(self, &self->screened), all = list_of(self, &self->all_screened);
    TRY(build_screens(factors, &set->screens, &set->words, self->error));
    TRY(build_skipper(factors, SKIP_WINDOW, &set->skipper, &set->words, self->error));
    TRY(build_skipper(factors, 1, &set->glancer, &set->words, self->error));
    TRY(add_list(&set->words, &self->row_list, &set->tables.row_list, self->error));
    if (!self->owners.size)
        return KWS_OK;
    if (factors.count && all.count - factors.count <= FEW_LITERALS)
        TRY(build_screens(all, &set->joint_screens, &set->words, self->error));
    TRY(add_list(&set->words, &self->owners, &set->tables.literal_owners, self->error));
    const literal_lead *leads = self->leads.data;
    for (size_t i = 0; i < ITEMS_IN(&self->leads, literal_lead); i++) {
        expression *own = (expression *)set->expressions.data + leads[i].owner;
        own->lead = MAX(leads[i].lead, set->joint_screens.size ? own->lead : 0);
    }
    set->literals = literals;
    string_list entries = {self->bytes.data, self->offsets.data, (uint32_t)ITEMS_IN(&self->owners, uint32_t)};
    return automaton_init(literals, entries, self->caseless, self->error);
}

kws_status regex_set_init(regex_set *self, phrase_list keywords, phrase_list allowed, automaton *literals,
                          kws_error *error) {
    *self = (regex_set){};
    workshop work = {.set = self, .error = error};
    kws_status status = add_expressions(&work, keywords, allowed);
    if (status == KWS_OK)
        status = build_finders(&work, literals);
    self->tables.expressions = self->expressions.data;
    self->tables.words = self->words.data;
    self->tables.unicode = &unicode_data;
    syntax_free(&work.tree);
    buffer *spent[] = {&work.cases.pairs, &work.shapes,       &work.of_sets, &work.literal,
                       &work.screened,    &work.all_screened, &work.bytes,   &work.offsets,
                       &work.owners,      &work.row_list,     &work.leads};
    for (size_t i = 0; i < COUNT_OF(spent); i++)
        buffer_free(spent[i]);
    return status;
}

void regex_set_free(regex_set *self) {
    buffer_free(&self->expressions);
    buffer_free(&self->words);
    buffer_free(&self->screens);
    buffer_free(&self->joint_screens);
}
