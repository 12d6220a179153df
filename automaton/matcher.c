#include "automaton/matcher.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/build.h"
#include "automaton/forms.h"
#include "automaton/options.h"
#include "automaton/sort.h"

// What is built before it becomes the matcher's tables, or is thrown away.
typedef struct workshop {
    buffer tables[MATCHER_OWN_TABLES];
    buffer entry_bytes, entry_offsets;
    buffer key_bytes, key_offsets, key_keywords, order; // for sorting the floating keywords
} workshop;

static void survey(matcher_shape *shape, phrase_list list) {
    const uint32_t word_starts = KWS_BOUNDARY_WORD | KWS_BOUNDARY_WORD_START | KWS_BOUNDARY_ROW;
    for (uint32_t id = 0; id < list.texts.count; id++) {
        uint32_t options = phrase_options(list, id);
        shape->any_options |= options & KWS_REGEX ? KWS_REGEX : options;
        shape->starts_words &= (options & word_starts) != 0;
        if (!options && !shape->any_broken)
            shape->any_broken = !is_valid_utf8(string_at(list.texts, id), string_length(list.texts, id));
    }
}

static skeleton_kind skeleton_for(uint32_t options) {
    if (options & DECOMPOSING_OPTIONS)
        return SKELETON_FULL;
    return options & FOLD_OPTIONS ? SKELETON_CASE : SKELETON_NONE;
}

static kws_status end_string(buffer *offsets, const buffer *bytes, kws_error *error) {
    return buffer_append(offsets, &(uint64_t){bytes->size}, sizeof(uint64_t), error);
}

// Floating keywords are sorted by how they fold, and then by their forms.
static kws_status add_key(workshop *work, const keyword_form *form, const uint8_t *text, kws_error *error) {
    uint8_t folding = (form->options & FOLD_OPTIONS) << 1 | (form->flags & FORM_RAW);
    uint32_t keyword = (uint32_t)(work->tables[MATCHER_FORMS].size / sizeof *form);
    TRY(buffer_append(&work->key_keywords, &keyword, sizeof keyword, error));
    TRY(buffer_append(&work->key_bytes, &folding, 1, error));
    TRY(buffer_append(&work->key_bytes, text, form->length, error));
    return end_string(&work->key_offsets, &work->key_bytes, error);
}

static kws_status add_form(matcher_shape *shape, workshop *work, phrase_list list, uint32_t id, kws_error *error) {
    buffer *text = &work->tables[MATCHER_FORM_TEXT];
    size_t start = text->size, entry_start = work->entry_bytes.size;
    if (start / 8 > UINT32_MAX)
        return FAIL(error, KWS_ERROR_LIMIT, "the folded keywords take more than 32 GiB");
    keyword_form form = {.text = (uint32_t)(start / 8), .options = (uint16_t)phrase_options(list, id)};
    uint32_t length = form.options & KWS_REGEX ? 0 : string_length(list.texts, id); // see regex/tables.h
    TRY(fold_keyword(string_at(list.texts, id), length, form.options, text, &form.flags, error));
    form.length = (uint32_t)(text->size - start);
    TRY(buffer_append(text, &(uint64_t){0}, -text->size % 8, error));
    const uint8_t *bytes = (const uint8_t *)text->data + start;
    TRY(choose_entry(shape, bytes, &form, &work->entry_bytes, error));
    TRY(end_string(&work->entry_offsets, &work->entry_bytes, error));
    if (form.flags & FORM_CERTAIN)
        text->size = start;
    if (form.flags & FORM_FLOATING) {
        TRY(add_key(work, &form, bytes, error));
        shape->floating_count++;
        shape->floats_anywhere |= work->entry_bytes.size == entry_start;
    }
    return buffer_append(&work->tables[MATCHER_FORMS], &form, sizeof form, error);
}

static uint32_t common_length(string_list strings, uint32_t a, uint32_t b) {
    uint32_t length = 0, most = MIN(string_length(strings, a), string_length(strings, b));
    while (length < most && string_at(strings, a)[length] == string_at(strings, b)[length])
        length++;
    return length;
}

