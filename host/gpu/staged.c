#include "host/gpu/staged.h"

#include <string.h>

#include "automaton/rows.h"
#include "host/system.h"

// The card holds up to this many events of a batch. A denser batch is scanned again for each further part.
#define FEWEST_EVENTS (1 << 10)
#define USUAL_EVENTS (1 << 16)
#define MOST_EVENTS (1 << 22)
#define EVENTS_A_PIECE ((int64_t)(STAGE_PIECE_BYTES / EVENT_BYTES))
#define ALIGNMENT 256

// Sizes are rounded up to a power of two, as growing makes every stream on the card wait.
static kws_status reserve(gpu_buffer *self, int64_t size, kws_error *error) {
    int64_t rounded = 1 << 16;
    while (rounded < size && rounded < (64 << 20))
        rounded *= 2;
    return gpu_reserve(self, (size_t)MAX(size, rounded), error);
}

static void *carve(char **next, int64_t size) {
    void *part = *next;
    *next += round_up(size, ALIGNMENT);
    return part;
}

// Offsets go up as 32 bits, counted from the batch's first byte.
static kws_status upload_offsets(gpu_stage *stage, int32_t *device, const void *offsets, int32_t bits, int64_t count,
                                 int64_t base, kws_error *error) {
    const int64_t most = STAGE_PIECE_BYTES / sizeof *device;
    for (int64_t done = 0; done < count; done += most) {
        int64_t part = MIN(count - done, most);
        int32_t *pinned = stage_take(stage, part * sizeof *pinned);
        for (int64_t i = 0; i < part; i++)
            pinned[i] = (int32_t)(offset_at(offsets, bits, done + i) - base);
        TRY(stage_copy(stage, device + done, pinned, part * sizeof *pinned, error));
    }
    return KWS_OK;
}

static kws_status upload_rows(staged_scanner *self, const kws_rows *rows, kws_rows *uploaded, kws_error *error) {
    gpu_stage *stage = &self->stage;
    int64_t count = rows->count, base = row_start(rows, 0), size = row_end(rows, count - 1) - base;
    int64_t offsets_size = 4 * (count + 1), validity_size = divide_up(rows->validity_offset % 8 + count, 8);
    TRY(reserve(&self->rows, size + 2 * offsets_size + 2 * validity_size + 5 * ALIGNMENT, error));
    char *next = self->rows.data;
    void *bytes = carve(&next, size), *offsets = carve(&next, offsets_size);
    void *ends = rows->ends ? carve(&next, offsets_size) : nullptr;
    void *validity = rows->validity ? carve(&next, validity_size) : nullptr;
    void *skip = rows->skip ? carve(&next, validity_size) : nullptr;
    *uploaded = (kws_rows){.bytes = bytes,
                           .size = size,
                           .count = count,
                           .offsets = offsets,
                           .ends = ends,
                           .offset_bits = 32,
                           .memory = KWS_MEMORY_DEVICE,
                           .validity = validity,
                           .validity_offset = rows->validity_offset % 8,
                           .skip = skip};

    if (size)
        TRY(stage_upload(stage, bytes, (const char *)rows->bytes + base, size, error));
    TRY(upload_offsets(stage, offsets, rows->offsets, rows->offset_bits, count + !ends, base, error));
    if (ends)
        TRY(upload_offsets(stage, ends, rows->ends, rows->offset_bits, count, base, error));
    if (validity)
        TRY(stage_upload(stage, validity, rows->validity + rows->validity_offset / 8, validity_size, error));
    return skip ? stage_upload(stage, skip, rows->skip, divide_up(count, 8), error) : KWS_OK;
}

