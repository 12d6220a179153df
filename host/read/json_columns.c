// JSON's columns: the dotted paths that are wanted, and those that records have.
#include <string.h>
#include <utf8proc.h>

#include "automaton/json.h"
#include "host/read/names.h"
#include "host/read/reader.h"

// ---- The automaton of wanted paths: a trie, in which all letter cases of a character lead to the same state ----

static uint16_t *edge(input *self, uint32_t state, uint32_t byte) {
    return (uint16_t *)self->paths.data + state * 256 + (byte & 0xff);
}

static kws_status add_state(input *self, uint32_t *state, kws_error *error) {
    static const uint16_t no_edges[256];
    *state = (uint32_t)self->roles.size;
    if (*state > UINT16_MAX)
        return FAIL(error, KWS_ERROR_LIMIT, "the columns' names are longer than the limit of 64 KiB in all");
    TRY(buffer_append(&self->paths, no_edges, sizeof no_edges, error));
    return buffer_append(&self->roles, "", 1, error);
}

// Makes a character lead from `state` to `*next`. If that is PATH_NONE, it gets where the character now leads.
static kws_status add_spelling(input *self, uint32_t state, uint32_t code, uint32_t *next, kws_error *error) {
    uint32_t bytes = code - UTF8_INVALID, size = code < UTF8_INVALID ? utf8_pack(code, &bytes) : 1;
    for (uint32_t i = 0; i < size; i++, bytes >>= 8) {
        uint32_t target = *edge(self, state, bytes);
        if (!target && i + 1 == size)
            target = *next;
        if (!target)
            TRY(add_state(self, &target, error));
        *edge(self, state, bytes) = (uint16_t)target;
        state = target;
    }
    *next = *next ? *next : state;
    return KWS_OK;
}

static kws_status add_character(input *self, uint32_t code, uint32_t *state, kws_error *error) {
    int32_t upper = utf8proc_toupper((int32_t)code);
    int32_t spellings[] = {upper, utf8proc_tolower(upper), utf8proc_totitle(upper), (int32_t)code};
    uint32_t next = PATH_NONE;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        TRY(add_spelling(self, *state, (uint32_t)spellings[i], &next, error));
    *state = next;
    return KWS_OK;
}

static kws_status add_path(input *self, const char *name, uint8_t role, kws_error *error) {
    uint32_t state = PATH_ROOT;
    TRY(add_character(self, '.', &state, error));
    for (const uint8_t *at = (const uint8_t *)name, *end = at + strlen(name); at < end;) {
        uint32_t code;
        at += utf8_decode(at, end, &code);
        TRY(add_character(self, code, &state, error));
    }
    ((uint8_t *)self->roles.data)[state] |= role;
    return KWS_OK;
}

kws_status prepare_json(input *self, kws_error *error) {
    const input_options *options = &self->options;
    self->format = (record_format){.json = true, .newline = '\n', .common_role = options->column_count ? 0 : ROLE_ROW};
    if (!options->column_count && !options->key)
        return KWS_OK;
    uint32_t state;
    TRY(add_state(self, &state, error)); // PATH_NONE
    TRY(add_state(self, &state, error)); // PATH_ROOT
    for (size_t i = 0; i < options->column_count; i++)
        TRY(add_path(self, options->columns[i], ROLE_ROW, error));
    if (options->key)
        TRY(add_path(self, options->key, ROLE_KEY, error));
    self->format.paths = self->paths.data;
    self->format.roles = self->roles.data;
    self->format.role_count = (int32_t)self->roles.size;
    TRY(buffer_reserve(&self->seen, self->roles.size, error));
    memset(self->seen.data, 0, self->roles.size);

    size_t size = self->ahead.bytes.size;
    TRY(buffer_reserve(&self->sample, size + BATCH_PADDING, error));
    return buffer_append(&self->sample, self->ahead.bytes.data, size, error);
}

// ---- The paths that records have ----

kws_status append_json_path(const record_walk *walk, int32_t depth, buffer *path, kws_error *error) {
    bool first = true;
    for (int32_t i = 0; i < depth; i++) {
        if (walk->frames[i].closer != '}')
            continue;
        TRY(buffer_append(path, ".", !first, error));
        first = false;
        int32_t at = walk->frames[i].key - 1;
        field key;
        if (json_string(&walk->text, &at, &key, nullptr) == FAULT_NONE)
            TRY(append_unescaped(&walk->text, key, path, error));
    }
    return KWS_OK;
}

// What some lines of JSON hold.
typedef struct survey {
    record_walk walk;
    name_list *names; // optional
    buffer path;
    bool malformed;
} survey;

static void survey_field(void *context, field, uint32_t, int32_t depth) {
    survey *self = context;
    self->path.size = 0;
    if (!self->names->full && !append_json_path(&self->walk, depth, &self->path, nullptr) && self->path.size)
        name_list_add(self->names, (text_span){self->path.data, (int64_t)self->path.size});
}

static kws_status survey_lines(const input *source, text_span text, survey *self, kws_error *error) {
    record_format format = {.json = true, .common_role = self->names ? ROLE_ROW | ROLE_KEY : 0};
    json_frame frames[JSON_MOST_DEPTH];
    buffer marks = {};
    self->walk = (record_walk){.frames = frames, .most_depth = JSON_MOST_DEPTH};
    TRY(mark_text(&format, source->level, text.bytes, text.size, &marks, &self->walk.text, error));
    while (self->walk.at < text.size)
        self->malformed |= json_walk(&format, &self->walk, survey_field, self) != FAULT_NONE;
    self->walk.frames = nullptr;
    buffer_free(&marks);
    buffer_free(&self->path);
    return KWS_OK;
}

bool may_be_json_object(text_span text) {
    text = trim(text);
    return starts_with(text, "{") || starts_with(text, "[{");
}

kws_status is_json_object(const input *self, text_span line, bool *answer, kws_error *error) {
    survey found = {};
    *answer = may_be_json_object(line);
    if (*answer)
        TRY(survey_lines(self, line, &found, error));
    *answer &= !found.malformed;
    return KWS_OK;
}

static bool is_lacking(input *self, const char *name) {
    uint32_t state = self->format.paths[PATH_ROOT * 256 + '.'];
    for (; *name; name++)
        state = self->format.paths[state * 256 + (uint8_t)*name];
    pthread_mutex_lock(&self->lock);
    bool lacking = self->has_records && !((const uint8_t *)self->seen.data)[state];
    pthread_mutex_unlock(&self->lock);
    return lacking;
}

kws_status input_check_columns(input *self, kws_error *error) {
    for (size_t i = 0; self->format.paths && i <= self->options.column_count; i++) {
        const char *name = wanted_name(&self->options, i);
        if (!name || !is_lacking(self, name))
            continue;
        name_list names = {};
        survey found = {.names = &names};
        TRY(survey_lines(self, (text_span){self->sample.data, (int64_t)self->sample.size}, &found, error));
        return FAIL(error, KWS_ERROR_ARGUMENT, "%s: no record has the column '%s'; the first ones have %s", self->name,
                    name, *names.text ? names.text : "none that is not null");
    }
    return KWS_OK;
}
