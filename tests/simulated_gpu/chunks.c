// The command's pipeline on a GPU.
#include <string.h>
#include <unistd.h>

#include "host/pipeline/pipeline.h"
#include "tests/simulated_gpu/simulator.h"
#include "tests/support/reading.h"

// As `kwscan count` does: one row, which no scanner can cut.
static kws_status count_as_one_row(void *, record_chunk *chunk, bool *done, kws_error *error) {
    const int32_t offsets[] = {0, (int32_t)chunk->size};
    const kws_rows row = {chunk->text, chunk->size, 1, offsets, .offset_bits = 32};
    *done = true;
    return kws_count_by_row(chunk->scanner, &row, &chunk->tally->events, error);
}

// The task's other steps do nothing.

static kws_status prepare(void *, input_source *, kws_scanner *, kws_error *) {
    return KWS_OK;
}

static kws_status begin(void *, const input_source *, kws_error *) {
    return KWS_OK;
}

static kws_status end(void *, const input_source *, const kws_error *, kws_error *) {
    return KWS_OK;
}

static void advance(void *, const input_source *, const tally *) {
}

static void retire(void *, void *) {
}

Test(chunks, fit_a_card_that_is_nearly_full) {
    enum {
        LINES = 1000000
    };
    buffer text = {};
    for (int i = 0; i < LINES; i++)
        append(&text, "a word or two\n", strlen("a word or two\n"));
    enter_scratch_folder();
    write_file("lines.txt", text.data, text.size);
    file_list files = {};
    MUST(file_list_add(&files, "lines.txt", false, &error));
    kws_dictionary *dictionary = nullptr;
    MUST(kws_compile((const char *[]){"word"}, nullptr, 1, 0, &dictionary, &error));

    simulator.card_bytes = 3 << 20;
    const pipeline_setup setup = {dictionary, {.device = KWS_DEVICE_CUDA, .threads = 2}, .files = &files};
    const pipeline_task task = {
        .prepare = prepare, .skim = count_as_one_row, .begin = begin, .advance = advance, .end = end, .retire = retire};
    pipeline_report report = {};
    MUST(pipeline_run(&setup, &task, &report, &error));
    cr_assert_eq(report.total.events, LINES);
    cr_assert_eq(report.stats.gpu_bytes, (int64_t)text.size);

    kws_dictionary_free(dictionary);
    file_list_free(&files);
    buffer_free(&text);
    unlink("lines.txt");
}
