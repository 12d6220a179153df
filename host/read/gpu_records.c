// Indexing a batch on a GPU: the raw text goes there once, and only the records' spans come back.
#include "host/read/record_work.h"

static kws_status try_gpu(record_index *self, const record_format *format, bool *declined, kws_error *error) {
    record_work *work = self->work;
    gpu_stage *stage = &work->stage;
    int64_t size = work->text.size;
    TRY(stage_open(stage, error));
    if (!work->indexer)
        TRY(gpu_indexer_new(&work->indexer, error));
    TRY(gpu_reserve(&work->gpu_text, (size_t)size + BATCH_PADDING, error));
    TRY(stage_upload(stage, work->gpu_text.data, work->text.bytes, (size_t)size, error));
    gpu_index index;
    TRY(gpu_index_records(work->indexer, format, work->gpu_text.data, size, stage->stream, &index, error));
    *declined = index.declined;
    if (index.declined)
        return KWS_OK;

    size_t span_bytes = (size_t)index.count * sizeof(record_span);
    TRY(buffer_reserve(&work->spans, span_bytes, error));
    TRY(stage_download(stage, work->spans.data, index.spans, span_bytes, error));
    if (format->paths)
        TRY(stage_download(stage, work->seen.data, index.seen, (size_t)format->role_count, error));
    self->rows = index.rows;
    self->count = index.count;
    self->lines = index.lines;
    return gpu_stream_wait(stage->stream, error); // the rows may be scanned on any stream
}

kws_status records_index_on_gpu(record_index *self, input *source, const input_batch *batch, int device_index,
                                kws_error *error) {
    if (source->facts.format != INPUT_CSV && source->facts.format != INPUT_JSONL)
        return records_index(self, source, batch, error);
    TRY(records_begin(self, source, batch, error));
    self->work->device_index = device_index;
    gpu_caller previous = {};
    TRY(gpu_enter(device_index, &previous, error));
    bool declined = false;
    kws_error cause;
    kws_status status = try_gpu(self, &source->format, &declined, &cause);
    gpu_leave(previous);
    if (status == KWS_ERROR_DEVICE_MEMORY) // leave the little there is to the scanner
        free_gpu_work(self->work);
    if (declined || status == KWS_ERROR_DEVICE_MEMORY)
        return records_index(self, source, batch, error);
    if (status != KWS_OK)
        return FAIL(error, status, "%s", cause.message);
    records_end(self, source);
    return KWS_OK;
}

void free_gpu_work(record_work *self) {
    if (!self->stage.stream)
        return;
    gpu_caller previous = {};
    bool entered = gpu_enter(self->device_index, &previous, nullptr) == KWS_OK;
    stage_close(&self->stage);
    gpu_indexer_free(self->indexer);
    self->indexer = nullptr;
    gpu_release(&self->gpu_text);
    if (entered)
        gpu_leave(previous);
}
