#include "automaton/regex/screens.h"

#include <string.h>

#include "automaton/regex/subsets.h"

enum {
    MOST_SCREEN_STATES = 8192,
    SMALL_SCREEN_STATES = 1024, // whole factors are worth no more
    SPARE_STATES = 16,
    LAST_GOOD_CUT = 2 // rather than cut factors further, their expressions are split between screens
};

// Shorter factors make a smaller screen, which lets more through.
typedef struct cut {
    uint32_t length;
    float chance;
} cut;

static const cut cuts[] = {{LONGEST_FACTOR, 1e-7F}, {20, 3e-6F}, {12, 3e-5F}, {8, 1e-4F}, {4, 1e-3F}, {1, 0}};

constexpr float HARDLY_A_TEST = 0.95F; // the chance of a set that is not worth having at a factor's end

typedef struct workshop {
    factor_list list;
    cut limits;
    uint32_t most_states;
    buffer byte_sets; // the distinct ones; until they have class lists, steps name them
    uint32_t classes[256];
    uint32_t halo;
    nfa steps;
    subset_dfa dfa;
    kws_error *error;
} workshop;

// The shortest part of a factor that is within the cut's chance, or else the rarest that is within its length.
static factor cut_factor(const factor *whole, const char_shape *shapes, cut limits) {
    factor best = {.chance = 2};
    for (uint32_t first = 0; first < whole->length; first++) {
        const uint32_t *items = whole->items + first;
        uint32_t length = 0;
        float chance = 1;
        for (; length < MIN(whole->length - first, limits.length) && chance > limits.chance; length++)
            chance *= chance_after(&shapes[items[length]], length ? &shapes[items[length - 1]] : nullptr);
        if (MAX(chance, best.chance) <= limits.chance ? length < best.length : chance < best.chance) {
            best = (factor){.length = length, .chance = chance};
            memcpy(best.items, items, length * sizeof *items);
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
        factor part = cut_factor(&each->own, self->list.shapes, self->limits);
        uint32_t first = accept, *start = &self->steps.start;
        TRY(add_factor(self, &part, &first));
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
    TRY(determinize(&self->steps, (dfa_plan){&(uint32_t){0}, 1, true, self->most_states, UINT32_MAX}, &self->dfa,
                    self->error));
    return screens ? write_screen(self, screens, words) : KWS_OK;
}

// With no `screens`, it only learns whether the screen would fit.
static kws_status try_screen(factor_list list, cut limits, uint32_t most_states, buffer *screens, buffer *words,
                             kws_error *error) {
    workshop self = {.list = list, .limits = limits, .most_states = most_states, .error = error};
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

static kws_status build_from(factor_list list, size_t level, buffer *screens, buffer *words, kws_error *error) {
    kws_status status =
        try_screen(list, cuts[level], level ? MOST_SCREEN_STATES : SMALL_SCREEN_STATES, screens, words, error);
    if (status != KWS_ERROR_LIMIT)
        return status;
    size_t middle = middle_of(list);
    if (level >= LAST_GOOD_CUT && middle < list.count) {
        TRY(build_from((factor_list){list.factors, middle, list.shapes}, level, screens, words, error));
        list = (factor_list){list.factors + middle, list.count - middle, list.shapes};
    } else if (++level == COUNT_OF(cuts)) {
        return FAIL(error, KWS_ERROR_LIMIT, "a regular expression has too many alternatives");
    }
    return build_from(list, level, screens, words, error);
}

// Takes an item off the start of each factor, or off the end of the longest, and gives the sum of their chances.
static float trim_factors(factor_list list, bool at_start) {
    uint32_t longest = 0;
    float chance = 0;
    for (size_t i = 0; i < list.count; i++)
        longest = MAX(longest, list.factors[i].own.length);
    for (size_t i = 0; i < list.count; i++) {
        factor *each = &list.factors[i].own;
        if (each->length > 1 && (at_start || each->length == longest))
            memmove(each->items, each->items + at_start, --each->length * sizeof *each->items);
        chance += cut_factor(each, list.shapes, cuts[0]).chance;
    }
    return chance;
}

// Trims until a screen of these factors alone has few more states than they have bytes.
static kws_status trim_to_fit(factor_list list, bool at_start, float *chance, kws_error *error) {
    uint32_t states = SPARE_STATES;
    for (const owned_factor *each = list.factors; each < list.factors + list.count; each++) {
        for (uint32_t i = 0; i < each->own.length; i++) {
            uint32_t size = list.shapes[each->own.items[i]].size;
            states += size ? size : 3;
        }
    }
    for (int round = 0; round < LONGEST_FACTOR; round++) {
        kws_status status = try_screen(list, cuts[0], MIN(states, MOST_SCREEN_STATES), nullptr, nullptr, error);
        if (status != KWS_ERROR_LIMIT)
            return status;
        *chance = trim_factors(list, at_start);
    }
    return KWS_OK;
}

// A factor that can overlap itself in many ways, such as 4[0-9]{15}, would crowd all others out of a screen. So it is
// trimmed, at the end at which it loses less. `other` is scratch.
static kws_status tame_factors(factor_list list, buffer *other, kws_error *error) {
    float from_end = 0, from_start = 0;
    other->size = 0;
    TRY(buffer_append(other, list.factors, list.count * sizeof *list.factors, error));
    TRY(trim_to_fit(list, false, &from_end, error));
    if (from_end > 0)
        TRY(trim_to_fit((factor_list){other->data, list.count, list.shapes}, true, &from_start, error));
    if (from_start < from_end)
        memcpy(list.factors, other->data, other->size);
    return KWS_OK;
}

kws_status build_screens(factor_list list, buffer *screens, buffer *words, kws_error *error) {
    buffer scratch = {};
    kws_status status = KWS_OK;
    for (size_t first = 0, end = 0; first < list.count && status == KWS_OK; first = end) {
        while (end < list.count && list.factors[end].expression == list.factors[first].expression)
            end++;
        status = tame_factors((factor_list){list.factors + first, end - first, list.shapes}, &scratch, error);
    }
    buffer_free(&scratch);
    return status == KWS_OK && list.count ? build_from(list, 0, screens, words, error) : status;
}
