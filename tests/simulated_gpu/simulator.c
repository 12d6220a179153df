#include "tests/simulated_gpu/simulator.h"

#include <string.h>

#include "device/gpu.h"
#include "device/runtime.h"
#include "host/cpu/cpu.h"
#include "host/dictionary.h"
#include "host/outlet.h"
#include "tests/support/must.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

simulator_state simulator = {.card_bytes = 1L << 36};

struct gpu_matcher {
    const kws_dictionary *dictionary;
};

struct gpu_scanner {
    cpu_scanner *engines;
    int32_t keyword_count;
    buffer *stream;
};

// A copy, or a scan if `scanner` is set.
typedef struct operation {
    void *to;
    const void *from;
    size_t size;
    gpu_scanner *scanner;
    scan_job job;
    int64_t first_event;
} operation;

static kws_status maybe_fail(kws_error *error) {
    if (++simulator.calls == simulator.failing_call)
        return FAIL(error, KWS_ERROR_DEVICE, "the GPU failed on purpose");
    return KWS_OK;
}

static void *take(size_t size) {
    simulator.live_allocations++;
    simulator.allocations_so_far++;
    return allocate(size);
}

static void give_back(void *memory) {
    simulator.live_allocations -= memory != nullptr;
    free(memory);
}

static void run_scan(const operation *step) {
    const scan_job *job = &step->job;
    if (job->kind == JOB_COUNT_BY_KEYWORD)
        memset(job->counts, 0, step->scanner->keyword_count * sizeof *job->counts);
    if (job->kind != JOB_EVENTS) {
        MUST(cpu_scan(step->scanner->engines, job, &error));
        return;
    }
    event_list all = {};
    MUST(cpu_find(step->scanner->engines, job, &all, &error));
    *job->total = all.events.count;
    int64_t count = MIN(all.events.count - step->first_event, job->room.count);
    if (count > 0) {
        kws_events part = slice_events(&all.events, step->first_event, count);
        copy_events(&job->room, 0, &part);
    }
    event_list_free(&all);
}

kws_status __wrap_gpu_enter(int, gpu_caller *, kws_error *error) {
    simulator.starts++;
    return maybe_fail(error);
}

void __wrap_gpu_leave(gpu_caller) {
}

kws_status __wrap_gpu_free_bytes(size_t *size, kws_error *error) {
    *size = simulator.card_bytes - simulator.bytes_in_use;
    return maybe_fail(error);
}

void __wrap_gpu_release(gpu_buffer *self) {
    simulator.bytes_in_use -= self->pinned ? 0 : (long)self->capacity;
    give_back(self->data);
    self->data = nullptr;
    self->capacity = 0;
}

kws_status __wrap_gpu_reserve(gpu_buffer *self, size_t size, kws_error *error) {
    if (self->data && size <= self->capacity)
        return KWS_OK;
    __wrap_gpu_release(self);
    TRY(maybe_fail(error));
    long wanted = self->pinned ? 0 : (long)size;
    if (atomic_fetch_add(&simulator.bytes_in_use, wanted) + wanted > simulator.card_bytes && wanted) {
        simulator.bytes_in_use -= wanted;
        return FAIL(error, KWS_ERROR_DEVICE_MEMORY, "the GPU is out of memory");
    }
    self->data = take(size);
    self->capacity = size;
    return KWS_OK;
}

kws_status __wrap_gpu_stream_new(void **stream, kws_error *error) {
    TRY(maybe_fail(error));
    *stream = take(sizeof(buffer));
    return KWS_OK;
}

void __wrap_gpu_stream_free(void *stream) {
    buffer_free(stream);
    give_back(stream);
}

kws_status __wrap_gpu_stream_wait(void *stream, kws_error *error) {
    buffer *queue = stream;
    for (int64_t i = 0; i < ITEM_COUNT(queue, operation); i++) {
        const operation *step = (const operation *)queue->data + i;
        if (step->scanner)
            run_scan(step);
        else
            memcpy(step->to, step->from, step->size);
    }
    queue->size = 0;
    return maybe_fail(error);
}

kws_status __wrap_gpu_copy(void *to, const void *from, size_t size, void *stream, kws_error *error) {
    TRY(maybe_fail(error));
    APPEND_ITEM(stream, operation, .to = to, .from = from, .size = size);
    return KWS_OK;
}

kws_status __wrap_gpu_matcher_new(const matcher *source, const regex_set *, kws_engine, gpu_matcher **made,
                                  kws_error *error) {
    TRY(maybe_fail(error));
    simulator.uploads++;
    *made = take(sizeof **made);
    (*made)->dictionary = (const kws_dictionary *)((const char *)source - offsetof(kws_dictionary, matcher));
    return KWS_OK;
}

void __wrap_gpu_matcher_free(gpu_matcher *self) {
    give_back(self);
}

kws_status __wrap_gpu_scanner_new(const gpu_matcher *tables, const kws_scanner_options *options, gpu_scanner **made,
                                  kws_error *error) {
    TRY(maybe_fail(error));
    gpu_scanner *self = *made = take(sizeof *self);
    self->keyword_count = kws_keyword_count(tables->dictionary);
    self->stream = options->stream;
    return cpu_scanner_new(tables->dictionary, &(kws_scanner_options){}, &self->engines, error);
}

void __wrap_gpu_scanner_free(gpu_scanner *self) {
    if (self)
        cpu_scanner_free(self->engines);
    give_back(self);
}

kws_status __wrap_gpu_scan(gpu_scanner *self, const scan_job *job, int64_t first_event, kws_error *error) {
    TRY(maybe_fail(error));
    APPEND_ITEM(self->stream, operation, .scanner = self, .job = *job, .first_event = first_event);
    return KWS_OK;
}

kws_status __wrap_gpu_wait(gpu_scanner *self, kws_stats *, kws_error *error) {
    return __wrap_gpu_stream_wait(self->stream, error);
}