// Runs a job, and fetches the first `size` bytes of its results.
static kws_status run(staged_scanner *self, const scan_job *job, int64_t first_event, void *host, int64_t size,
                      kws_error *error) {
    TRY(gpu_scan(self->scanner, job, first_event, error));
    if (size <= STAGE_PIECE_BYTES) {
        void *pinned = stage_take(&self->stage, size);
        TRY(stage_copy(&self->stage, pinned, self->results.data, size, error));
        TRY(gpu_wait(self->scanner, &self->stats, error));
        memcpy(host, pinned, size);
        return KWS_OK;
    }
    TRY(gpu_wait(self->scanner, &self->stats, error));
    return stage_download(&self->stage, host, self->results.data, size, error);
}

static kws_status download_events(staged_scanner *self, const kws_events *device, const event_outlet *outlet,
                                  kws_error *error) {
    gpu_stage *stage = &self->stage;
    for (int64_t done = 0; done < device->count; done += EVENTS_A_PIECE) {
        double began = clock_seconds();
        kws_events from = slice_events(device, done, MIN(device->count - done, EVENTS_A_PIECE));
        kws_events to = events_in(stage_take(stage, from.count * EVENT_BYTES), from.count);
        TRY(stage_copy(stage, to.row, from.row, from.count * sizeof *to.row, error));
        TRY(stage_copy(stage, to.keyword_id, from.keyword_id, from.count * sizeof *to.keyword_id, error));
        TRY(stage_copy(stage, to.start, from.start, from.count * sizeof *to.start, error));
        TRY(stage_copy(stage, to.end, from.end, from.count * sizeof *to.end, error));
        TRY(gpu_stream_wait(stage->stream, error));
        self->stats.copy_seconds += clock_seconds() - began;
        TRY(outlet_put(outlet, &to, error));
    }
    return KWS_OK;
}

// A card that is nearly full holds fewer events at a time.
static kws_status reserve_events(staged_scanner *self, int64_t wanted, int64_t most, kws_error *error) {
    for (;;) {
        int64_t events = MIN(wanted, MAX(most >> self->refusals, FEWEST_EVENTS));
        kws_status status = reserve(&self->results, ALIGNMENT + events * (int64_t)EVENT_BYTES, error);
        if (status != KWS_ERROR_DEVICE_MEMORY || events <= FEWEST_EVENTS)
            return status;
        while (most >> self->refusals >= events)
            self->refusals++;
    }
}

static kws_status find_events(staged_scanner *self, scan_job *job, int64_t most, const event_outlet *outlet,
                              kws_error *error) {
    int64_t done = 0, total = USUAL_EVENTS;
    kws_stats counted = self->stats;
    for (bool first = true; first || done < total; first = false) {
        TRY(reserve_events(self, total - done, most, error));
        int64_t room = (int64_t)((self->results.capacity - ALIGNMENT) / EVENT_BYTES) / 64 * 64;
        job->total = self->results.data;
        job->room = events_in((char *)self->results.data + ALIGNMENT, room);
        TRY(run(self, job, done, &total, sizeof total, error));
        if (first)
            counted = self->stats;
        counted.kernel_seconds = self->stats.kernel_seconds;
        counted.copy_seconds = self->stats.copy_seconds;
        self->stats = counted; // text that is scanned again counts once
        job->room.count = MIN(total - done, room);
        TRY(download_events(self, &job->room, outlet, error));
        done += job->room.count;
    }
    return KWS_OK;
}

static kws_bounded bounded_in(char *memory, int64_t rows, int64_t capacity) {
    int64_t slots = rows * capacity;
    int32_t *columns = (int32_t *)(memory + round_up(9 * rows, ALIGNMENT));
    return (kws_bounded){
        capacity, columns, columns + slots, columns + 2 * slots, (int64_t *)memory, (uint8_t *)memory + 8 * rows};
}

