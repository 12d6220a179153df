#include "host/dictionary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "automaton/forms.h"
#include "host/gpu/tables.h"
#include "host/options.h"

struct kws_builder {
    keyword_list keywords, allowed;
};

const char *kws_version(void) {
    return KWS_VERSION;
}

kws_status kws_builder_new(kws_builder **builder, kws_error *error) {
    *builder = calloc(1, sizeof **builder);
    return *builder ? KWS_OK : OUT_OF_MEMORY(error);
}

static kws_status check_phrase(const char *text, size_t length, uint32_t options, kws_error *error) {
    TRY(options_check(options, error));
    return options & KWS_REGEX && length <= KWS_MAX_KEYWORD_BYTES ? syntax_check(text, length, error) : KWS_OK;
}

kws_status kws_builder_add(kws_builder *builder, const char *keyword, size_t length, const char *label,
                           uint32_t options, kws_error *error) {
    TRY(check_phrase(keyword, length, options, error));
    return keyword_list_add(&builder->keywords, keyword, length, label, options, error);
}

kws_status builder_add_label(kws_builder *builder, const char *label, kws_error *error) {
    return keyword_list_add_label(&builder->keywords, label, error);
}

kws_status kws_builder_allow(kws_builder *builder, const char *phrase, size_t length, uint32_t options,
                             kws_error *error) {
    TRY(check_phrase(phrase, length, options, error));
    if (length > KWS_MAX_KEYWORD_BYTES)
        return FAIL(error, KWS_ERROR_LIMIT, "an allowed phrase has %zu bytes, past the limit of 64 KiB", length);
    return keyword_list_add(&builder->allowed, phrase, length, nullptr, options, error);
}

kws_status dictionary_new(kws_dictionary **made, kws_error *error) {
    *made = calloc(1, sizeof **made);
    if (!*made)
        return OUT_OF_MEMORY(error);
    (*made)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return KWS_OK;
}

static phrase_list phrases_of(const keyword_list *list) {
    return (phrase_list){store_strings(&list->texts), list->options.data};
}

kws_status compile_lists(matcher *compiled, const keyword_list *keywords, const keyword_list *allowed, kws_match match,
                         kws_error *error) {
    return matcher_init(compiled, phrases_of(keywords), keywords->label_ids.data, phrases_of(allowed), match, error);
}

kws_status compile_expressions(kws_dictionary *self, const keyword_list *keywords, const keyword_list *allowed,
                               kws_error *error) {
    if (!(self->matcher.shape.any_options & KWS_REGEX))
        return KWS_OK;
    TRY(dictionary_new(&self->literals, error));
    return regex_set_init(&self->regex, phrases_of(keywords), phrases_of(allowed), &self->literals->matcher.exact,
                          error);
}

kws_status kws_builder_compile(kws_builder *builder, kws_match match, kws_dictionary **dictionary, kws_error *error) {
    *dictionary = nullptr;
    if ((unsigned)match > KWS_MATCH_LEFTMOST_FIRST)
        return FAIL(error, KWS_ERROR_ARGUMENT, "unknown kind of match %d", (int)match);
    kws_dictionary *self = nullptr;
    TRY(dictionary_new(&self, error));
    kws_status status = compile_lists(&self->matcher, &builder->keywords, &builder->allowed, match, error);
    if (status == KWS_OK)
        status = compile_expressions(self, &builder->keywords, &builder->allowed, error);
    if (status != KWS_OK) {
        kws_dictionary_free(self);
        return status;
    }
    self->keywords = builder->keywords;
    self->allowed = builder->allowed;
    *builder = (kws_builder){};
    *dictionary = self;
    return KWS_OK;
}

void kws_builder_free(kws_builder *builder) {
    if (!builder)
        return;
    keyword_list_free(&builder->keywords);
    keyword_list_free(&builder->allowed);
    free(builder);
}

kws_status kws_compile(const char *const *keywords, const size_t *lengths, size_t count, uint32_t options,
                       kws_dictionary **dictionary, kws_error *error) {
    kws_builder *builder = nullptr;
    *dictionary = nullptr;
    kws_status status = kws_builder_new(&builder, error);
    for (size_t i = 0; i < count && status == KWS_OK; i++)
        status =
            kws_builder_add(builder, keywords[i], lengths ? lengths[i] : strlen(keywords[i]), nullptr, options, error);
    if (status == KWS_OK)
        status = kws_builder_compile(builder, KWS_MATCH_ALL, dictionary, error);
    kws_builder_free(builder);
    return status;
}

