// Times raw CSV or JSONL that is already on a GPU, to the events of one column.
// Each file's records are repeated to 1 GiB, and the count of events is checked against the CPU's.
#include <stdio.h>
#include <stdlib.h>

#include "device/records.h"
#include "device/runtime.h"
#include "host/read/list.h"
#include "host/read/reader.h"
#include "host/read/records.h"
#include "host/system.h"

enum {
    TEXT_BYTES = 1 << 30,
    RUNS = 7
};

typedef struct trial {
    kws_builder *builder;
    kws_dictionary *dictionary;
    kws_scanner *cpu, *gpu;
    input *source;
    input_batch batch;
    record_index records;
    gpu_indexer *indexer;
    gpu_buffer text;
    int64_t size, expected;
} trial;

static kws_status prepare(trial *self, const char *list, kws_error *error) {
    list_summary summary;
    TRY(kws_builder_new(&self->builder, error));
    TRY(list_read(list, &(list_options){}, self->builder, &summary, error));
    TRY(kws_builder_compile(self->builder, KWS_MATCH_ALL, &self->dictionary, error));
    TRY(kws_scanner_new(self->dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CPU}, &self->cpu, error));
    TRY(kws_scanner_new(self->dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA}, &self->gpu, error));
    return gpu_indexer_new(&self->indexer, error);
}

static kws_status upload(trial *self, const char *path, const char *const *column, kws_error *error) {
    input_close(self->source);
    const input_batch *batch = &self->batch;
    TRY(input_open(path, &(input_options){.columns = column, .column_count = 1}, &self->source, error));
    if (input_claim(self->source, TEXT_BYTES, &self->batch))
        input_load(self->source, &self->batch);
    if (!batch->size || batch->text[batch->size - 1] != '\n')
        return FAIL(error, KWS_ERROR_FORMAT, "%s: needs records, and a line end after the last", path);
    kws_events events;
    TRY(records_index(&self->records, self->source, batch, error));
    TRY(kws_find(self->cpu, &self->records.rows, &events, error));

    int64_t copies = divide_up(TEXT_BYTES, batch->size);
    self->size = copies * batch->size;
    self->expected = copies * events.count;
    TRY(gpu_reserve(&self->text, (size_t)self->size + BATCH_PADDING, error));
    for (int64_t at = 0; at < self->size; at += batch->size)
        TRY(gpu_copy((char *)self->text.data + at, at ? self->text.data : batch->text, (size_t)batch->size, nullptr,
                     error));
    return gpu_stream_wait(nullptr, error);
}

static kws_status time_once(trial *self, bool scan, double *seconds, kws_error *error) {
    gpu_index index;
    kws_events events = {.count = self->expected};
    double start = clock_seconds();
    TRY(gpu_index_records(self->indexer, &self->source->format, self->text.data, self->size, nullptr, &index, error));
    if (index.declined)
        return FAIL(error, KWS_ERROR_FORMAT, "these records are indexed on the CPU");
    TRY(scan ? kws_find(self->gpu, &index.rows, &events, error) : gpu_stream_wait(nullptr, error));
    *seconds = clock_seconds() - start;
    if (events.count != self->expected)
        return FAIL(error, KWS_ERROR_DEVICE, "%lld events, but the CPU has %lld", (long long)events.count,
                    (long long)self->expected);
    return KWS_OK;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static kws_status time_file(trial *self, const char *path, const char *const *column, kws_error *error) {
    TRY(upload(self, path, column, error));
    double seconds[2][RUNS];
    for (int scan = 0; scan < 2; scan++) {
        for (int i = 0; i < RUNS; i++)
            TRY(time_once(self, scan, &seconds[scan][i], error));
        qsort(seconds[scan], RUNS, sizeof(double), by_value);
    }
    printf("%s\t%.0f\t%.0f\t%lld\n", path, self->size / seconds[0][RUNS / 2] / 1e9,
           self->size / seconds[1][RUNS / 2] / 1e9, (long long)self->expected);
    return KWS_OK;
}

static kws_status run(trial *self, const char *const *arguments, kws_error *error) {
    TRY(prepare(self, arguments[1], error));
    puts("file\tindex_gb_per_s\tgb_per_s\tevents");
    for (arguments += 2; *arguments; arguments += 2)
        TRY(time_file(self, arguments[0], arguments + 1, error));
    return KWS_OK;
}

int main(int count, char **arguments) {
    static trial self; // the process ends with it
    kws_error error = {.message = "usage: kwscan-raw-records LIST (FILE COLUMN)..."};
    if (count >= 4 && count % 2 == 0 && run(&self, (const char *const *)arguments, &error) == KWS_OK)
        return 0;
    (void)fprintf(stderr, "%s\n", error.message);
    return 2;
}
