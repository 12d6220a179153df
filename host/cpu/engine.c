#include "host/cpu/engine.h"

#include <stdlib.h>

#include "automaton/buffer.h"
#include "automaton/lookup.h"
#include "host/cpu/walk.h"
#include "host/dictionary.h"

struct cpu_engine {
    const kws_dictionary *dictionary;
    const automaton *source;
    kws_engine named;
    cpu_level level;
    kws_stats *stats;
    buffer hits;
};

kws_status engine_new(const kws_dictionary *dictionary, const automaton *source, const kws_scanner_options *options,
                      kws_stats *stats, cpu_engine **made, kws_error *error) {
    cpu_engine *self = malloc(sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (cpu_engine){dictionary, source, options->engine, cpu_best_level(), stats, {0}};
    *made = self;
    return KWS_OK;
}

void engine_free(cpu_engine *self) {
    if (!self)
        return;
    buffer_free(&self->hits);
    free(self);
}

static kws_status need(const cpu_engine *self, table_id id, kws_error *error) {
    return dictionary_need(self->dictionary, 1U << id, error);
}

static hit_list look_up_all(const automaton *source, text_slice slice, hit *room, kws_stats *stats) {
    size_t found = 0;
    for (int64_t at = slice.from; at < slice.to; at++) {
        uint32_t work = 0, entry = lookup_longest(source, slice.text, slice.size, at, &work);
        room[found] = (hit){(uint32_t)(at - slice.from), entry};
        found += entry != NO_ENTRY;
    }
    stats->candidates += slice.to - slice.from;
    return (hit_list){room, found};
}

kws_status engine_scan(cpu_engine *self, text_slice slice, hit_list *found, kws_error *error) {
    *found = (hit_list){0};
    kws_engine engine = self->named == KWS_ENGINE_AUTO ? KWS_ENGINE_AC : self->named;
    self->stats->engine_bytes[engine] += slice.to - slice.from;
    if (!self->source->distinct_count)
        return KWS_OK;
    TRY(buffer_reserve(&self->hits, (size_t)(slice.to - slice.from + 1) * sizeof(hit), error));
    if (engine == KWS_ENGINE_AC) {
        TRY(need(self, TABLE_DFA, error));
        *found = ac_scan(self->source, self->level, slice, self->hits.data, self->stats);
    } else if (engine == KWS_ENGINE_PFAC) {
        TRY(need(self, TABLE_TRIE, error));
        *found = pfac_scan(self->source, slice, self->hits.data, self->stats);
    } else {
        TRY(need(self, TABLE_LOOKUP, error));
        *found = look_up_all(self->source, slice, self->hits.data, self->stats);
    }
    return KWS_OK;
}
