// kwscan-suite: runs the chosen workloads, checks every result, and exits with 1 if any is wrong or fails.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/dictionary.h"
#include "host/system.h"
#include "tools/bench/suite/kit.h"
#include "tools/bench/suite/material.h"
#include "tools/bench/suite/report.h"

enum {
    CPU_TEXT_BYTES = 32 << 20,
    GPU_TEXT_BYTES = 1 << 30
};

typedef struct suite {
    settings asked;
    buffer kits;
    rig rigs[2]; // by kws_memory
    report out;
    bool faulty;
} suite;

// One workload at one venue.
typedef struct heat {
    const workload *source;
    const kit *list;
    venue where;
    rig *loaded;
    int64_t events; // as the workload gives them, or -1
} heat;

static void complain(suite *self, const heat *current, const char *runner, const char *message) {
    fprintf(stderr, "kwscan-suite: %s%s%s: %s\n", current->source->name, *runner ? ", " : "", runner, message);
    self->faulty = true;
}

// Compiling is timed once, from keywords in memory.
static kws_status time_compile(const heat *current, int runner, trial *plan, outcome *measured, kws_error *error) {
    const peer *other = runner_peer(runner);
    kws_dictionary *dictionary = nullptr;
    void *tables = nullptr;
    size_t size = 0;
    double start = clock_seconds();
    kws_status status = other ? other->compile(&current->list->keywords, &tables, &size, error)
                              : make_dictionary(&current->source->list, &current->list->keywords, &dictionary, error);
    plan->dictionary = dictionary;
    if (dictionary)
        status = first_scan(current->loaded, plan, error);
    *measured = (outcome){.seconds = clock_seconds() - start, .runs = 1};
    if (dictionary && status == KWS_OK) { // a long scan may build more tables, and they count too
        plan->job = BENCH_COUNT;
        plan->runs = 1;
        status = measure(current->loaded, plan, &(outcome){}, error);
    }
    measured->bytes = dictionary ? dictionary_table_bytes(dictionary) : size;
    kws_dictionary_free(dictionary);
    if (tables)
        other->free(tables);
    return status;
}

static kws_status time_runner(const suite *self, const heat *current, int job, int runner, outcome *measured,
                              kws_error *error) {
    const settings *asked = &self->asked;
    trial plan = {current->list->dictionary, scanner_options(asked, current->where, runner), job,
                  MIN(asked->runs, MOST_RUNS), asked->patience};
    if (current->source->offsets && !strcmp(current->source->offsets, "chars"))
        plan.scanner.offsets = KWS_OFFSETS_CHARS;
    if (job == JOB_COMPILE)
        return time_compile(current, runner, &plan, measured, error);
    if (!runner_peer(runner))
        return measure(current->loaded, &plan, measured, error);
    *measured = (outcome){.bytes = current->loaded->rows.size};
    return runner_peer(runner)->measure(kit_tables(current->list, runner), current->loaded, &plan, measured, error);
}

static bool has_results(const report_line *line, int runner) {
    const peer *other = runner < ENGINE_COUNT ? nullptr : runner_peer(runner);
    return line->verdicts[runner] != VERDICT_NOT_RUN && line->verdicts[runner] != VERDICT_FAILED &&
           line->job != JOB_COMPILE && (!other || other->counts);
}

// Peers only count, so only engines have a hash to compare.
static bool agree(const report_line *line, int a, int b) {
    const digest *left = &line->outcomes[a].results, *right = &line->outcomes[b].results;
    return left->total == right->total && (MAX(a, b) >= ENGINE_COUNT || left->hash == right->hash);
}

// Among the runners whose count is not known to be wrong, one is wrong unless most of them agree with it.
static verdict judge(const report_line *line, int runner, int64_t events) {
    int voters = 0, votes = 0;
    for (int other = 0; other < MOST_RUNNERS; other++) {
        if (has_results(line, other) && (events < 0 || (int64_t)line->outcomes[other].results.total == events)) {
            voters++;
            votes += agree(line, runner, other);
        }
    }
    if (2 * votes <= voters)
        return VERDICT_WRONG;
    return events >= 0 ? VERDICT_RIGHT : votes > 1 ? VERDICT_AGREED : VERDICT_UNCHECKED;
}

