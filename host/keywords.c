#include "host/keywords.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "host/options.h"

string_list store_strings(const string_store *self) {
    return (string_list){self->bytes.data, self->offsets.data, self->count};
}

static kws_status store_add(string_store *self, const char *bytes, size_t length, kws_error *error) {
    size_t offsets_size = (self->count + 2) * sizeof(uint64_t);
    TRY(buffer_reserve(&self->offsets, offsets_size, error));
    TRY(buffer_append(&self->bytes, bytes, length, error));
    uint64_t *offsets = self->offsets.data;
    offsets[0] = 0;
    offsets[++self->count] = self->bytes.size;
    self->offsets.size = offsets_size;
    return KWS_OK;
}

const char *keyword_list_label(const keyword_list *self, int32_t label_id) {
    return (const char *)self->labels.bytes.data + ((const uint64_t *)self->labels.offsets.data)[label_id];
}

// The slot that holds a label, or the empty one where it belongs.
static int32_t *label_slot(const keyword_list *self, const char *label) {
    int32_t *slots = self->label_slots.data;
    size_t mask = self->label_slots.size / sizeof *slots - 1, place = XXH3_64bits(label, strlen(label)) & mask;
    while (slots[place] && strcmp(keyword_list_label(self, slots[place] - 1), label) != 0)
        place = (place + 1) & mask;
    return slots + place;
}

int32_t keyword_list_find_label(const keyword_list *self, const char *label) {
    return self->labels.count ? *label_slot(self, label) - 1 : -1;
}

kws_status keyword_list_index_labels(keyword_list *self, kws_error *error) {
    size_t size = 16 * sizeof(int32_t);
    while (size <= 2 * sizeof(int32_t) * self->labels.count)
        size *= 2;
    TRY(buffer_reserve(&self->label_slots, size, error));
    memset(self->label_slots.data, 0, size);
    self->label_slots.size = size;
    for (int32_t id = 0; id < (int32_t)self->labels.count; id++)
        *label_slot(self, keyword_list_label(self, id)) = id + 1;
    return KWS_OK;
}

static kws_status intern_label(keyword_list *self, const char *label, int32_t *id, kws_error *error) {
    if (2 * sizeof(int32_t) * self->labels.count >= self->label_slots.size)
        TRY(keyword_list_index_labels(self, error));
    int32_t *slot = label_slot(self, label);
    if (!*slot) {
        TRY(store_add(&self->labels, label, strlen(label) + 1, error));
        *slot = (int32_t)self->labels.count;
    }
    *id = *slot - 1;
    return KWS_OK;
}

kws_status keyword_list_add_label(keyword_list *self, const char *label, kws_error *error) {
    return intern_label(self, label, &(int32_t){0}, error);
}

kws_status keyword_list_add(keyword_list *self, const char *keyword, size_t length, const char *label, uint32_t options,
                            kws_error *error) {
    uint32_t id = self->texts.count;
    if (length > KWS_MAX_KEYWORD_BYTES)
        return FAIL(error, KWS_ERROR_LIMIT, "keyword %u has %zu bytes, past the limit of 64 KiB", id, length);
    if (id == KWS_MAX_KEYWORDS)
        return FAIL(error, KWS_ERROR_LIMIT, "there are more keywords than the limit of 50 million");
    int32_t label_id = 0;
    size_t column_size = (id + 1) * sizeof(uint32_t);
    TRY(buffer_reserve(&self->options, column_size, error));
    TRY(buffer_reserve(&self->label_ids, column_size, error));
    TRY(intern_label(self, label ? label : "keyword", &label_id, error));
    TRY(store_add(&self->texts, keyword, length, error));
    ((uint32_t *)self->options.data)[id] = options;
    ((int32_t *)self->label_ids.data)[id] = label_id;
    self->options.size = self->label_ids.size = column_size;
    return KWS_OK;
}

kws_keyword keyword_list_at(const keyword_list *self, int32_t id) {
    const uint64_t *offsets = (const uint64_t *)self->texts.offsets.data + id;
    int32_t label_id = ((const int32_t *)self->label_ids.data)[id];
    return (kws_keyword){
        .bytes = (const char *)self->texts.bytes.data + offsets[0],
        .length = offsets[1] - offsets[0],
        .label = keyword_list_label(self, label_id),
        .label_id = label_id,
        .options = ((const uint32_t *)self->options.data)[id],
    };
}

static buffer *part_of(keyword_list *self, size_t index) {
    buffer *parts[LIST_PARTS] = {&self->texts.bytes, &self->texts.offsets, &self->options,
                                 &self->label_ids,   &self->labels.bytes,  &self->labels.offsets};
    return parts[index];
}

void keyword_list_parts(const keyword_list *self, table parts[LIST_PARTS]) {
    keyword_list list = *self;
    for (size_t i = 0; i < LIST_PARTS; i++)
        parts[i] = (table){part_of(&list, i)->data, part_of(&list, i)->size};
}

// Sets the count, and checks that each string lies within the bytes and has from `least` to `most` of them.
static bool count_strings(string_store *self, uint64_t least, uint64_t most) {
    const uint64_t *offsets = self->offsets.data;
    size_t count = self->offsets.size / sizeof *offsets;
    if (!count)
        return true;
    if (count - 1 > KWS_MAX_KEYWORDS || offsets[0] != 0 || offsets[count - 1] != self->bytes.size)
        return false;
    self->count = (uint32_t)count - 1;
    bool sound = true;
    for (size_t i = 1; i < count; i++)
        sound &= offsets[i] >= offsets[i - 1] && offsets[i] - offsets[i - 1] - least <= most - least;
    return sound;
}

bool keyword_list_borrow(keyword_list *self, const table parts[LIST_PARTS]) {
    *self = (keyword_list){.borrowed = true};
    for (size_t i = 0; i < LIST_PARTS; i++)
        *part_of(self, i) = (buffer){parts[i].size ? (void *)parts[i].data : "", parts[i].size, 0};
    if (!count_strings(&self->texts, 0, KWS_MAX_KEYWORD_BYTES) || !count_strings(&self->labels, 1, SIZE_MAX) ||
        self->options.size != self->texts.count * sizeof(uint32_t) || self->label_ids.size != self->options.size)
        return false;
    for (uint32_t id = 0; id < self->labels.count; id++)
        if (((const char *)self->labels.bytes.data)[((const uint64_t *)self->labels.offsets.data)[id + 1] - 1])
            return false;
    const uint32_t *options = self->options.data, *label_ids = self->label_ids.data;
    for (uint32_t id = 0; id < self->texts.count; id++)
        if (label_ids[id] >= self->labels.count ||
            ((!id || options[id] != options[id - 1]) && options_check(options[id], nullptr) != KWS_OK))
            return false;
    return true;
}

void keyword_list_free(keyword_list *self) {
    for (size_t i = 0; i < LIST_PARTS && !self->borrowed; i++)
        buffer_free(part_of(self, i));
    buffer_free(&self->label_slots);
    *self = (keyword_list){};
}
