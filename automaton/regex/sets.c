#include "automaton/regex/sets.h"

#include <stdlib.h>
#include <string.h>

enum {
    LAST_CASED = 0x1ffff,
    GRAPHIC_KINDS = LETTER_KINDS | 1 << KIND_SYMBOL,
    SPACE_KINDS = 1 << KIND_BLANK | 1 << KIND_LINE_BREAK
};

typedef struct case_pair {
    uint32_t code, folded;
} case_pair;

typedef struct named_class {
    const char *name;
    const char *ranges; // of ASCII, as pairs of characters
    uint32_t range_count, kinds;
} named_class;

static const named_class named_classes[] = {
    {"alpha", "AZaz", 2, LETTER_KINDS},
    {"upper", "AZ", 1, 1 << KIND_UPPER},
    {"lower", "az", 1, 1 << KIND_LOWER},
    {"alnum", "09AZaz", 3, LETTER_KINDS},
    {"word", "09AZaz__", 4, LETTER_KINDS},
    {"digit", "09", 1, 0},
    {"xdigit", "09AFaf", 3, 0},
    {"blank", "\t\t  ", 2, 1 << KIND_BLANK},
    {"space", "\t\r  ", 2, SPACE_KINDS},
    {"punct", "!/:@[`{~", 4, 1 << KIND_SYMBOL},
    {"graph", "!~", 1, GRAPHIC_KINDS},
    {"print", " ~", 1, GRAPHIC_KINDS | 1 << KIND_BLANK},
    {"cntrl", "\0\x1f\x7f\x7f", 2, 1 << KIND_CONTROL | 1 << KIND_LINE_BREAK},
};

kws_status case_pairs_init(case_pairs *self, kws_error *error) {
    for (uint32_t code = 0; code <= LAST_CASED; code++) {
        case_pair pair = {code, char_fold_case(&unicode_data, code)};
        if (pair.folded == code)
            continue;
        TRY(buffer_append(&self->pairs, &pair, sizeof pair, error));
        if (pair.folded < 0x80) {
            case_pair *pairs = self->pairs.data;
            pairs[ITEMS_IN(&self->pairs, case_pair) - 1] = pairs[self->ascii_count];
            pairs[self->ascii_count++] = pair;
        }
    }
    return KWS_OK;
}

kws_status set_add_range(set_store *self, uint32_t first, uint32_t last, kws_error *error) {
    return buffer_append(&self->ranges, &(code_range){first, last}, sizeof(code_range), error);
}

static const named_class *find_class(const char *name, size_t length) {
    for (size_t i = 0; i < COUNT_OF(named_classes); i++)
        if (strlen(named_classes[i].name) == length && memcmp(named_classes[i].name, name, length) == 0)
            return &named_classes[i];
    return nullptr;
}

bool is_class_name(const char *name, size_t length) {
    return find_class(name, length);
}

kws_status set_add_class(set_store *self, const char *name, size_t length, bool any_case, kws_error *error) {
    const named_class *named = find_class(name, length);
    self->open.kinds |= any_case && (named->kinds & LETTER_KINDS) ? named->kinds | LETTER_KINDS : named->kinds;
    for (size_t i = 0; i < named->range_count; i++)
        TRY(set_add_range(self, (uint8_t)named->ranges[2 * i], (uint8_t)named->ranges[2 * i + 1], error));
    return KWS_OK;
}

static bool ranges_hold(const set_store *self, const char_set *set, uint32_t code) {
    for (uint32_t low = 0, high = set->range_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        code_range range = set_range(self, set, middle);
        if (code < range.first)
            high = middle;
        else if (code > range.last)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

bool set_holds_wide(const set_store *self, const char_set *set, uint32_t code, char_kind kind) {
    return (ranges_hold(self, set, code) || set->kinds >> kind & 1) != set->negated;
}

static int by_first_code(const void *left, const void *right) {
    return (int)((const code_range *)left)->first - (int)((const code_range *)right)->first;
}

// Sorts and merges the ranges that the open set has been given.
static void tidy_open(set_store *self) {
    size_t given = ITEMS_IN(&self->ranges, code_range) - self->open.first_range, kept = 0;
    if (!given)
        return;
    code_range *ranges = (code_range *)self->ranges.data + self->open.first_range;
    qsort(ranges, given, sizeof *ranges, by_first_code);
    for (size_t i = 1; i < given; i++) {
        if (ranges[i].first > ranges[kept].last + 1)
            ranges[++kept] = ranges[i];
        ranges[kept].last = MAX(ranges[kept].last, ranges[i].last);
    }
    self->open.range_count = (uint32_t)kept + 1;
    self->ranges.size = (self->open.first_range + self->open.range_count) * sizeof *ranges;
}

// Adds what the set's characters fold to, and then all that fold to one of its characters.
static kws_status add_cases(set_store *self, const case_pairs *cases, kws_error *error) {
    const case_pair *pairs = cases->pairs.data;
    bool ascii = set_range(self, &self->open, self->open.range_count - 1).last < 0x80;
    size_t count = ascii ? cases->ascii_count : ITEMS_IN(&cases->pairs, case_pair);
    for (int unfolds = 0; unfolds < 2; unfolds++) {
        for (size_t i = 0; i < count; i++) {
            uint32_t added = unfolds ? pairs[i].code : pairs[i].folded;
            if (ranges_hold(self, &self->open, unfolds ? pairs[i].folded : pairs[i].code))
                TRY(set_add_range(self, added, added, error));
        }
        tidy_open(self);
    }
    return KWS_OK;
}

static void list_ascii(const set_store *self, char_set *set) {
    set->ascii[0] = set->ascii[1] = set->negated ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < set->range_count; i++)
        for (code_range range = set_range(self, set, i); range.first <= MIN(range.last, 0x7f); range.first++)
            set->ascii[range.first / 64] ^= (uint64_t)1 << range.first % 64;
}

static bool same_sets(const set_store *self, const char_set *a, const char_set *b) {
    const code_range *ranges = self->ranges.data;
    return a->ascii[0] == b->ascii[0] && a->ascii[1] == b->ascii[1] && a->range_count == b->range_count &&
           a->kinds == b->kinds && a->negated == b->negated &&
           (!a->range_count ||
            memcmp(ranges + a->first_range, ranges + b->first_range, a->range_count * sizeof *ranges) == 0);
}

kws_status set_close(set_store *self, const case_pairs *cases, uint32_t *id, kws_error *error) {
    tidy_open(self);
    if (cases && self->open.range_count)
        TRY(add_cases(self, cases, error));
    list_ascii(self, &self->open);
    *id = 0;
    while (*id < set_count(self) && !same_sets(self, set_at(self, *id), &self->open))
        ++*id;
    if (*id < set_count(self))
        self->ranges.size = self->open.first_range * sizeof(code_range);
    else
        TRY(buffer_append(&self->sets, &self->open, sizeof self->open, error));
    self->open = (char_set){.first_range = (uint32_t)ITEMS_IN(&self->ranges, code_range)};
    return KWS_OK;
}

void set_store_free(set_store *self) {
    buffer_free(&self->sets);
    buffer_free(&self->ranges);
}
