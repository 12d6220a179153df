// The driver: cuts a job into slices, and passes each through the engine, accept and the sink.
#include <stdlib.h>

#include "host/cpu/cpu.h"
#include "host/cpu/heads.h"
#include "host/cpu/select.h"
#include "host/dictionary.h"
#include "host/system.h"

enum {
    ACCEPT_BATCH = 256 // hits that go from accept to the sink at once, through the first-level cache
};

struct cpu_scanner {
    const kws_dictionary *dictionary;
    bool count_work, is_auto;
    kws_stats stats;
    cpu_engine *engine;
    cpu_expressions *expressions; // or null
    sink sink;
    select_scratch select;
    head_prober heads;
    event_list batch; // for cpu_find_each
};

kws_status cpu_scanner_new(const kws_dictionary *dictionary, const kws_scanner_options *options, cpu_scanner **made,
                           kws_error *error) {
    cpu_scanner *self = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    self->dictionary = dictionary;
    self->count_work = options->count_work;
    self->is_auto = options->engine == KWS_ENGINE_AUTO;
    kws_status status = engine_new(dictionary, &dictionary->matcher.exact, options, &self->stats, &self->engine, error);
    if (status == KWS_OK && dictionary->regex.tables.count)
        status = cpu_expressions_new(dictionary, options, &self->stats, &self->expressions, error);
    if (status != KWS_OK) {
        cpu_scanner_free(self);
        return status;
    }
    *made = self;
    return KWS_OK;
}

void cpu_scanner_free(cpu_scanner *self) {
    if (!self)
        return;
    engine_free(self->engine);
    cpu_expressions_free(self->expressions);
    sink_free(&self->sink);
    select_scratch_free(&self->select);
    head_prober_free(&self->heads);
    event_list_free(&self->batch);
    free(self);
}

static kws_status pass_on(cpu_scanner *self, row_cursor *cursor, int64_t base, hit_list found, kws_error *error) {
    const automaton *source = &self->dictionary->matcher.exact;
    if (source->longest_chain >= LONG_CHAIN)
        TRY(engine_need(self->engine, TABLE_JUMPS, error));
    for (size_t done = 0; done < found.count; done += ACCEPT_BATCH) {
        row_hit accepted[ACCEPT_BATCH];
        hit_list part = {found.hits + done, MIN(found.count - done, ACCEPT_BATCH)};
        TRY(sink_take(&self->sink, accepted, accept_hits(cursor, source, base, part, accepted), error));
    }
    return KWS_OK;
}

// Scans the flat buffer, not row by row: most rows are too short for an engine to get up to speed in.
static kws_status scan_rows(cpu_scanner *self, const kws_rows *rows, kws_error *error) {
    row_cursor cursor = {.rows = rows};
    text_slice slice = {.text = rows->bytes, .size = row_end(rows, rows->count - 1)};
    while (sink_next_slice(&self->sink, &cursor, ENGINE_SLICE, &slice)) {
        hit_list found;
        TRY(engine_scan(self->engine, slice, &found, error));
        TRY(pass_on(self, &cursor, slice.from, found, error));
    }
    return KWS_OK;
}

static kws_status run(cpu_scanner *self, const scan_job *job, event_outlet outlet, kws_error *error) {
    const matcher *tables = &self->dictionary->matcher;
    TRY(sink_open(&self->sink, job, &tables->exact, outlet, &self->stats, error));
    if (job->rows.count)
        TRY(matcher_is_plain(tables, job->offsets)
                ? scan_rows(self, &job->rows, error)
                : select_events(&self->select, tables, self->engine, self->expressions, &self->sink, error));
    return sink_close(&self->sink, error);
}

static kws_status run_by_heads(cpu_scanner *self, const scan_job *job, kws_error *error) {
    scan_job rest;
    TRY(probe_heads(&self->heads, &self->dictionary->matcher, self->engine, job, &rest, error));
    TRY(run(self, &rest, (event_outlet){}, error));
    merge_rest(job, &rest);
    return KWS_OK;
}

kws_status cpu_scan(cpu_scanner *self, const scan_job *job, kws_error *error) {
    if (!self->is_auto || !heads_apply(&self->dictionary->matcher, job))
        return run(self, job, (event_outlet){}, error);
    bool by_heads = heads_are_due(&self->heads, job);
    double start = clock_seconds();
    TRY(by_heads ? run_by_heads(self, job, error) : run(self, job, (event_outlet){}, error));
    heads_record(&self->heads, job, by_heads, clock_seconds() - start);
    return KWS_OK;
}

kws_status cpu_find(cpu_scanner *self, const scan_job *job, event_list *list, kws_error *error) {
    return run(self, job, (event_outlet){.list = list}, error);
}

kws_status cpu_find_each(cpu_scanner *self, const scan_job *job, kws_receiver receive, void *context,
                         kws_error *error) {
    self->batch.events.count = 0;
    return run(self, job, (event_outlet){&self->batch, receive, context}, error);
}

void cpu_add_stats(const cpu_scanner *self, kws_stats *stats) {
    for (size_t i = 0; i < COUNT_OF(stats->engine_bytes); i++)
        stats->engine_bytes[i] += self->stats.engine_bytes[i];
    if (!self->count_work)
        return;
    stats->tiles += self->stats.tiles;
    stats->transitions += self->stats.transitions;
    stats->halo_bytes += self->stats.halo_bytes;
    stats->candidates += self->stats.candidates;
    stats->accepted += self->stats.accepted;
    stats->overflowed_rows += self->stats.overflowed_rows;
}