void kws_dictionary_free(kws_dictionary *dictionary) {
    if (!dictionary)
        return;
    gpu_tables_free(dictionary);
    matcher_free(&dictionary->matcher);
    regex_set_free(&dictionary->regex);
    kws_dictionary_free(dictionary->literals);
    keyword_list_free(&dictionary->keywords);
    keyword_list_free(&dictionary->allowed);
    if (dictionary->image.data)
        munmap((void *)dictionary->image.data, dictionary->image.size);
    pthread_mutex_destroy(&dictionary->lock);
    free(dictionary);
}

static keyword_list borrowed_list(keyword_list list) {
    list.borrowed = true;
    list.label_slots = (buffer){};
    return list;
}

kws_status dictionary_recompile(const kws_dictionary *dictionary, kws_dictionary **copy, kws_error *error) {
    TRY(dictionary_new(copy, error));
    kws_dictionary *self = *copy;
    self->keywords = borrowed_list(dictionary->keywords);
    self->allowed = borrowed_list(dictionary->allowed);
    kws_status status = keyword_list_index_labels(&self->keywords, error);
    if (status == KWS_OK)
        status = compile_lists(&self->matcher, &self->keywords, &self->allowed, dictionary->matcher.shape.match, error);
    if (status == KWS_OK)
        status = compile_expressions(self, &self->keywords, &self->allowed, error);
    if (status != KWS_OK) {
        kws_dictionary_free(self);
        *copy = nullptr;
    }
    return status;
}

size_t dictionary_table_bytes(const kws_dictionary *dictionary) {
    size_t size = dictionary->regex.words.size + dictionary->regex.expressions.size;
    size += dictionary->literals ? dictionary_table_bytes(dictionary->literals) : 0;
    for (table_id id = 0; id < TABLE_COUNT; id++)
        size += dictionary->matcher.exact.tables[id].size;
    for (matcher_table id = 0; id < MATCHER_OWN_TABLES; id++)
        size += dictionary->matcher.tables[id].size;
    return size;
}

kws_status dictionary_need(const kws_dictionary *dictionary, uint32_t tables, kws_error *error) {
    if (!(tables & ~atomic_load_explicit(&dictionary->ready, memory_order_acquire)))
        return KWS_OK;
    kws_dictionary *self = (kws_dictionary *)dictionary;
    kws_status status = KWS_OK;
    pthread_mutex_lock(&self->lock);
    for (table_id id = 0; id < TABLE_COUNT && status == KWS_OK; id++)
        if (tables >> id & 1)
            status = automaton_build(&self->matcher.exact, id, error);
    if (status == KWS_OK)
        atomic_fetch_or_explicit(&self->ready, tables, memory_order_release);
    pthread_mutex_unlock(&self->lock);
    return status;
}

int32_t kws_keyword_count(const kws_dictionary *dictionary) {
    return (int32_t)dictionary->keywords.texts.count;
}

kws_keyword kws_keyword_at(const kws_dictionary *dictionary, int32_t keyword_id) {
    bool exists = keyword_id >= 0 && keyword_id < kws_keyword_count(dictionary);
    return exists ? keyword_list_at(&dictionary->keywords, keyword_id) : (kws_keyword){};
}

int kws_keyword_can_match(const kws_dictionary *dictionary, int32_t keyword_id) {
    kws_keyword keyword = kws_keyword_at(dictionary, keyword_id);
    return (keyword.length || keyword.options & KWS_REGEX) &&
           !folds_to_nothing(keyword.bytes, keyword.length, keyword.options);
}

int32_t kws_label_count(const kws_dictionary *dictionary) {
    return (int32_t)dictionary->keywords.labels.count;
}

const char *kws_label_at(const kws_dictionary *dictionary, int32_t label_id) {
    bool exists = label_id >= 0 && label_id < kws_label_count(dictionary);
    return exists ? keyword_list_label(&dictionary->keywords, label_id) : nullptr;
}
