#include "automaton/regex/screens.h"

#include <string.h>

#include "automaton/regex/subsets.h"

enum {
    MOST_SCREEN_STATES = 4096,
    GOOD_LENGTH = 6 // factors are cut to this before their expressions are split between screens
};

#define HARDLY_A_TEST 0.9F // the chance of a set that is not worth having at a factor's end

typedef struct workshop {
    factor_list list;
    uint32_t longest; // factors are cut to this
    buffer byte_sets; // the distinct ones; until they have class lists, steps name them
    uint32_t classes[256];
    uint32_t halo;
    nfa steps;
    subset_dfa dfa;
    kws_error *error;
} workshop;

// The rarest part of a factor that has at most `longest` items.
static factor cut_factor(const factor *whole, const char_shape *shapes, uint32_t longest) {
    factor best = {.length = MIN(whole->length, longest), .chance = 2};
    for (uint32_t first = 0; first + best.length <= whole->length; first++) {
        const uint32_t *items = whole->items + first;
        float chance = 1;
        for (uint32_t i = 0; i < best.length; i++)
            chance *= chance_after(&shapes[items[i]], i ? &shapes[items[i - 1]] : NULL);
        if (chance < best.chance) {
            memcpy(best.items, items, best.length * sizeof *items);
            best.chance = chance;
        }
    }
    while (best.length > 1 && shapes[best.items[best.length - 1]].chance > HARDLY_A_TEST)
        best.length--;
    while (best.length > 1 && shapes[best.items[0]].chance > HARDLY_A_TEST)
        memmove(best.items, best.items + 1, --best.length * sizeof *best.items);
    return best;
}

static kws_status add_take(workshop *self, const byte_set *bytes, uint32_t *next) {
    const byte_set *known = self->byte_sets.data;
    uint32_t id = 0, count = (uint32_t)ITEMS_IN(&self->byte_sets, byte_set);
    while (id < count && memcmp(&known[id], bytes, sizeof *bytes) != 0)
        id++;
    if (id == count)
        TRY(buffer_append(&self->byte_sets, bytes, sizeof *bytes, self->error));
    return nfa_add(&self->steps, (nfa_step){STEP_TAKE, *next, id, 0}, next, self->error);
}

// Any number of continuation bytes.
static kws_status add_continuations(workshop *self, uint32_t *next) {
    TRY(nfa_add(&self->steps, (nfa_step){STEP_SPLIT, *next, *next, 0}, next, self->error));
    uint32_t loop = *next;
    TRY(add_take(self, &(byte_set){{0, 0, UINT64_MAX, 0}}, &loop));
    step_at(&self->steps, *next)->value = loop;
    return KWS_OK;
}

// Builds its steps from the last, as `*next` goes from its accepting step to its first.
static kws_status add_factor(workshop *self, const factor *added, uint32_t *next) {
    uint32_t bytes = 0;
    for (uint32_t i = added->length; i-- > 0;) {
        const char_shape *shape = &self->list.shapes[added->items[i]];
        if (!shape->size && i + 1 < added->length)
            TRY(add_continuations(self, next));
        for (uint32_t byte = MAX(shape->size, 1); byte-- > 0;)
            TRY(add_take(self, &shape->bytes[byte], next));
        bytes += shape->size ? shape->size : 4;
    }
    self->halo = MAX(self->halo, bytes);
    return KWS_OK;
}

static kws_status add_factors(workshop *self) {
    uint32_t accept = 0;
    for (size_t i = 0; i < self->list.count; i++) {
        const owned_factor *each = &self->list.factors[i];
        if (!i || each->expression != each[-1].expression)
            TRY(nfa_add(&self->steps, (nfa_step){STEP_ACCEPT, 0, each->expression, 0}, &accept, self->error));
        factor cut = cut_factor(&each->own, self->list.shapes, self->longest);
        uint32_t first = accept, *start = &self->steps.start;
        TRY(add_factor(self, &cut, &first));
        TRY(nfa_add(&self->steps, (nfa_step){STEP_SPLIT, first, i ? *start : first, 0}, start, self->error));
    }
    return KWS_OK;
}

static void test_bytes(const byte_set *bytes, bool inside[256]) {
    for (uint32_t byte = 0; byte < 256; byte++)
        inside[byte] = holds_byte(bytes, byte);
}