static void run_job(suite *self, const heat *current, int job) {
    report_line line = {.source = current->source, .where = current->where, .job = job};
    const kit *list = current->list; // it has no dictionary if only peers scan
    line.keywords = list->dictionary ? kws_keyword_count(list->dictionary) : sample_count(&list->keywords);
    line.rows = current->loaded->rows.count;
    kws_error error;
    for (int runner = 0; runner_name(runner); runner++) {
        if (!can_run(&self->asked, &current->source->list, runner, current->where, job))
            continue;
        bool failed = time_runner(self, current, job, runner, &line.outcomes[runner], &error) != KWS_OK;
        line.verdicts[runner] = failed ? VERDICT_FAILED : VERDICT_UNCHECKED;
        if (failed)
            complain(self, current, runner_name(runner), error.message);
    }
    int64_t events = job == BENCH_CONTAINS ? -1 : current->events;
    for (int runner = 0; runner_name(runner); runner++) {
        if (!has_results(&line, runner) || (line.verdicts[runner] = judge(&line, runner, events)) != VERDICT_WRONG)
            continue;
        const digest *found = &line.outcomes[runner].results;
        describe_error(&error, KWS_OK, "%s gave a total of %llu with hash %016llx; the workload's count is %lld",
                       job_name(job), found->total, found->hash, (long long)events);
        complain(self, current, runner_name(runner), error.message);
    }
    report_add(&self->out, &line);
}

static kws_status load_rows(suite *self, heat *current, const sample *rows, bool cut, kws_error *error) {
    const workload *source = current->source;
    int64_t usual = current->where == VENUE_CPU ? CPU_TEXT_BYTES : GPU_TEXT_BYTES;
    int64_t size = source->size ? source->size : self->asked.size ? self->asked.size : usual;
    int64_t copies = divide_up(size, rows->bytes.size);
    if (source->row_bytes == WHOLE_TEXT)
        copies = MIN(copies, MAX(KWS_MAX_ROW_BYTES / (int64_t)rows->bytes.size, 1));
    current->loaded = &self->rigs[current->where == VENUE_CUDA];
    TRY(rig_load(current->loaded, rows, copies, error));
    if (source->row_bytes == WHOLE_TEXT)
        TRY(rig_join_rows(current->loaded, error));
    current->events = -1;
    if (source->events && !cut) {
        TRY(parse_amount(source->events, &current->events, error));
        current->events *= copies;
    }
    return KWS_OK;
}

static kws_status run_venues(suite *self, heat *current, sample *rows, kws_error *error) {
    bool cut;
    if (current->list->failure.status != KWS_OK)
        return FAIL(error, current->list->failure.status, "%s", current->list->failure.message);
    TRY(make_rows(current->source, &current->list->keywords, rows, &cut, error));
    for (current->where = 0; current->where < VENUE_COUNT; current->where++) {
        if (!has_bit(self->asked.venues, current->where))
            continue;
        TRY(load_rows(self, current, rows, cut, error));
        for (int job = 0; job < SUITE_JOBS; job++)
            run_job(self, current, job);
    }
    return KWS_OK;
}

static bool is_missing(const char *path) {
    return path && access(path, F_OK);
}

static void run_workload(suite *self, const workload *source) {
    heat current = {.source = source, .list = kits_find(&self->kits, &source->list)};
    if (source->optional && (is_missing(source->list.file) || is_missing(source->text))) {
        printf("%-24s skipped: this corpus lacks its files\n", source->name);
        return;
    }
    sample rows = {};
    kws_error error;
    if (run_venues(self, &current, &rows, &error) != KWS_OK)
        complain(self, &current, "", error.message);
    sample_free(&rows);
}

static kws_status run_suite(suite *self, int argc, char **argv, kws_error *error) {
    TRY(settings_parse(&self->asked, argc, argv, error));
    TRY(rig_open(&self->rigs[KWS_MEMORY_HOST], KWS_MEMORY_HOST, error));
    if (has_bit(self->asked.venues, VENUE_CUDA))
        TRY(rig_open(&self->rigs[KWS_MEMORY_DEVICE], KWS_MEMORY_DEVICE, error));
    TRY(kits_make(&self->asked, &self->kits, error));
    TRY(report_open(&self->out, &self->asked, error));
    const workload *source;
    for (size_t i = 0; (source = catalog_at(&self->asked.workloads, i)); i++)
        if (source->chosen)
            run_workload(self, source);
    return report_close(&self->out, error);
}

int main(int argc, char **argv) {
    suite self = {};
    kws_error error;
    kws_status status = run_suite(&self, argc, argv, &error);
    if (status != KWS_OK)
        fprintf(stderr, "kwscan-suite: %s\n", error.message);
    kits_free(&self.kits);
    rig_close(&self.rigs[KWS_MEMORY_HOST]);
    rig_close(&self.rigs[KWS_MEMORY_DEVICE]);
    catalog_free(&self.asked.workloads);
    return status != KWS_OK ? 2 : self.faulty;
}
