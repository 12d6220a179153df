#include "tools/bench/suite/kit.h"

#include "tools/bench/suite/material.h"

bool can_run(const settings *asked, const list_recipe *recipe, int runner, venue where, int job) {
    if (!has_bit(asked->runners, runner) || !has_bit(asked->venues, where) || !has_bit(asked->jobs, job))
        return false;
    const peer *other = runner_peer(runner);
    if (!other)
        return true;
    if (where != (other->memory == KWS_MEMORY_HOST ? VENUE_CPU : VENUE_CUDA))
        return false;
    if (!other->compile)
        return job == BENCH_FIND;
    bool shares_tables = runner_peer(runner - 1) && runner_peer(runner - 1)->compile == other->compile &&
                         has_bit(asked->runners, runner - 1);
    return !recipe->options && !recipe->match && !recipe->expressions &&
           (job == BENCH_FIND || (job == JOB_COMPILE && !shares_tables));
}

kws_scanner_options scanner_options(const settings *asked, venue where, int runner) {
    return (kws_scanner_options){.device = where == VENUE_CPU ? KWS_DEVICE_CPU : KWS_DEVICE_CUDA,
                                 .engine = runner_peer(runner) ? KWS_ENGINE_AUTO : runner,
                                 .threads = where == VENUE_CPU ? asked->threads : 0,
                                 .count_work = asked->count_work,
                                 .batch_bytes = asked->batch_bytes};
}

const void *kit_tables(const kit *self, int runner) {
    for (int other = ENGINE_COUNT; other <= runner; other++)
        if (self->tables[other] && runner_peer(other)->compile == runner_peer(runner)->compile)
            return self->tables[other];
    return nullptr;
}

// A GPU scanner builds and uploads its tables as it is made, and the dictionary keeps them.
static kws_status prepare(kit *self, int runner, venue where, kws_error *error) {
    const peer *other = runner_peer(runner);
    size_t size;
    if (other)
        return !other->compile || kit_tables(self, runner)
                   ? KWS_OK
                   : other->compile(&self->keywords, &self->tables[runner], &size, error);
    if (!self->dictionary)
        TRY(make_dictionary(self->recipe, &self->keywords, &self->dictionary, error));
    kws_scanner_options options = scanner_options(self->asked, where, runner);
    kws_scanner *scanner;
    TRY(kws_scanner_new(self->dictionary, &options, &scanner, error));
    kws_scanner_free(scanner);
    return KWS_OK;
}

static bool scans(const kit *self, int runner, venue where) {
    for (int job = 0; job < BENCH_JOBS; job++)
        if (can_run(self->asked, self->recipe, runner, where, job))
            return true;
    return false;
}

static void *make(void *context) {
    kit *self = context;
    kws_status status = make_keywords(self->recipe, &self->keywords, &self->failure);
    for (int runner = 0; runner_name(runner); runner++)
        for (venue where = 0; where < VENUE_COUNT; where++)
            if (status == KWS_OK && scans(self, runner, where))
                status = prepare(self, runner, where, &self->failure);
    return nullptr;
}

static kit *kit_at(const buffer *kits, size_t index) {
    return index < kits->size / sizeof(kit) ? (kit *)kits->data + index : nullptr;
}

const kit *kits_find(const buffer *kits, const list_recipe *recipe) {
    const kit *next;
    for (size_t i = 0; (next = kit_at(kits, i)); i++)
        if (same_list(next->recipe, recipe))
            break;
    return next;
}

kws_status kits_make(const settings *asked, buffer *kits, kws_error *error) {
    const workload *source;
    for (size_t i = 0; (source = catalog_at(&asked->workloads, i)); i++)
        if (source->chosen && !kits_find(kits, &source->list))
            TRY(buffer_append(kits, &(kit){.asked = asked, .recipe = &source->list}, sizeof(kit), error));
    size_t started = 0;
    kit *next;
    while ((next = kit_at(kits, started)) && !pthread_create(&next->thread, nullptr, make, next))
        started++;
    for (size_t i = 0; i < started; i++)
        pthread_join(kit_at(kits, i)->thread, nullptr);
    return next ? FAIL(error, KWS_ERROR_MEMORY, "cannot start a thread for each list") : KWS_OK;
}

void kits_free(buffer *kits) {
    kit *next;
    for (size_t i = 0; (next = kit_at(kits, i)); i++) {
        sample_free(&next->keywords);
        kws_dictionary_free(next->dictionary);
        for (int runner = ENGINE_COUNT; runner < MOST_RUNNERS; runner++)
            if (next->tables[runner])
                runner_peer(runner)->free(next->tables[runner]);
    }
    buffer_free(kits);
}
