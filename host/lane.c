#include "host/lane.h"

#include <string.h>

#include "host/scanner.h"
#include "host/system.h"

// Stands before an outlet. It counts events, and drops those that a GPU delivered before it failed.
typedef struct relay {
    lane *lane;
    const event_outlet *outlet;
    int64_t seen, passed;
    kws_status status;
    kws_error *error;
} relay;

static kws_status pass_on(void *context, const kws_events *events, kws_error *error) {
    relay *self = context;
    int64_t repeated = MIN(self->passed - self->seen, events->count);
    kws_events fresh = slice_events(events, repeated, events->count - repeated);
    self->seen += events->count;
    self->passed += fresh.count;
    double began = clock_seconds();
    kws_status status = outlet_put(self->outlet, &fresh, error);
    self->lane->outlet_seconds += clock_seconds() - began;
    return status;
}

static int receive_from_cpu(void *context, const kws_events *events) {
    relay *self = context;
    self->status = pass_on(self, events, self->error);
    return self->status != KWS_OK;
}

static kws_status find_on_cpu(lane *self, const scan_job *job, relay *events, kws_error *error) {
    event_list *list = events->outlet->list;
    if (list && !events->passed) {
        int64_t before = list->events.count;
        TRY(cpu_find(self->cpu, job, list, error));
        events->passed = list->events.count - before;
        return KWS_OK;
    }
    kws_error own; // so that the engine's "stopped" doesn't replace the outlet's reason
    events->seen = 0;
    kws_status status = cpu_find_each(self->cpu, job, receive_from_cpu, events, &own);
    if (status == KWS_OK || events->status != KWS_OK)
        return events->status;
    return FAIL(error, status, "%s", own.message);
}

static kws_status open_batch(lane *self, batch_job *slice, const scan_job *whole, batch part, kws_error *error) {
    batch_job_init(slice, whole, part);
    return whole->rows.views.views ? gather_views(&self->gathered, &slice->job.rows, part.bytes, error) : KWS_OK;
}

static kws_status scan_on_cpu(lane *self, const scan_job *whole, batch part, relay *events, kws_error *error) {
    if (!self->cpu) {
        kws_scanner_options options = self->setup->options;
        if (self->is_helper)
            options.should_stop = nullptr;
        TRY(cpu_scanner_new(self->setup->dictionary, &options, &self->cpu, error));
    }
    batch_job slice;
    TRY(open_batch(self, &slice, whole, part, error));
    if (events->passed) // by a GPU, which gives every event
        slice.job.detail = DETAIL_ALL;
    if (whole->kind == JOB_EVENTS)
        return find_on_cpu(self, &slice.job, events, error);
    TRY(cpu_scan(self->cpu, &slice.job, error));
    batch_job_finish(&slice, whole, part);
    return KWS_OK;
}

static staged_setup setup_for_gpu(const lane *self, const gpu_matcher *tables) {
    const scan_setup *setup = self->setup;
    return (staged_setup){tables, &setup->options, kws_keyword_count(setup->dictionary),
                          device_plan_gpu_batch(setup->plan)};
}

static kws_status scan_on_gpu(lane *self, const scan_job *whole, batch part, const gpu_matcher *tables, relay *events,
                              kws_error *error) {
    const staged_setup setup = setup_for_gpu(self, tables);
    batch_job slice;
    TRY(open_batch(self, &slice, whole, part, error));
    events->seen = 0;
    TRY(staged_scan(&self->gpu, &setup, &slice.job, &(event_outlet){.handle = pass_on, .context = events}, error));
    batch_job_finish(&slice, whole, part);
    self->gpu_bytes += part.bytes;
    return KWS_OK;
}

// A card that is nearly full gets smaller batches. One that fails hands over to the CPU, if the plan allows that.
static kws_status try_gpu(lane *self, const scan_job *job, batch rest, const gpu_matcher *tables, relay *events,
                          kws_error *error) {
    kws_error own; // the caller's is filled only on failure
    // Threads that took more than their share of the card's memory would leave the others none.
    int64_t share = MAX(device_plan_gpu_batch(self->setup->plan), 1 << 16);
    while (rest.first < rest.end) {
        batch part = cut_batch(job, rest, share);
        relay part_events = {.lane = self, .outlet = events->outlet, .error = &own};
        kws_status status = tables ? scan_on_gpu(self, job, part, tables, &part_events, &own) : KWS_ERROR_NO_DEVICE;
        if (status == KWS_ERROR_DEVICE_MEMORY && !part_events.passed && part.end - part.first > 1) {
            share = MIN(share, part.bytes + 4 * (part.end - part.first)) / 2;
            continue;
        }
        if (device_plan_fall_back(self->setup->plan, status)) {
            tables = nullptr;
            status = scan_on_cpu(self, job, part, &part_events, &own);
        }
        if (status != KWS_OK)
            return FAIL(error, status, "%s", own.message);
        events->passed += part_events.passed;
        rest.first = part.end;
        share = tables ? MAX(share, 1 << 12) : INT32_MAX;
    }
    return KWS_OK;
}

kws_status lane_scan(lane *self, const scan_job *job, batch part, const gpu_matcher *tables, const event_outlet *outlet,
                     kws_error *error) {
    relay events = {.lane = self, .outlet = outlet, .error = error};
    TRY(tables ? try_gpu(self, job, part, tables, &events, error) : scan_on_cpu(self, job, part, &events, error));
    self->bytes += part.bytes;
    self->rows += part.end - part.first;
    self->events += events.passed;
    return KWS_OK;
}

kws_status lane_scan_uploaded(lane *self, const scan_job *job, const event_outlet *outlet, kws_error *error) {
    const staged_setup setup = setup_for_gpu(self, device_plan_choose(self->setup->plan));
    if (job->kind == JOB_COUNT_BY_KEYWORD)
        memset(job->counts, 0, setup.keyword_count * sizeof *job->counts);
    relay events = {.lane = self, .outlet = outlet};
    if (job->rows.count)
        TRY(staged_scan(&self->gpu, &setup, job, &(event_outlet){.handle = pass_on, .context = &events}, error));
    self->events += events.passed;
    self->bytes += job->rows.size;
    self->gpu_bytes += job->rows.size;
    self->rows += job->rows.count;
    return KWS_OK;
}

void lane_add_stats(const lane *self, kws_stats *stats) {
    kws_stats own = self->gpu.stats;
    own.bytes = self->bytes;
    own.rows = self->rows;
    own.gpu_bytes = self->gpu_bytes;
    if (self->cpu)
        cpu_add_stats(self->cpu, &own);
    add_stats(stats, &own);
}

void lane_free(lane *self) {
    cpu_scanner_free(self->cpu);
    gathered_views_free(&self->gathered);
    staged_scanner_free(&self->gpu, self->setup->options.device_index);
}
