// The scanner's entry points. They check arguments, and pass host rows to the crew and device rows to the GPU.
#include "host/scanner.h"

#include <stdlib.h>

#include "automaton/rule.h"
#include "host/cpu/lines.h"
#include "host/crew.h"
#include "host/dictionary.h"
#include "host/gpu/resident.h"
#include "host/redacted_rows.h"

struct kws_scanner {
    crew crew;
    resident_scanner resident;
    bool results_on_host; // even for device rows
    buffer jobs;          // one for each chunk
    event_list events;
    line_offsets lines;
    redacted_rows redacted;
};

#define REQUIRE(condition, error, ...)                                                                                 \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return FAIL(error, KWS_ERROR_ARGUMENT, __VA_ARGS__);                                                       \
    } while (0)

static kws_status check_options(const kws_scanner_options *options, kws_error *error) {
    REQUIRE((unsigned)options->device <= KWS_DEVICE_CUDA, error, "unknown device %d", (int)options->device);
    REQUIRE((unsigned)options->engine <= KWS_ENGINE_FILTER, error, "unknown engine %d", (int)options->engine);
    REQUIRE((unsigned)options->offsets <= KWS_OFFSETS_CHARS, error, "unknown offset unit %d", (int)options->offsets);
    REQUIRE(options->device_index >= 0, error, "device_index is negative");
    REQUIRE(options->threads >= 0, error, "threads is negative");
    REQUIRE(options->batch_bytes >= 0, error, "batch_bytes is negative");
    return KWS_OK;
}

