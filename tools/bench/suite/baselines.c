// The two ends of the scale on a GPU: the textbook kernel, and one that only reads.
#include "tools/bench/suite/baselines.h"

#include <stdlib.h>
#include <string.h>

#include "tools/bench/suite/peers.h"

typedef struct baseline_run {
    rig *where;
    automaton tables; // pointing into the GPU's memory
    column counts;
} baseline_run;

static void free_dfa(void *tables) {
    if (tables)
        automaton_free(tables);
    free(tables);
}

static kws_status compile_dfa(const sample *keywords, void **tables, size_t *size, kws_error *error) {
    automaton *made = *tables = calloc(1, sizeof *made);
    uint64_t *offsets = calloc(sample_count(keywords) + 1, sizeof *offsets);
    kws_status status = made && offsets ? KWS_OK : OUT_OF_MEMORY(error);
    if (status == KWS_OK) {
        memcpy(offsets + 1, keywords->ends.data, keywords->ends.size);
        status =
            automaton_init(made, (string_list){keywords->bytes.data, offsets, sample_count(keywords)}, false, error);
    }
    free(offsets);
    TRY(status);
    TRY(automaton_build(made, TABLE_DFA, error));
    *size = made->tables[TABLE_LINKS].size + made->tables[TABLE_DFA].size;
    return KWS_OK;
}

static kws_status run_block_row(void *context, kws_error *error) {
    baseline_run *run = context;
    void *stream = run->where->stream;
    TRY(gpu_fill(run->counts.values, 0, run->counts.count * sizeof(int64_t), stream, error));
    TRY(gpu_block_row(&run->tables, &run->where->rows, run->counts.values, stream, error));
    return rig_wait(run->where, error);
}

static kws_status measure_block_row(const void *tables, rig *where, const trial *plan, outcome *measured,
                                    kws_error *error) {
    static const table_id used[] = {TABLE_LINKS, TABLE_DFA};
    baseline_run run = {.where = where, .tables = *(const automaton *)tables};
    column columns[] = {{.count = where->rows.count, .width = 8, .counted = SUM_VALUES},
                        {.count = run.tables.tables[used[0]].size, .width = 1},
                        {.count = run.tables.tables[used[1]].size, .width = 1}};
    TRY(rig_place(where, columns, COUNT_OF(columns), error));
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        table *next = &run.tables.tables[used[i]];
        TRY(gpu_copy(columns[i + 1].values, next->data, next->size, where->stream, error));
        next->data = columns[i + 1].values;
    }
    run.counts = columns[0];
    TRY(rig_wait(where, error));
    TRY(time_runs(run_block_row, &run, plan, measured, error));
    return rig_digest(where, &run.counts, 1, &measured->results, error);
}

static kws_status run_read_only(void *context, kws_error *error) {
    baseline_run *run = context;
    TRY(gpu_read_only(run->where->rows.bytes, run->where->rows.size, run->counts.values, run->where->stream, error));
    return rig_wait(run->where, error);
}

static kws_status measure_read_only(const void *, rig *where, const trial *plan, outcome *measured, kws_error *error) {
    baseline_run run = {.where = where, .counts = {.count = 1, .width = 8}};
    TRY(rig_place(where, &run.counts, 1, error));
    return time_runs(run_read_only, &run, plan, measured, error);
}

const peer block_row_peer = {"block-row", KWS_MEMORY_DEVICE, true, compile_dfa, free_dfa, measure_block_row};
const peer read_only_peer = {"read-only", KWS_MEMORY_DEVICE, false, nullptr, nullptr, measure_read_only};
