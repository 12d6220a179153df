#include "host/gpu/resident.h"

#include "host/gpu/tables.h"
#include "host/outlet.h"

#define TOTAL_BYTES 256
#define FEWEST_EVENTS (1 << 16)

// On success, the caller must call gpu_leave.
static kws_status enter(resident_scanner *self, gpu_caller *previous, kws_error *error) {
    const kws_scanner_options *options = self->options;
    if (options->device == KWS_DEVICE_CPU)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the rows are on a GPU, but the scanner's device is the CPU");
    const gpu_matcher *tables = nullptr;
    if (!self->scanner)
        TRY(gpu_tables_get(self->dictionary, options->device_index, options->engine, &tables, error));
    TRY(gpu_enter(options->device_index, previous, error));
    gpu_respect_capture(*previous, options->stream);
    kws_status status = self->scanner ? KWS_OK : gpu_scanner_new(tables, options, &self->scanner, error);
    if (status != KWS_OK)
        gpu_leave(*previous);
    return status;
}

static void count_rows(resident_scanner *self, const kws_rows *rows) {
    self->stats.rows += rows->count;
    self->stats.bytes += rows->size;
    self->stats.gpu_bytes += rows->size;
}

kws_status resident_scan(resident_scanner *self, const scan_job *job, kws_error *error) {
    gpu_caller previous = {};
    TRY(enter(self, &previous, error));
    kws_status status = gpu_scan(self->scanner, job, 0, error);
    gpu_leave(previous);
    if (status == KWS_OK)
        count_rows(self, &job->rows);
    return status;
}

static kws_status find_with_room(resident_scanner *self, scan_job *job, int64_t fewest, int64_t *total,
                                 kws_stats *stats, kws_error *error) {
    TRY(gpu_reserve(&self->events, TOTAL_BYTES + round_up(fewest, 64) * EVENT_BYTES, error));
    int64_t room = (int64_t)((self->events.capacity - TOTAL_BYTES) / EVENT_BYTES) / 64 * 64;
    job->total = self->events.data;
    job->room = events_in((char *)self->events.data + TOTAL_BYTES, room);
    TRY(gpu_scan(self->scanner, job, 0, error));
    TRY(gpu_copy(total, job->total, sizeof *total, self->options->stream, error));
    return gpu_wait(self->scanner, stats, error);
}

// Scans into the room there is, and again if that was too little.
static kws_status find(resident_scanner *self, scan_job job, kws_events *events, kws_error *error) {
    int64_t total = 0;
    kws_stats repeated = {};
    TRY(find_with_room(self, &job, FEWEST_EVENTS, &total, &self->stats, error));
    if (total > job.room.count)
        TRY(find_with_room(self, &job, total, &total, &repeated, error));
    self->stats.kernel_seconds += repeated.kernel_seconds;
    count_rows(self, &job.rows);
    *events = slice_events(&job.room, 0, total);
    return KWS_OK;
}

kws_status resident_find(resident_scanner *self, const scan_job *job, kws_events *events, kws_error *error) {
    gpu_caller previous = {};
    TRY(enter(self, &previous, error));
    kws_status status = find(self, *job, events, error);
    gpu_leave(previous);
    return status;
}

kws_status resident_split_lines(resident_scanner *self, const void *bytes, int64_t size, kws_rows *rows,
                                kws_error *error) {
    gpu_caller previous = {};
    TRY(enter(self, &previous, error));
    kws_status status = gpu_split_lines(self->scanner, bytes, size, rows, error);
    gpu_leave(previous);
    return status;
}

kws_status resident_wait(resident_scanner *self, kws_error *error) {
    if (!self->scanner)
        return KWS_OK;
    gpu_caller previous = {};
    TRY(enter(self, &previous, error));
    kws_status status = gpu_wait(self->scanner, &self->stats, error);
    gpu_leave(previous);
    return status;
}

void resident_scanner_free(resident_scanner *self) {
    if (!self->scanner)
        return;
    gpu_caller previous = {};
    bool entered = enter(self, &previous, nullptr) == KWS_OK;
    gpu_scanner_free(self->scanner);
    gpu_release(&self->events);
    if (entered)
        gpu_leave(previous);
}
