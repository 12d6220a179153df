// Indexing a batch on a GPU: the raw text goes there once, and only the records' spans come back.
#include "host/read/record_work.h"

static kws_status upload(gpu_buffer *to, const void *from, int64_t size, void *stream, kws_error *error) {
    TRY(gpu_reserve(to, (size_t)size + BATCH_PADDING, error));
    return gpu_copy(to->data, from, (size_t)size, stream, error);
}

static kws_status index_on_cpu(record_index *self, input *source, const input_batch *batch, void *stream,
                               kws_error *error) {
    TRY(records_index(self, source, batch, error));
    record_work *work = self->work;
    kws_rows *rows = &self->rows;
    TRY(upload(&work->gpu_text, rows->bytes, rows->size, stream, error));
    TRY(upload(&work->gpu_offsets, rows->offsets, (rows->count + 1) * (int64_t)sizeof(int32_t), stream, error));
    rows->bytes = work->gpu_text.data;
    rows->offsets = work->gpu_offsets.data;
    rows->memory = KWS_MEMORY_DEVICE;
    return gpu_stream_wait(stream, error);
}

kws_status records_index_on_gpu(record_index *self, input *source, const input_batch *batch, void *stream,
                                kws_error *error) {
    TRY(records_begin(self, source, batch, error));
    record_work *work = self->work;
    if (!work->indexer)
        TRY(gpu_indexer_new(&work->indexer, error));
    gpu_index index;
    TRY(upload(&work->gpu_text, batch->text, batch->size, stream, error));
    TRY(gpu_index_records(work->indexer, &source->format, work->gpu_text.data, batch->size, stream, &index, error));
    if (index.declined)
        return index_on_cpu(self, source, batch, stream, error);

    size_t span_bytes = (size_t)index.count * sizeof(record_span);
    work->pinned_spans.pinned = true;
    TRY(gpu_reserve(&work->pinned_spans, span_bytes + 1, error));
    TRY(gpu_copy(work->pinned_spans.data, index.spans, span_bytes, stream, error));
    if (source->format.paths)
        TRY(gpu_copy(work->seen.data, index.seen, (size_t)source->format.role_count, stream, error));
    TRY(gpu_stream_wait(stream, error));
    work->records = work->pinned_spans.data;
    self->rows = index.rows;
    self->count = index.count;
    self->lines = index.lines;
    records_end(self, source);
    return KWS_OK;
}
