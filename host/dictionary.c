#include "host/dictionary.h"

#include <stdlib.h>
#include <string.h>

#include "host/gpu/tables.h"

struct kws_builder {
    keyword_list keywords;
};

const char *kws_version(void) {
    return KWS_VERSION;
}

kws_status kws_builder_new(kws_builder **builder, kws_error *error) {
    *builder = calloc(1, sizeof **builder);
    return *builder ? KWS_OK : OUT_OF_MEMORY(error);
}

kws_status kws_builder_add(kws_builder *builder, const char *keyword, size_t length, const char *label,
                           uint32_t options, kws_error *error) {
    if (options)
        return FAIL(error, KWS_ERROR_ARGUMENT, "unknown keyword options %#x", options);
    return keyword_list_add(&builder->keywords, keyword, length, label, options, error);
}

kws_status kws_builder_compile(kws_builder *builder, kws_match match, kws_dictionary **dictionary, kws_error *error) {
    *dictionary = NULL;
    if (match != KWS_MATCH_ALL)
        return FAIL(error, KWS_ERROR_ARGUMENT, "unknown kind of match %d", (int)match);
    kws_dictionary *self = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    kws_status status = automaton_init(&self->matcher.exact, store_strings(&builder->keywords.texts), false, error);
    if (status != KWS_OK) {
        free(self);
        return status;
    }
    self->keywords = builder->keywords;
    builder->keywords = (keyword_list){0};
    self->matcher.keyword_count = self->keywords.texts.count;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    *dictionary = self;
    return KWS_OK;
}

void kws_builder_free(kws_builder *builder) {
    if (builder)
        keyword_list_free(&builder->keywords);
    free(builder);
}

kws_status kws_compile(const char *const *keywords, const size_t *lengths, size_t count, uint32_t options,
                       kws_dictionary **dictionary, kws_error *error) {
    kws_builder *builder = NULL;
    *dictionary = NULL;
    kws_status status = kws_builder_new(&builder, error);
    for (size_t i = 0; i < count && status == KWS_OK; i++)
        status =
            kws_builder_add(builder, keywords[i], lengths ? lengths[i] : strlen(keywords[i]), NULL, options, error);
    if (status == KWS_OK)
        status = kws_builder_compile(builder, KWS_MATCH_ALL, dictionary, error);
    kws_builder_free(builder);
    return status;
}

void kws_dictionary_free(kws_dictionary *dictionary) {
    if (!dictionary)
        return;
    gpu_tables_free(dictionary);
    automaton_free(&dictionary->matcher.exact);
    keyword_list_free(&dictionary->keywords);
    pthread_mutex_destroy(&dictionary->lock);
    free(dictionary);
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
    return exists ? keyword_list_at(&dictionary->keywords, keyword_id) : (kws_keyword){0};
}

int32_t kws_label_count(const kws_dictionary *dictionary) {
    return (int32_t)dictionary->keywords.labels.count;
}

const char *kws_label_at(const kws_dictionary *dictionary, int32_t label_id) {
    bool exists = label_id >= 0 && label_id < kws_label_count(dictionary);
    return exists ? keyword_list_label(&dictionary->keywords, label_id) : NULL;
}
