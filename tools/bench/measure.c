#include "tools/bench/measure.h"

#include <stdlib.h>

#include "host/system.h"

enum {
    CAPACITY = 4,
    MOST_COLUMNS = 5
};

const char *const job_names[BENCH_JOBS] = {"find", "bounded", "count", "contains", "histogram"};
const char *const engine_names[ENGINE_COUNT] = {"auto", "ac", "pfac", "filter"};

// A call, ready to be made again and again.
typedef struct call {
    rig *where;
    kws_scanner *scanner;
    bench_job job;
    column columns[MOST_COLUMNS];
    int column_count;
    digest *received; // takes in the events of host rows, in the one run that is not timed
} call;

// Host rows give their events a batch at a time, as they may be many times the size of the text.
static bool streams_events(const call *self) {
    return self->job == BENCH_FIND && self->where->memory == KWS_MEMORY_HOST;
}

static int receive(void *context, const kws_events *events) {
    digest *sum = context;
    if (!sum)
        return 0;
    void *values[] = {events->row, events->keyword_id, events->start, events->end};
    for (int id = 0; id < 4; id++)
        digest_on_host(&(column){values[id], events->count, sum->total, id ? 4 : 8, id, SUM_NOTHING}, 1, sum);
    sum->total += events->count;
    return 0;
}

static kws_status start_call(const call *self, kws_error *error) {
    const column *c = self->columns;
    const kws_rows *rows = &self->where->rows;
    if (streams_events(self))
        return kws_find_each(self->scanner, rows, receive, self->received, error);
    switch (self->job) {
    case BENCH_FIND: {
        kws_events room = {c[0].count, c[0].values, c[1].values, c[2].values, c[3].values};
        return kws_find_into(self->scanner, rows, &room, c[4].values, error);
    }
    case BENCH_BOUNDED: {
        kws_bounded slots = {CAPACITY, c[0].values, c[1].values, c[2].values, c[3].values, c[4].values};
        return kws_find_bounded(self->scanner, rows, &slots, error);
    }
    case BENCH_CONTAINS:
        return kws_contains(self->scanner, rows, nullptr, c[0].values, error);
    case BENCH_COUNT:
        return kws_count_by_row(self->scanner, rows, c[0].values, error);
    default:
        return kws_count_by_keyword(self->scanner, rows, c[0].values, error);
    }
}

static kws_status make_call(void *context, kws_error *error) {
    const call *self = context;
    TRY(start_call(self, error));
    return rig_wait(self->where, error);
}

static void add_column(call *self, int64_t count, int32_t width, summand counted) {
    self->columns[self->column_count++] = (column){.count = count, .width = width, .counted = counted};
}

static kws_status place_results(call *self, int64_t events, int32_t keywords, kws_error *error) {
    int64_t rows = self->where->rows.count;
    self->column_count = 0;
    if (self->job == BENCH_FIND) {
        for (int i = 0; i < 4; i++)
            add_column(self, events, i ? 4 : 8, SUM_NOTHING);
        add_column(self, 1, 8, SUM_VALUES);
    } else if (self->job == BENCH_BOUNDED) {
        for (int i = 0; i < 3; i++)
            add_column(self, rows * CAPACITY, 4, SUM_NOTHING);
        add_column(self, rows, 8, SUM_VALUES);
        add_column(self, rows, 1, SUM_NOTHING);
    } else if (self->job == BENCH_CONTAINS) {
        add_column(self, divide_up(rows, 8), 1, SUM_BITS);
    } else {
        add_column(self, self->job == BENCH_COUNT ? rows : keywords, 8, SUM_VALUES);
    }
    return rig_place(self->where, self->columns, self->column_count, error);
}

static int compare_seconds(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

kws_status time_runs(timed_step step, void *context, const trial *plan, outcome *measured, kws_error *error) {
    double seconds[MOST_RUNS], spent = 0;
    int runs = 0;
    do {
        double start = clock_seconds();
        TRY(step(context, error));
        seconds[runs] = clock_seconds() - start;
        spent += seconds[runs++];
    } while (runs < MIN(plan->runs, MOST_RUNS) && (!plan->patience || spent < plan->patience));
    qsort(seconds, runs, sizeof *seconds, compare_seconds);
    measured->seconds = seconds[runs / 2];
    measured->runs = runs;
    return KWS_OK;
}

// The events of device rows are digested as those of host rows are: without the column that holds their total.
static kws_status digest_results(const call *self, digest *sum, kws_error *error) {
    if (self->job != BENCH_FIND)
        return rig_digest(self->where, self->columns, self->column_count, sum, error);
    digest total;
    TRY(rig_digest(self->where, self->columns + 4, 1, &total, error));
    TRY(rig_digest(self->where, self->columns, 4, sum, error));
    sum->total = total.total;
    return KWS_OK;
}

static kws_status warm_and_time(call *self, const trial *plan, outcome *measured, kws_error *error) {
    int32_t keywords = kws_keyword_count(plan->dictionary);
    TRY(place_results(self, 0, keywords, error));
    self->received = &measured->results;
    TRY(make_call(self, error));
    self->received = nullptr;
    if (self->job == BENCH_FIND && !streams_events(self)) { // the first call had no room, and gave only the total
        TRY(digest_results(self, &measured->results, error));
        TRY(place_results(self, measured->results.total, keywords, error));
    }
    TRY(kws_scanner_wait(self->scanner, error));
    kws_stats before = kws_scanner_stats(self->scanner);

    TRY(time_runs(make_call, self, plan, measured, error));

    TRY(kws_scanner_wait(self->scanner, error));
    kws_stats after = kws_scanner_stats(self->scanner);
    for (int engine = 0; engine < ENGINE_COUNT; engine++) {
        after.engine_bytes[engine] -= before.engine_bytes[engine];
        if (after.engine_bytes[engine] > after.engine_bytes[measured->engine])
            measured->engine = engine;
    }
    return streams_events(self) ? KWS_OK : digest_results(self, &measured->results, error);
}

static kws_status new_scanner(const rig *where, const trial *plan, bool counting, kws_scanner **made,
                              kws_error *error) {
    kws_scanner_options options = plan->scanner;
    options.stream = where->stream;
    options.count_work = counting;
    return kws_scanner_new(plan->dictionary, &options, made, error);
}

static kws_status count_work(call *self, const trial *plan, kws_stats *work, kws_error *error) {
    TRY(new_scanner(self->where, plan, true, &self->scanner, error));
    kws_status status = make_call(self, error);
    if (status == KWS_OK)
        status = kws_scanner_wait(self->scanner, error);
    *work = kws_scanner_stats(self->scanner);
    kws_scanner_free(self->scanner);
    return status;
}

kws_status measure(rig *where, const trial *plan, outcome *measured, kws_error *error) {
    *measured = (outcome){.bytes = where->rows.size};
    call self = {.where = where, .job = plan->job};
    TRY(new_scanner(where, plan, false, &self.scanner, error));
    kws_status status = warm_and_time(&self, plan, measured, error);
    kws_scanner_free(self.scanner);
    if (status == KWS_OK && plan->scanner.count_work)
        status = count_work(&self, plan, &measured->work, error);
    return status;
}

kws_status first_scan(const rig *where, const trial *plan, kws_error *error) {
    kws_scanner *scanner;
    TRY(new_scanner(where, plan, false, &scanner, error));
    kws_events events;
    kws_status status = kws_find(scanner, &where->head, &events, error);
    kws_scanner_free(scanner);
    return status;
}