static kws_status sort_floating(workshop *work, uint32_t count, kws_error *error) {
    string_list keys = {work->key_bytes.data, work->key_offsets.data, count};
    buffer *sorted = &work->tables[MATCHER_FLOATING];
    TRY(buffer_reserve(&work->order, count * sizeof(uint32_t), error));
    TRY(buffer_reserve(sorted, count * sizeof(floating_keyword), error));
    sorted->size = count * sizeof(floating_keyword);
    uint32_t *order = work->order.data;
    floating_keyword *list = sorted->data;
    TRY(sort_strings(keys, order, error));
    for (uint32_t i = count; i-- > 0;) {
        uint32_t common = i ? common_length(keys, order[i - 1], order[i]) : 0;
        list[i] = (floating_keyword){((uint32_t *)work->key_keywords.data)[order[i]], common ? common - 1 : 0, i + 1};
        while (list[i].skip < count && list[list[i].skip].shared >= list[i].shared)
            list[i].skip = list[list[i].skip].skip;
    }
    return KWS_OK;
}

static kws_status build_forms(matcher *self, workshop *work, phrase_list keywords, phrase_list allowed,
                              kws_error *error) {
    uint32_t count = keywords.texts.count + allowed.texts.count;
    TRY(buffer_reserve(&work->tables[MATCHER_FORMS], count * sizeof(keyword_form), error));
    TRY(buffer_reserve(&work->entry_offsets, (count + 1) * sizeof(uint64_t), error));
    TRY(end_string(&work->entry_offsets, &work->entry_bytes, error));
    TRY(end_string(&work->key_offsets, &work->key_bytes, error));
    for (uint32_t id = 0; id < keywords.texts.count; id++)
        TRY(add_form(&self->shape, work, keywords, id, error));
    for (uint32_t id = 0; id < allowed.texts.count; id++)
        TRY(add_form(&self->shape, work, allowed, id, error));
    if (self->shape.floating_count)
        TRY(sort_floating(work, self->shape.floating_count, error));
    string_list entries = {work->entry_bytes.data, work->entry_offsets.data, count};
    return automaton_init(&self->exact, entries, self->shape.skeleton != SKELETON_NONE, error);
}

kws_status matcher_init(matcher *self, phrase_list keywords, const int32_t *labels, phrase_list allowed,
                        kws_match match, kws_error *error) {
    *self = (matcher){.keyword_count = keywords.texts.count, .owns_tables = true};
    matcher_shape *shape = &self->shape;
    *shape = (matcher_shape){.match = match, .allowed_count = allowed.texts.count, .starts_words = true};
    survey(shape, keywords);
    survey(shape, allowed);
    shape->skeleton = skeleton_for(shape->any_options);
    shape->drops_spaces = (shape->any_options & KWS_COLLAPSE_SPACE) != 0;
    matcher_borrow(self, labels);
    if (matcher_is_plain(self, KWS_OFFSETS_CHARS))
        return automaton_init(&self->exact, keywords.texts, false, error);

    workshop work = {};
    kws_status status = build_forms(self, &work, keywords, allowed, error);
    for (matcher_table id = 0; id < MATCHER_OWN_TABLES; id++)
        self->tables[id] = (table){work.tables[id].data, work.tables[id].size};
    buffer *spent[] = {&work.entry_bytes, &work.entry_offsets, &work.key_bytes,
                       &work.key_offsets, &work.key_keywords,  &work.order};
    for (size_t i = 0; i < COUNT_OF(spent); i++)
        buffer_free(spent[i]);
    if (status != KWS_OK)
        matcher_free(self);
    return status;
}

void matcher_borrow(matcher *self, const int32_t *labels) {
    self->tables[MATCHER_LABELS] = (table){labels, self->keyword_count * sizeof *labels};
    if (!matcher_is_plain(self, KWS_OFFSETS_CHARS))
        self->tables[MATCHER_UNICODE] = (table){&unicode_data, sizeof unicode_data};
}

void matcher_free(matcher *self) {
    automaton_free(&self->exact);
    for (matcher_table id = 0; id < MATCHER_OWN_TABLES && self->owns_tables; id++)
        free((void *)self->tables[id].data);
    *self = (matcher){};
}