// Gives each step the list of its classes, in place of its byte set, whose first word holds that meanwhile.
static kws_status find_classes(workshop *self) {
    byte_set *sets = self->byte_sets.data;
    bool inside[256];
    uint32_t scratch[2 * 257];
    self->steps.class_count = 1;
    for (size_t i = 0; i < ITEMS_IN(&self->byte_sets, byte_set); i++) {
        test_bytes(&sets[i], inside);
        refine_classes(self->classes, inside, 256, &self->steps.class_count, scratch);
    }
    for (size_t i = 0; i < ITEMS_IN(&self->byte_sets, byte_set); i++) {
        uint32_t list;
        test_bytes(&sets[i], inside);
        TRY(nfa_add_class_list(&self->steps, self->classes, inside, 256, scratch, &list, self->error));
        sets[i].bits[0] = list;
    }
    for (uint32_t id = 0; id < ITEMS_IN(&self->steps.steps, nfa_step); id++) {
        nfa_step *step = step_at(&self->steps, id);
        step->value = step->kind == STEP_TAKE ? (uint32_t)sets[step->value].bits[0] : step->value;
    }
    return self->steps.class_count <= 256 ? KWS_OK : KWS_ERROR_LIMIT;
}

static kws_status write_list(const workshop *self, uint32_t state, buffer *words) {
    uint32_t count;
    const uint32_t *members = state_members(&self->dfa, state, &count);
    for (uint32_t i = 0; i < count; i++) {
        const nfa_step *step = step_at(&self->steps, members[i]);
        if (step->kind == STEP_ACCEPT)
            TRY(buffer_append(words, &step->value, sizeof step->value, self->error));
    }
    return buffer_append(words, &(uint32_t){LIST_END}, sizeof(uint32_t), self->error);
}

static kws_status write_screen(const workshop *self, buffer *screens, buffer *words) {
    const uint32_t *source = self->dfa.cells.data;
    size_t class_count = self->steps.class_count, columns = class_count + 1;
    regex_screen screen = {.cells = (uint32_t)round_up((int64_t)ITEMS_IN(words, uint32_t), 4), // for vector loads
                           .cell_count = (uint32_t)round_up((int64_t)(self->dfa.states * columns), 4),
                           .class_count = (uint32_t)class_count,
                           .halo = self->halo};
    for (uint32_t byte = 0; byte < 256; byte++)
        screen.classes[byte] = (uint8_t)self->classes[byte];
    size_t size = ((size_t)screen.cells + screen.cell_count) * sizeof *source;
    TRY(buffer_reserve(words, size, self->error));
    memset((char *)words->data + words->size, 0, size - words->size);
    words->size = size;
    for (uint32_t state = 0; state < self->dfa.states; state++) {
        uint32_t *cells = (uint32_t *)words->data + screen.cells + state * columns;
        for (size_t i = 0; i < class_count; i++) {
            uint32_t next = source[state * class_count + i] >> 1;
            cells[i] = next * (uint32_t)columns | (source[next * class_count] & 1 ? SCREEN_HIT : 0);
        }
        cells[class_count] = (uint32_t)ITEMS_IN(words, uint32_t);
        if (source[state * class_count] & 1)
            TRY(write_list(self, state, words));
    }
    return buffer_append(screens, &screen, sizeof screen, self->error);
}

static kws_status build(workshop *self, buffer *screens, buffer *words) {
    TRY(add_factors(self));
    TRY(find_classes(self));
    TRY(determinize(&self->steps, (dfa_plan){&(uint32_t){0}, 1, true, MOST_SCREEN_STATES, UINT32_MAX}, &self->dfa,
                    self->error));
    return write_screen(self, screens, words);
}

static kws_status try_screen(factor_list list, uint32_t longest, buffer *screens, buffer *words, kws_error *error) {
    workshop self = {.list = list, .longest = longest, .error = error};
    kws_status status = build(&self, screens, words);
    buffer_free(&self.byte_sets);
    nfa_free(&self.steps);
    subset_dfa_free(&self.dfa);
    return status;
}

// The first factor of the expression at the middle of the list, or else of the one after it.
static size_t middle_of(factor_list list) {
    size_t low = list.count / 2, high = low;
    while (low && list.factors[low - 1].expression == list.factors[low].expression)
        low--;
    while (high < list.count && list.factors[high].expression == list.factors[low].expression)
        high++;
    return low ? low : high;
}

static kws_status build_from(factor_list list, uint32_t longest, buffer *screens, buffer *words, kws_error *error) {
    kws_status status = try_screen(list, longest, screens, words, error);
    if (status != KWS_ERROR_LIMIT)
        return status;
    size_t middle = middle_of(list);
    if (longest > GOOD_LENGTH || middle == list.count)
        return longest > 1 ? build_from(list, longest * 3 / 4, screens, words, error)
                           : FAIL(error, KWS_ERROR_LIMIT, "a regular expression has too many alternatives");
    TRY(build_from((factor_list){list.factors, middle, list.shapes}, longest, screens, words, error));
    return build_from((factor_list){list.factors + middle, list.count - middle, list.shapes}, longest, screens, words,
                      error);
}

kws_status build_screens(factor_list list, buffer *screens, buffer *words, kws_error *error) {
    return list.count ? build_from(list, LONGEST_FACTOR, screens, words, error) : KWS_OK;
}
