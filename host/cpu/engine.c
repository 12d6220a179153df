#include "host/cpu/engine.h"

#include <stdlib.h>

#include "automaton/buffer.h"
#include "host/cpu/chooser.h"
#include "host/cpu/filter.h"
#include "host/cpu/walk.h"
#include "host/dictionary.h"
#include "host/system.h"

enum {
    FLOOD_WORK = 16, // probes and comparisons for each position, past which `auto` gives a slice to `ac`
    SHORTEST_FILTERED = 8,
    TIMED_SLICE = 4096, // of shorter slices only some are timed, as the clock would cost too much
    TIMED_ONE_IN = 17,
    POLL_BYTES = 1 << 20 // between two calls of `should_stop`
};

struct cpu_engine {
    const kws_dictionary *dictionary;
    const automaton *source;
    kws_scanner_options options;
    cpu_level level;
    kws_stats *stats;
    buffer hits;
    chooser choice;
    bool has_plans;
    int64_t scanned, slices; // so far
};

kws_status engine_new(const kws_dictionary *dictionary, const automaton *source, const kws_scanner_options *options,
                      kws_stats *stats, cpu_engine **made, kws_error *error) {
    cpu_engine *self = malloc(sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (cpu_engine){
        .dictionary = dictionary, .source = source, .options = *options, .level = cpu_best_level(), .stats = stats};
    chooser_init(&self->choice, source, options->engine == KWS_ENGINE_AUTO);
    *made = self;
    return KWS_OK;
}

void engine_free(cpu_engine *self) {
    if (!self)
        return;
    buffer_free(&self->hits);
    free(self);
}

cpu_level engine_level(const cpu_engine *self) {
    return self->level;
}

bool engine_may_take_shortcuts(const cpu_engine *self) {
    return self->options.engine == KWS_ENGINE_AUTO && filter_pays(self->source, self->scanned);
}

kws_status engine_need(const cpu_engine *self, table_id id, kws_error *error) {
    return dictionary_need(self->dictionary, 1U << id, error);
}

static uint32_t built_tables(const cpu_engine *self) {
    return atomic_load_explicit(&self->dictionary->ready, memory_order_relaxed);
}

static kws_status walk_states(cpu_engine *self, kws_engine engine, text_slice slice, hit_list *found,
                              kws_error *error) {
    TRY(engine_need(self, engine == KWS_ENGINE_AC ? TABLE_DFA : TABLE_TRIE, error));
    *found = engine == KWS_ENGINE_AC ? ac_scan(self->source, self->level, slice, self->hits.data, self->stats)
                                     : pfac_scan(self->source, slice, self->hits.data, self->stats);
    self->stats->engine_bytes[engine] += slice.to - slice.from;
    return KWS_OK;
}

// Gives false if the candidates flood.
static bool try_filter(cpu_engine *self, method way, text_slice slice, hit_list *found) {
    hit *hits = self->hits.data;
    size_t count = (size_t)(slice.to - slice.from);
    if (way == METHOD_LOOKUP || count < SHORTEST_FILTERED)
        for (uint32_t at = 0; at < count; at++)
            hits[at].at = at;
    else
        count =
            filter_candidates(self->source->tables[TABLE_FILTER + way - METHOD_FILTER].data, self->level, slice, hits);
    self->stats->candidates += (int64_t)count;
    uint32_t work = self->options.engine == KWS_ENGINE_AUTO ? FLOOD_WORK : UINT32_MAX;
    if (count && !confirm_candidates(self->source, self->level, slice, work, hits, &count))
        return false;
    self->stats->engine_bytes[KWS_ENGINE_FILTER] += slice.to - slice.from;
    *found = (hit_list){hits, count};
    return true;
}

static kws_status plan_when_due(cpu_engine *self, int64_t bytes_ahead, kws_error *error) {
    if (self->options.engine == KWS_ENGINE_AUTO && !(built_tables(self) >> TABLE_FILTER_PLANS & 1) &&
        !filter_pays(self->source, self->scanned + bytes_ahead))
        return KWS_OK;
    TRY(engine_need(self, TABLE_FILTER_PLANS, error));
    chooser_add_filters(&self->choice, self->source->tables[TABLE_FILTER_PLANS].data);
    self->has_plans = true;
    return KWS_OK;
}

static kws_status scan_by_choice(cpu_engine *self, text_slice slice, hit_list *found, kws_error *error) {
    if (!self->has_plans)
        TRY(plan_when_due(self, slice.size - slice.to, error));
    method way = self->choice.current;
    TRY(dictionary_need(self->dictionary, method_tables(way), error));
    int64_t bytes = slice.to - slice.from;
    bool timed = bytes >= TIMED_SLICE || ++self->slices % TIMED_ONE_IN == 0;
    double start = timed ? clock_seconds() : 0;
    if (way == METHOD_AC) {
        TRY(walk_states(self, KWS_ENGINE_AC, slice, found, error));
    } else if (!try_filter(self, way, slice, found)) {
        chooser_leave_for_ac(&self->choice);
        return walk_states(self, KWS_ENGINE_AC, slice, found, error);
    }
    self->choice.passed += bytes;
    if (timed)
        chooser_record(
            &self->choice,
            (scan_sample){bytes, (int64_t)found->count, (clock_seconds() - start) * 1e9, slice.size - slice.to},
            built_tables(self));
    return KWS_OK;
}

kws_status poll_for_stop(const kws_scanner_options *options, int64_t *scanned, int64_t bytes, kws_error *error) {
    bool due = *scanned / POLL_BYTES != (*scanned + bytes) / POLL_BYTES;
    *scanned += bytes;
    if (due && options->should_stop && options->should_stop(options->stop_context))
        return FAIL(error, KWS_ERROR_STOPPED, "the scan was stopped");
    return KWS_OK;
}

kws_status engine_scan(cpu_engine *self, text_slice slice, hit_list *found, kws_error *error) {
    const kws_scanner_options *options = &self->options;
    int64_t bytes = slice.to - slice.from;
    *found = (hit_list){};
    TRY(poll_for_stop(options, &self->scanned, bytes, error));
    bool walks = options->engine == KWS_ENGINE_AC || options->engine == KWS_ENGINE_PFAC;
    if (!self->source->distinct_count) {
        self->stats->engine_bytes[walks ? options->engine : KWS_ENGINE_FILTER] += bytes;
        return KWS_OK;
    }
    if ((size_t)(bytes + 1) * sizeof(hit) > self->hits.capacity)
        TRY(buffer_reserve(&self->hits, (size_t)(bytes + 1) * sizeof(hit), error));
    return walks ? walk_states(self, options->engine, slice, found, error) : scan_by_choice(self, slice, found, error);
}

kws_status engine_scan_among(cpu_engine *self, text_slice slice, hit *candidates, size_t count, hit_list *found,
                             kws_error *error) {
    TRY(engine_need(self, TABLE_LOOKUP, error));
    self->stats->candidates += (int64_t)count;
    if (!confirm_candidates(self->source, self->level, slice, FLOOD_WORK, candidates, &count))
        return engine_scan(self, slice, found, error);
    self->stats->engine_bytes[KWS_ENGINE_FILTER] += slice.to - slice.from;
    *found = (hit_list){candidates, count};
    return poll_for_stop(&self->options, &self->scanned, slice.to - slice.from, error);
}

kws_status engine_probe(cpu_engine *self, text_slice slice, hit *hits, size_t *count, kws_error *error) {
    TRY(engine_need(self, TABLE_LOOKUP, error));
    self->stats->candidates += (int64_t)*count;
    if (*count && !confirm_candidates(self->source, self->level, slice, FLOOD_WORK, hits, count))
        *count = 0;
    return KWS_OK;
}
