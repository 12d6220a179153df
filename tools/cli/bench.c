// kwscan bench: gathers the rows of the inputs, and has tools/bench time the engines on them.
#include "tools/bench/compare.h"
#include "tools/cli/session.h"

static kws_status gather(const session *run, record_chunk *chunk, kws_error *error) {
    TRY(chunk_take_turn(chunk, error));
    return sample_add_rows(run->state, &chunk->records->rows, error);
}

kws_status run_bench(session *self, kws_error *error) {
    static const session_hooks hooks = {.scan = gather};
    const options *given = self->options;
    options reading = *given;
    reading.device = 1 + KWS_DEVICE_CPU;
    reading.engine = 0;
    session reader = {.options = &reading, .dictionary = self->dictionary, .began = self->began};
    sample rows = {};
    session_use(&reader, &hooks, &rows, nullptr);
    kws_status status = session_run(&reader, error);
    const comparison request = {.dictionary = self->dictionary,
                                .rows = &rows,
                                .size = given->size,
                                .job = choice_of(given->job),
                                .scanner = scanner_options(given)};
    if (status == KWS_OK)
        status = compare_engines(&request, stdout, error);
    sample_free(&rows);
    return status;
}
