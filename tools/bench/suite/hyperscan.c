// Hyperscan on one core, in its two modes: a call for the whole text, with line feeds between the rows, or for each
// row.
#include <hs.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "automaton/rows.h"
#include "tools/bench/suite/peers.h"

typedef struct hyperscan_run {
    const hs_database_t *database;
    hs_scratch_t *scratch;
    kws_rows rows;
    unsigned long long events;
} hyperscan_run;

static kws_status compile(const sample *keywords, void **tables, size_t *size, kws_error *error) {
    int64_t count = sample_count(keywords), length;
    const char **starts = calloc(count, sizeof *starts);
    size_t *lengths = calloc(count, sizeof *lengths);
    unsigned *ids = calloc(count, sizeof *ids);
    kws_status status = starts && lengths && ids ? KWS_OK : OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < count && status == KWS_OK; i++) {
        starts[i] = sample_at(keywords, i, &length);
        lengths[i] = length;
        ids[i] = i;
    }
    hs_database_t *database = nullptr;
    hs_compile_error_t *fault = nullptr;
    if (status == KWS_OK && hs_compile_lit_multi(starts, nullptr, ids, lengths, count, HS_MODE_BLOCK, nullptr,
                                                 &database, &fault) != HS_SUCCESS)
        status = FAIL(error, KWS_ERROR_KEYWORD, "Hyperscan: %s", fault->message);
    if (status == KWS_OK)
        hs_database_size(database, size);
    *tables = database;
    hs_free_compile_error(fault);
    free(starts);
    free(lengths);
    free(ids);
    return status;
}

static void free_database(void *tables) {
    hs_free_database(tables);
}

static int count_match(unsigned, unsigned long long, unsigned long long, unsigned, void *events) {
    ++*(unsigned long long *)events;
    return 0;
}

static kws_status scan(void *context, kws_error *error) {
    hyperscan_run *run = context;
    run->events = 0;
    for (int64_t row = 0; row < run->rows.count; row++) {
        int64_t start = row_start(&run->rows, row), size = row_end(&run->rows, row) - start;
        if (size > UINT_MAX || hs_scan(run->database, (const char *)run->rows.bytes + start, size, 0, run->scratch,
                                       count_match, &run->events) != HS_SUCCESS)
            return FAIL(error, KWS_ERROR_ARGUMENT, "Hyperscan cannot scan this text");
    }
    return KWS_OK;
}

static kws_status time_scans(const void *tables, const kws_rows *rows, const trial *plan, outcome *measured,
                             kws_error *error) {
    hyperscan_run run = {.database = tables, .rows = *rows};
    if (hs_alloc_scratch(run.database, &run.scratch) != HS_SUCCESS)
        return OUT_OF_MEMORY(error);
    kws_status status = time_runs(scan, &run, plan, measured, error);
    measured->results.total = run.events;
    hs_free_scratch(run.scratch);
    return status;
}

static kws_status measure_rows(const void *tables, rig *where, const trial *plan, outcome *measured, kws_error *error) {
    return time_scans(tables, &where->rows, plan, measured, error);
}

static kws_status measure_buffer(const void *tables, rig *where, const trial *plan, outcome *measured,
                                 kws_error *error) {
    const kws_rows *rows = &where->rows;
    int64_t bounds[] = {0, rows->size + rows->count};
    column text = {.count = bounds[1], .width = 1};
    TRY(rig_place(where, &text, 1, error));
    for (int64_t row = 0; row < rows->count; row++) {
        int64_t start = row_start(rows, row);
        char *end =
            mempcpy((char *)text.values + start + row, (const char *)rows->bytes + start, row_end(rows, row) - start);
        *end = '\n';
    }
    measured->bytes = bounds[1];
    kws_rows whole = {.bytes = text.values, .size = bounds[1], .count = 1, .offsets = bounds, .offset_bits = 64};
    return time_scans(tables, &whole, plan, measured, error);
}

const peer hyperscan_buffer_peer = {"hyperscan", KWS_MEMORY_HOST, true, compile, free_database, measure_buffer};
const peer hyperscan_rows_peer = {"hyperscan-rows", KWS_MEMORY_HOST, true, compile, free_database, measure_rows};