kws_status scanner_new_with_plan(const kws_dictionary *dictionary, const kws_scanner_options *options,
                                 device_plan *plan, kws_scanner **scanner, kws_error *error) {
    static const kws_scanner_options defaults;
    REQUIRE(scanner, error, "the place for the scanner is NULL");
    *scanner = nullptr;
    REQUIRE(dictionary, error, "the dictionary is NULL");
    options = options ? options : &defaults;
    TRY(check_options(options, error));
    kws_scanner *self = aligned_alloc(alignof(kws_scanner), sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (kws_scanner){.resident = {.dictionary = dictionary, .options = &self->crew.setup.options}};
    kws_status status = crew_init(&self->crew, dictionary, options, plan, error);
    if (status == KWS_OK)
        *scanner = self;
    else
        kws_scanner_free(self);
    return status;
}

kws_status kws_scanner_new(const kws_dictionary *dictionary, const kws_scanner_options *options, kws_scanner **scanner,
                           kws_error *error) {
    return scanner_new_with_plan(dictionary, options, nullptr, scanner, error);
}

void kws_scanner_free(kws_scanner *scanner) {
    if (!scanner)
        return;
    resident_scanner_free(&scanner->resident);
    crew_free(&scanner->crew);
    buffer_free(&scanner->jobs);
    event_list_free(&scanner->events);
    line_offsets_free(&scanner->lines);
    redacted_rows_free(&scanner->redacted);
    free(scanner);
}

kws_offsets scanner_offsets(const kws_scanner *scanner) {
    return scanner->crew.setup.options.offsets;
}

int scanner_copying_threads(kws_scanner *scanner, int64_t bytes) {
    return crew_copying_threads(&scanner->crew, bytes);
}

void scanner_set_offsets(kws_scanner *scanner, kws_offsets offsets) {
    scanner->crew.setup.options.offsets = offsets;
}

void scanner_bring_results_to_host(kws_scanner *scanner) {
    scanner->results_on_host = true;
}

static bool results_on_device(const kws_scanner *scanner, const kws_rows *rows) {
    return rows->memory == KWS_MEMORY_DEVICE && !scanner->results_on_host;
}

kws_status kws_scanner_wait(kws_scanner *scanner, kws_error *error) {
    REQUIRE(scanner, error, "the scanner is NULL");
    return resident_wait(&scanner->resident, error);
}

void add_stats(kws_stats *total, const kws_stats *part) {
    total->bytes += part->bytes;
    total->rows += part->rows;
    total->gpu_bytes += part->gpu_bytes;
    for (size_t i = 0; i < COUNT_OF(total->engine_bytes); i++)
        total->engine_bytes[i] += part->engine_bytes[i];
    total->tiles += part->tiles;
    total->transitions += part->transitions;
    total->halo_bytes += part->halo_bytes;
    total->candidates += part->candidates;
    total->accepted += part->accepted;
    total->overflowed_rows += part->overflowed_rows;
    total->copy_seconds += part->copy_seconds;
    total->kernel_seconds += part->kernel_seconds;
}

kws_stats kws_scanner_stats(const kws_scanner *scanner) {
    kws_stats stats = scanner->resident.stats;
    crew_add_stats(&scanner->crew, &stats);
    return stats;
}

static kws_status check_bytes(const void *bytes, int64_t size, kws_memory memory, kws_error *error) {
    REQUIRE((unsigned)memory <= KWS_MEMORY_DEVICE, error, "unknown kind of memory %d", (int)memory);
    REQUIRE(size >= 0, error, "the size of the rows is negative");
    REQUIRE(bytes || !size, error, "the bytes of the rows are NULL");
    return KWS_OK;
}

static kws_status check_layout(const kws_rows *rows, kws_error *error) {
    const kws_views *views = &rows->views;
    REQUIRE(rows->validity_offset >= 0, error, "validity_offset is negative");
    if (views->views) {
        REQUIRE(rows->memory == KWS_MEMORY_HOST, error, "string views on a GPU must be cast to plain strings");
        REQUIRE((uintptr_t)views->views % 4 == 0, error, "the views of the rows are not aligned");
        REQUIRE(views->buffer_count <= 0 || (views->buffers && views->buffer_sizes), error,
                "the buffers of the views are NULL");
        return KWS_OK;
    }
    REQUIRE(rows->offset_bits == 32 || rows->offset_bits == 64, error, "offset_bits is %d, and must be 32 or 64",
            rows->offset_bits);
    REQUIRE(rows->offsets, error, "the offsets of the rows are NULL");
    REQUIRE(!(((uintptr_t)rows->offsets | (uintptr_t)rows->ends) & (rows->offset_bits / 8 - 1)), error,
            "the offsets of the rows are not aligned to their size");
    return KWS_OK;
}

// Checks all but the values of the offsets, which are checked as they are scanned.
static kws_status begin_job(const kws_scanner *scanner, const kws_rows *rows, job_kind kind, scan_job *job,
                            kws_error *error) {
    REQUIRE(scanner && rows, error, "the %s NULL", scanner ? "rows are" : "scanner is");
    TRY(check_bytes(rows->bytes, rows->size, rows->memory, error));
    REQUIRE(rows->count >= 0, error, "the count of rows is negative");
    if (rows->count)
        TRY(check_layout(rows, error));
    *job = (scan_job){.kind = kind, .rows = *rows, .offsets = scanner_offsets(scanner)};
    if (!rows->bytes && rows->memory == KWS_MEMORY_HOST)
        job->rows.bytes = "";
    return KWS_OK;
}

static kws_status run_job(kws_scanner *scanner, const scan_job *job, const event_outlet *outlet, kws_error *error) {
    if (results_on_device(scanner, &job->rows))
        return resident_scan(&scanner->resident, job, error);
    if (job->rows.memory == KWS_MEMORY_DEVICE)
        return lane_scan_uploaded(&scanner->crew.caller.lane, job, outlet, error);
    return crew_scan(&scanner->crew, job, 1, outlet, error);
}

kws_status scanner_scan_chunks(kws_scanner *scanner, scan_job job, const kws_rows *chunks, int64_t count,
                               const event_outlet *outlet, kws_error *error) {
    TRY(buffer_reserve(&scanner->jobs, count * sizeof job, error));
    scan_job *jobs = scanner->jobs.data;
    for (int64_t i = 0; i < count; i++) {
        TRY(begin_job(scanner, &chunks[i], job.kind, &jobs[i], error));
        job.rows = jobs[i].rows;
        jobs[i] = job;
        skip_outputs(&job, job.rows.count);
    }
    return count == 1 ? run_job(scanner, jobs, outlet, error) : crew_scan(&scanner->crew, jobs, count, outlet, error);
}

kws_status scanner_find(kws_scanner *scanner, const kws_rows *rows, int64_t first_row, kws_offsets offsets,
                        const event_outlet *outlet, kws_error *error) {
    scan_job job;
    TRY(begin_job(scanner, rows, JOB_EVENTS, &job, error));
    REQUIRE(!results_on_device(scanner, rows), error, "this call takes only rows in host memory");
    job.first_row = first_row;
    job.offsets = offsets;
    // A caller that counts characters drops the matches that split one, and so may need more than the longest.
    bool may_drop =
        scanner_offsets(scanner) == KWS_OFFSETS_CHARS && scanner->crew.setup.dictionary->matcher.shape.any_broken;
    job.detail = may_drop ? DETAIL_ALL : outlet->detail;
    return run_job(scanner, &job, outlet, error);
}

kws_status kws_find(kws_scanner *scanner, const kws_rows *rows, kws_events *events, kws_error *error) {
    REQUIRE(events, error, "the place for the events is NULL");
    *events = (kws_events){};
    scan_job job;
    TRY(begin_job(scanner, rows, JOB_EVENTS, &job, error));
    if (results_on_device(scanner, rows))
        return resident_find(&scanner->resident, &job, events, error);
    scanner->events.events.count = 0;
    TRY(run_job(scanner, &job, &(event_outlet){.list = &scanner->events}, error));
    *events = scanner->events.events;
    return KWS_OK;
}

static kws_status fill_room(void *context, const kws_events *events, kws_error *) {
    const scan_job *job = context;
    kws_events fitting = slice_events(events, 0, MIN(events->count, job->room.count - *job->total));
    if (fitting.count > 0)
        copy_events(&job->room, *job->total, &fitting);
    *job->total += events->count;
    return KWS_OK;
}

kws_status kws_find_into(kws_scanner *scanner, const kws_rows *rows, const kws_events *room, int64_t *total,
                         kws_error *error) {
    scan_job job;
    TRY(begin_job(scanner, rows, JOB_EVENTS, &job, error));
    REQUIRE(room && total, error, "the %s is NULL", room ? "place for the total" : "room for the events");
    REQUIRE(room->count >= 0, error, "the room for the events is negative");
    REQUIRE(!room->count || (room->row && room->keyword_id && room->start && room->end), error,
            "a column for the events is NULL");
    job.room = *room;
    job.total = total;
    if (!results_on_device(scanner, rows))
        *total = 0;
    return run_job(scanner, &job, &(event_outlet){.handle = fill_room, .context = &job}, error);
}

typedef struct callback {
    kws_receiver receive;
    void *context;
} callback;

static kws_status call_back(void *context, const kws_events *events, kws_error *error) {
    const callback *self = context;
    return self->receive(self->context, events) ? FAIL(error, KWS_ERROR_STOPPED, "the scan was stopped") : KWS_OK;
}

kws_status kws_find_each(kws_scanner *scanner, const kws_rows *rows, kws_receiver receive, void *context,
                         kws_error *error) {
    REQUIRE(scanner && receive, error, "the %s is NULL", scanner ? "receiver" : "scanner");
    const event_outlet outlet = {.handle = call_back, .context = &(callback){receive, context}};
    return scanner_find(scanner, rows, 0, scanner_offsets(scanner), &outlet, error);
}

kws_status kws_find_bounded(kws_scanner *scanner, const kws_rows *rows, const kws_bounded *bounded, kws_error *error) {
    scan_job job;
    TRY(begin_job(scanner, rows, JOB_BOUNDED, &job, error));
    REQUIRE(bounded, error, "the buffers for the events are NULL");
    REQUIRE(bounded->capacity >= 0, error, "the capacity is negative");
    if (rows->count) {
        REQUIRE(bounded->capacity <= INT64_MAX / 16 / rows->count, error, "the capacity is too large for these rows");
        REQUIRE(bounded->count && bounded->code, error, "the rows' counts or codes are NULL");
        REQUIRE(!bounded->capacity || (bounded->keyword_id && bounded->start && bounded->end), error,
                "a column for the events is NULL");
    }
    job.bounded = *bounded;
    return run_job(scanner, &job, nullptr, error);
}

kws_status kws_contains(kws_scanner *scanner, const kws_rows *rows, const kws_rule *rule, uint8_t *bits,
                        kws_error *error) {
    scan_job job;
    TRY(begin_job(scanner, rows, JOB_CONTAINS, &job, error));
    REQUIRE(bits || !rows->count, error, "the place for the bits is NULL");
    REQUIRE(!rule || rule->dictionary == scanner->crew.setup.dictionary, error,
            "the rule was parsed for another dictionary");
    job.rule = rule;
    job.bits = bits;
    return run_job(scanner, &job, nullptr, error);
}

static kws_status count(kws_scanner *scanner, const kws_rows *rows, job_kind kind, int64_t *counts, kws_error *error) {
    scan_job job;
    TRY(begin_job(scanner, rows, kind, &job, error));
    if (!(kind == JOB_COUNT_BY_ROW ? rows->count : kws_keyword_count(scanner->crew.setup.dictionary)))
        return KWS_OK;
    REQUIRE(counts, error, "the place for the counts is NULL");
    job.counts = counts;
    return run_job(scanner, &job, nullptr, error);
}

kws_status kws_count_by_row(kws_scanner *scanner, const kws_rows *rows, int64_t *counts, kws_error *error) {
    return count(scanner, rows, JOB_COUNT_BY_ROW, counts, error);
}

kws_status kws_count_by_keyword(kws_scanner *scanner, const kws_rows *rows, int64_t *counts, kws_error *error) {
    return count(scanner, rows, JOB_COUNT_BY_KEYWORD, counts, error);
}

kws_status kws_redact(kws_scanner *scanner, const kws_rows *rows, const char *replacement, kws_rows *redacted,
                      kws_error *error) {
    REQUIRE(scanner && rows, error, "the %s NULL", scanner ? "rows are" : "scanner is");
    REQUIRE(replacement && redacted, error, "the %s is NULL", replacement ? "place for the result" : "replacement");
    REQUIRE(!rows->bytes || rows->bytes != scanner->redacted.bytes.data, error,
            "a scanner cannot redact its own result: copy it, or use another scanner");
    redacted_rows *made = &scanner->redacted;
    made->bytes.size = made->offsets.size = 0;
    TRY(append_redacted(made, scanner, scanner->crew.setup.dictionary, rows, replacement, error));
    *redacted = (kws_rows){.bytes = made->bytes.data,
                           .size = (int64_t)made->bytes.size,
                           .count = rows->count,
                           .offsets = made->offsets.data,
                           .offset_bits = 64,
                           .validity = rows->validity,
                           .validity_offset = rows->validity_offset};
    return KWS_OK;
}

kws_status kws_split_lines(kws_scanner *scanner, const void *bytes, int64_t size, kws_memory memory, kws_rows *rows,
                           kws_error *error) {
    REQUIRE(scanner && rows, error, "the %s is NULL", scanner ? "place for the rows" : "scanner");
    TRY(check_bytes(bytes, size, memory, error));
    if (memory == KWS_MEMORY_DEVICE)
        return resident_split_lines(&scanner->resident, bytes, size, rows, error);
    return cpu_split_lines(&scanner->lines, cpu_best_level(), bytes, size, rows, error);
}