// Slots past a row's events must stay as they were, so the results land elsewhere first.
static kws_status find_bounded(staged_scanner *self, scan_job *job, kws_error *error) {
    const kws_bounded to = job->bounded;
    int64_t rows = job->rows.count, size = round_up(9 * rows, ALIGNMENT) + 12 * rows * to.capacity;
    TRY(reserve(&self->results, size, error));
    TRY(buffer_reserve(&self->landing, size, error));
    job->bounded = bounded_in(self->results.data, rows, to.capacity);
    TRY(run(self, job, 0, self->landing.data, size, error));
    const kws_bounded from = bounded_in(self->landing.data, rows, to.capacity);
    memcpy(to.count, from.count, rows * sizeof *to.count);
    memcpy(to.code, from.code, rows);
    for (int64_t row = 0; row < rows; row++) {
        int64_t first = row * to.capacity, end = first + MIN(from.count[row], to.capacity);
        for (int64_t slot = first; slot < end; slot++) {
            to.keyword_id[slot] = from.keyword_id[slot];
            to.start[slot] = from.start[slot];
            to.end[slot] = from.end[slot];
        }
    }
    return KWS_OK;
}

// For jobs whose result is one array.
static kws_status fill_array(staged_scanner *self, scan_job *job, void *host, int64_t size, kws_error *error) {
    TRY(reserve(&self->results, size, error));
    job->bits = self->results.data;
    job->counts = self->results.data;
    return run(self, job, 0, host, size, error);
}

static kws_status count_by_keyword(staged_scanner *self, scan_job *job, int64_t keywords, kws_error *error) {
    int64_t *totals = job->counts;
    TRY(buffer_reserve(&self->landing, keywords * sizeof *totals, error));
    const int64_t *counts = self->landing.data;
    TRY(fill_array(self, job, self->landing.data, keywords * (int64_t)sizeof *totals, error));
    for (int64_t i = 0; i < keywords; i++)
        totals[i] += counts[i];
    return KWS_OK;
}

static kws_status open_scanner(staged_scanner *self, const staged_setup *setup, kws_error *error) {
    TRY(stage_open(&self->stage, error));
    kws_scanner_options options = *setup->options;
    options.stream = self->stage.stream;
    return self->scanner ? KWS_OK : gpu_scanner_new(setup->tables, &options, &self->scanner, error);
}

static kws_status scan(staged_scanner *self, const staged_setup *setup, const scan_job *host_job,
                       const event_outlet *outlet, kws_error *error) {
    TRY(open_scanner(self, setup, error));
    scan_job job = *host_job;
    double began = clock_seconds();
    if (job.rows.memory == KWS_MEMORY_HOST)
        TRY(upload_rows(self, &host_job->rows, &job.rows, error));
    self->stats.copy_seconds += clock_seconds() - began;
    switch (job.kind) {
    case JOB_EVENTS:
        return find_events(self, &job, MIN(setup->most_batch_bytes / 4, MOST_EVENTS), outlet, error);
    case JOB_BOUNDED:
        return find_bounded(self, &job, error);
    case JOB_CONTAINS:
        return fill_array(self, &job, job.bits, divide_up(job.rows.count, 8), error);
    case JOB_COUNT_BY_ROW:
        return fill_array(self, &job, job.counts, job.rows.count * (int64_t)sizeof *job.counts, error);
    default:
        return count_by_keyword(self, &job, setup->keyword_count, error);
    }
}

kws_status staged_scan(staged_scanner *self, const staged_setup *setup, const scan_job *job, const event_outlet *outlet,
                       kws_error *error) {
    gpu_caller previous = {};
    TRY(gpu_enter(setup->options->device_index, &previous, error));
    kws_status status = scan(self, setup, job, outlet, error);
    if (status != KWS_OK && self->stage.stream) // nothing may still be running when the batch is tried again
        (void)gpu_stream_wait(self->stage.stream, nullptr);
    gpu_leave(previous);
    return status;
}

void staged_scanner_free(staged_scanner *self, int device_index) {
    if (!self->stage.stream)
        return;
    gpu_caller previous = {};
    bool entered = gpu_enter(device_index, &previous, nullptr) == KWS_OK;
    gpu_scanner_free(self->scanner);
    stage_close(&self->stage);
    gpu_release(&self->rows);
    gpu_release(&self->results);
    if (entered)
        gpu_leave(previous);
    buffer_free(&self->landing);
    *self = (staged_scanner){};
}
