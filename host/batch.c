#include "host/batch.h"

#include <inttypes.h>

#include "host/views.h"

static int64_t within_buffer(const kws_rows *rows, int64_t offset) {
    return MIN(MAX(offset, 0), rows->size);
}

static batch measure_batch(const kws_rows *rows, int64_t first, int64_t end) {
    batch part = {first, end, 0};
    if (rows->views.views)
        for (int64_t row = first; row < end; row++)
            part.bytes += view_at(rows, row)->length;
    else if (first < end)
        part.bytes = MAX(within_buffer(rows, row_end(rows, end - 1)) - within_buffer(rows, row_start(rows, first)), 0);
    return part;
}

batch whole_batch(const kws_rows *rows) {
    if (!rows->views.views || rows->count <= MEASURED_VIEWS)
        return measure_batch(rows, 0, rows->count);
    const int64_t samples = 256, step = rows->count / samples;
    int64_t bytes = 0;
    for (int64_t i = 0; i < samples; i++)
        bytes += MIN(view_at(rows, i * step + i % step)->length, KWS_MAX_ROW_BYTES);
    return (batch){0, rows->count, bytes * step};
}

// The rows from `first` on, and before `end`, that fit in `most_bytes`.
static batch fitting_rows(const kws_rows *rows, int64_t first, int64_t end, int64_t most_bytes) {
    if (!rows->views.views) {
        int64_t start = within_buffer(rows, row_start(rows, first));
        return measure_batch(rows, first,
                             row_ending_after(rows, first, end, start + MIN(most_bytes, rows->size - start)));
    }
    batch part = {first, first, 0};
    while (part.end < end && part.bytes + view_at(rows, part.end)->length <= most_bytes)
        part.bytes += view_at(rows, part.end++)->length;
    return part;
}

batch cut_batch(const scan_job *job, batch rest, int64_t most_bytes) {
    const kws_rows *rows = &job->rows;
    int64_t most_rows = most_bytes / 4 / (job->kind == JOB_BOUNDED ? MAX(job->bounded.capacity, 1) : 1);
    batch part = fitting_rows(rows, rest.first, rest.first + MIN(most_rows, rest.end - rest.first), most_bytes);
    int64_t byte_end = round_up(rest.first + 1, 8);
    if (part.end == part.first)
        return measure_batch(rows, part.first, part.first + 1);
    if (part.end <= byte_end || (part.first % 8 == 0 && part.end == rows->count))
        return part;
    int64_t end = part.first % 8 ? byte_end : part.end - part.end % 8;
    if (!rows->views.views)
        return measure_batch(rows, part.first, end);
    return (batch){part.first, end, part.bytes - measure_batch(rows, end, part.end).bytes};
}

// Whether each of `to` is at least 0, and from 0 to just under 1 GiB above its partner in `from`.
// The loops have no branches, so that compilers vectorise them.
static bool steps_are_small(const void *from, const void *to, int32_t offset_bits, int64_t count) {
    if (offset_bits == 32) {
        const uint32_t *low = from, *high = to;
        uint32_t bits = 0;
        for (int64_t i = 0; i < count; i++)
            bits |= (high[i] - low[i]) | high[i] >> 1;
        return bits < KWS_MAX_ROW_BYTES;
    }
    const uint64_t *low = from, *high = to;
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; i++)
        bits |= (high[i] - low[i]) | high[i] >> 33;
    return bits < KWS_MAX_ROW_BYTES;
}

static const void *offsets_from(const kws_rows *rows, const void *offsets, int64_t row) {
    return (const char *)offsets + row * (rows->offset_bits / 8);
}

static bool is_plainly_sound(const kws_rows *rows, batch part, int64_t floor) {
    int64_t count = part.end - part.first;
    if (row_start(rows, part.first) < floor || row_end(rows, part.end - 1) > rows->size)
        return false;
    const void *starts = offsets_from(rows, rows->offsets, part.first);
    const void *next_starts = offsets_from(rows, starts, 1);
    if (!rows->ends)
        return steps_are_small(starts, next_starts, rows->offset_bits, count);
    const void *ends = offsets_from(rows, rows->ends, part.first);
    return steps_are_small(starts, ends, rows->offset_bits, count) &&
           steps_are_small(ends, next_starts, rows->offset_bits, count - 1);
}

kws_status check_batch(const kws_rows *rows, batch part, kws_error *error) {
    if (rows->views.views)
        return check_views(rows, part.first, part.end, error);
    int64_t floor = part.first ? MAX(row_end(rows, part.first - 1), 0) : 0;
    if (part.first == part.end || is_plainly_sound(rows, part, floor))
        return KWS_OK;
    for (int64_t row = part.first; row < part.end; row++) {
        int64_t start = row_start(rows, row), end = row_end(rows, row);
        kws_status status = check_row(floor, start, end, rows->size);
        if (status == KWS_ERROR_LIMIT)
            return FAIL(error, status, "row %" PRId64 " is over the limit of 1 GiB", row);
        if (status != KWS_OK)
            return FAIL(error, status,
                        "row %" PRId64 " has bad offsets: it runs from %" PRId64 " to %" PRId64
                        ", but must run upwards between %" PRId64 " and %" PRId64,
                        row, start, end, floor, rows->size);
        floor = end;
    }
    return KWS_OK;
}

static bool shares_a_byte(const kws_rows *rows, batch part) {
    return part.first % 8 || (part.end % 8 && part.end < rows->count);
}

static void slice_bounded(kws_bounded *bounded, int64_t first) {
    if (bounded->capacity) {
        bounded->keyword_id += first * bounded->capacity;
        bounded->start += first * bounded->capacity;
        bounded->end += first * bounded->capacity;
    }
    bounded->count += first;
    bounded->code += first;
}

void skip_outputs(scan_job *job, int64_t rows) {
    job->first_row += rows;
    if (job->kind == JOB_CONTAINS)
        job->bits += divide_up(rows, 8);
    else if (job->kind == JOB_COUNT_BY_ROW)
        job->counts += rows;
    else if (job->kind == JOB_BOUNDED)
        slice_bounded(&job->bounded, rows);
}

void batch_job_init(batch_job *self, const scan_job *whole, batch part) {
    *self = (batch_job){.job = *whole};
    scan_job *job = &self->job;
    kws_rows *rows = &job->rows;
    rows->count = part.end - part.first;
    if (rows->views.views) {
        rows->views.views = (const string_view *)rows->views.views + part.first;
    } else {
        rows->offsets = offsets_from(rows, rows->offsets, part.first);
        rows->ends = rows->ends ? offsets_from(rows, rows->ends, part.first) : nullptr;
    }
    rows->validity_offset += part.first;
    skip_outputs(job, part.first);

    bool shares = shares_a_byte(&whole->rows, part);
    if (rows->skip) {
        self->skip = rows->skip[part.first / 8] >> part.first % 8;
        rows->skip = shares ? &self->skip : rows->skip + part.first / 8;
    }
    if (job->kind == JOB_CONTAINS && shares)
        job->bits = &self->bits;
}

void batch_job_finish(const batch_job *self, const scan_job *whole, batch part) {
    if (self->bits)
        __atomic_fetch_or(&whole->bits[part.first / 8], (uint8_t)(self->bits << part.first % 8), __ATOMIC_RELAXED);
}
