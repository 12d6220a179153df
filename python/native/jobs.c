#include "python/native/jobs.h"

#include <stdlib.h>
#include <string.h>

#include "device/bits.h"
#include "host/redacted_rows.h"
#include "host/scanner.h"
#include "host/system.h"

static kws_status scan_chunks(const request *asked, scan_job job, const event_outlet *outlet, kws_error *error) {
    job.offsets = scanner_offsets(asked->scanner);
    return scanner_scan_chunks(asked->scanner, job, chunk_at(asked->rows, 0), chunk_count(asked->rows), outlet, error);
}

static bool is_on_host(const request *asked) {
    return asked->rows->device == ON_HOST;
}

// ---- Bitmaps ----

// Sets bits of `to`, which were zeros, from bit `at` on. With `from` null, it sets them all.
static void merge_bits(uint8_t *to, int64_t at, const uint8_t *from, int64_t first, int64_t count) {
    for (int64_t done = 0; done < count; done += 8) {
        int width = (int)MIN(count - done, 8), shift = (int)(at % 8);
        unsigned bits = from ? byte_of_bits(from, first + done, width) : 0xffU >> (8 - width);
        uint8_t *byte = to + (at + done) / 8;
        byte[0] |= bits << shift;
        if (shift + width > 8)
            byte[1] |= bits >> (8 - shift);
    }
}

static kws_status copy_validity(const source *rows, result *made, kws_error *error) {
    if (!rows->has_nulls)
        return KWS_OK;
    int64_t size = divide_up(rows->count, 8);
    TRY(result_allocate(made, size, (void **)&made->validity, error));
    if (rows->device != ON_HOST) {
        made->null_count = -1;
        const kws_rows *chunk = chunk_at(rows, 0);
        return gpu_shift_bits(made->validity, chunk->validity, chunk->validity_offset, chunk->count, nullptr, error);
    }
    memset(made->validity, 0, size);
    for (int64_t i = 0, at = 0; i < chunk_count(rows); at += chunk_at(rows, i++)->count) {
        const kws_rows *chunk = chunk_at(rows, i);
        merge_bits(made->validity, at, chunk->validity, chunk->validity_offset, chunk->count);
    }
    made->null_count = rows->count;
    for (int64_t i = 0; i < size; i++)
        made->null_count -= __builtin_popcount(made->validity[i]);
    return KWS_OK;
}

// ---- Events ----

static kws_status find_on_host(const request *asked, result *made, kws_error *error) {
    event_list list = {};
    kws_status status = event_list_reserve(&list, 1, error);
    if (status == KWS_OK)
        status = scan_chunks(asked, (scan_job){.kind = JOB_EVENTS}, &(event_outlet){.list = &list}, error);
    if (status == KWS_OK)
        status = event_list_trim(&list, error);
    made->length = list.events.count;
    result_adopt(made, "row", TYPE_INT64, list.events.row);
    result_adopt(made, "keyword_id", TYPE_INT32, list.events.keyword_id);
    result_adopt(made, "start", TYPE_INT32, list.events.start);
    result_adopt(made, "end", TYPE_INT32, list.events.end);
    return status;
}

static kws_status add_copy(result *made, const char *name, value_type type, const void *values, kws_error *error) {
    void *copy = nullptr;
    TRY(result_add(made, name, type, false, &copy, error));
    return gpu_copy(copy, values, made->length * value_bits(type) / 8, nullptr, error);
}

static kws_status find_on_gpu(const request *asked, result *made, kws_error *error) {
    kws_events events;
    TRY(kws_find(asked->scanner, chunk_at(asked->rows, 0), &events, error));
    made->length = events.count;
    TRY(add_copy(made, "row", TYPE_INT64, events.row, error));
    TRY(add_copy(made, "keyword_id", TYPE_INT32, events.keyword_id, error));
    TRY(add_copy(made, "start", TYPE_INT32, events.start, error));
    return add_copy(made, "end", TYPE_INT32, events.end, error);
}

static const char *unit_name(const request *asked) {
    return scanner_offsets(asked->scanner) == KWS_OFFSETS_CHARS ? "chars" : "bytes";
}

static kws_status find(const request *asked, result *made, kws_error *error) {
    made->unit = unit_name(asked);
    return is_on_host(asked) ? find_on_host(asked, made, error) : find_on_gpu(asked, made, error);
}

typedef struct blanking {
    int32_t *slots;
    int64_t count;
    int parts;
} blanking;

static void blank_part(void *context, int part) {
    const blanking *self = context;
    int64_t first = self->count * part / self->parts, end = self->count * (part + 1) / self->parts;
    memset(self->slots + first, 0xff, (end - first) * sizeof *self->slots);
}

// Slots that get no event hold -1. For short rows they take more memory than the text does.
static kws_status add_slots(const request *asked, result *made, const char *name, int32_t **slots, kws_error *error) {
    TRY(result_add(made, name, TYPE_INT32, true, (void **)slots, error));
    int64_t count = made->length * made->capacity, size = count * (int64_t)sizeof **slots;
    if (made->device != ON_HOST)
        return gpu_fill(*slots, 0xff, size, nullptr, error);
    blanking work = {*slots, count, scanner_copying_threads(asked->scanner, size)};
    run_parts(blank_part, &work, work.parts);
    return KWS_OK;
}

static kws_status find_bounded(const request *asked, result *made, kws_error *error) {
    if (asked->capacity < 0 || asked->capacity > MIN(INT32_MAX, INT64_MAX / 64 / MAX(made->length, 1)))
        return FAIL(error, KWS_ERROR_ARGUMENT, "capacity must be from 0 to %d", INT32_MAX);
    made->unit = unit_name(asked);
    made->capacity = asked->capacity;
    kws_bounded bounded = {.capacity = asked->capacity};
    TRY(result_add(made, "count", TYPE_INT64, false, (void **)&bounded.count, error));
    TRY(result_add(made, "code", TYPE_UINT8, false, (void **)&bounded.code, error));
    TRY(add_slots(asked, made, "keyword_id", &bounded.keyword_id, error));
    TRY(add_slots(asked, made, "start", &bounded.start, error));
    TRY(add_slots(asked, made, "end", &bounded.end, error));
    return scan_chunks(asked, (scan_job){.kind = JOB_BOUNDED, .bounded = bounded}, nullptr, error);
}

// ---- Contains and counts ----

// Each chunk's bits come in bytes of their own, and are then closed up.
static kws_status mask_chunks(const request *asked, const kws_rule *rule, uint8_t *bits, kws_error *error) {
    const source *rows = asked->rows;
    scan_job job = {.kind = JOB_CONTAINS, .rule = rule, .bits = bits};
    if (chunk_count(rows) == 1)
        return scan_chunks(asked, job, nullptr, error);
    uint8_t *apart = job.bits = malloc(rows->count / 8 + chunk_count(rows));
    if (!apart)
        return OUT_OF_MEMORY(error);
    kws_status status = scan_chunks(asked, job, nullptr, error);
    memset(bits, 0, divide_up(rows->count, 8));
    for (int64_t i = 0, at = 0, first = 0; status == KWS_OK && i < chunk_count(rows); i++) {
        int64_t count = chunk_at(rows, i)->count;
        merge_bits(bits, at, apart, first, count);
        at += count;
        first += round_up(count, 8);
    }
    free(apart);
    return status;
}

static kws_status contains(const request *asked, result *made, kws_error *error) {
    void *bits = nullptr;
    kws_rule *rule = nullptr;
    TRY(result_add(made, "contains", TYPE_BIT, false, &bits, error));
    TRY(copy_validity(asked->rows, made, error));
    if (asked->text)
        TRY(kws_rule_parse(asked->dictionary, asked->text, &rule, error));
    kws_status status = mask_chunks(asked, rule, bits, error);
    if (status == KWS_OK && rule) // queued work may still need the rule
        status = kws_scanner_wait(asked->scanner, error);
    kws_rule_free(rule);
    return status;
}

static kws_status add_counts(const request *asked, job_kind kind, result *made, kws_error *error) {
    void *counts = nullptr;
    TRY(result_add(made, "events", TYPE_INT64, false, &counts, error));
    return scan_chunks(asked, (scan_job){.kind = kind, .counts = counts}, nullptr, error);
}

static kws_status count_by_row(const request *asked, result *made, kws_error *error) {
    return add_counts(asked, JOB_COUNT_BY_ROW, made, error);
}

static kws_status count_by_keyword(const request *asked, result *made, kws_error *error) {
    made->length = kws_keyword_count(asked->dictionary);
    return add_counts(asked, JOB_COUNT_BY_KEYWORD, made, error);
}

// Counts by row are the quicker to add up, until they take much more memory than those by keyword.
static kws_status count_all(const request *asked, result *made, kws_error *error) {
    int64_t *total = nullptr, keywords = kws_keyword_count(asked->dictionary);
    made->length = 1;
    TRY(result_add(made, "events", TYPE_INT64, false, (void **)&total, error));
    if (!is_on_host(asked))
        return kws_find_into(asked->scanner, chunk_at(asked->rows, 0), &(kws_events){}, total, error);
    bool by_row = asked->rows->count <= 64 * keywords;
    int64_t length = by_row ? asked->rows->count : keywords, sum = 0;
    int64_t *counts = reallocate(nullptr, (length + 1) * sizeof *counts);
    if (!counts)
        return OUT_OF_MEMORY(error);
    const scan_job job = {.kind = by_row ? JOB_COUNT_BY_ROW : JOB_COUNT_BY_KEYWORD, .counts = counts};
    kws_status status = scan_chunks(asked, job, nullptr, error);
    for (int64_t i = 0; status == KWS_OK && i < length; i++)
        sum += counts[i];
    *total = sum;
    free(counts);
    return status;
}

// ---- Redaction ----

static kws_status redact_chunks(const request *asked, redacted_rows *made, kws_error *error) {
    for (int64_t i = 0; i < chunk_count(asked->rows); i++) {
        if (i && asked->should_stop(asked->stop_context))
            return FAIL(error, KWS_ERROR_STOPPED, "the scan was stopped");
        TRY(append_redacted(made, asked->scanner, asked->dictionary, chunk_at(asked->rows, i), asked->text, error));
    }
    return KWS_OK;
}

static kws_status redact(const request *asked, result *made, kws_error *error) {
    if (!is_on_host(asked))
        return FAIL(error, KWS_ERROR_ARGUMENT, "redact takes only rows in host memory");
    TRY(copy_validity(asked->rows, made, error));
    redacted_rows rows = {};
    kws_status status = redact_chunks(asked, &rows, error);
    event_list_free(&rows.runs);
    result_adopt(made, "redacted", asked->rows->is_text ? TYPE_TEXT : TYPE_BINARY, rows.bytes.data);
    made->columns[0].offsets = made->blocks[made->block_count++].data = rows.offsets.data;
    return status;
}

job_function find_job(const char *name) {
    static const struct {
        const char *name;
        job_function job;
    } jobs[] = {{"find", find},       {"contains", contains},         {"bounded", find_bounded},
                {"count", count_all}, {"count by row", count_by_row}, {"count by keyword", count_by_keyword},
                {"redact", redact}};
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        if (strcmp(jobs[i].name, name) == 0)
            return jobs[i].job;
    return nullptr;
}

kws_status run_request(job_function job, const request *asked, result *made, kws_error *error) {
    if (is_on_host(asked))
        return job(asked, made, error);
    gpu_caller previous = {};
    TRY(gpu_enter(asked->rows->device, &previous, error));
    kws_status status = job(asked, made, error);
    kws_status queued = kws_scanner_wait(asked->scanner, status == KWS_OK ? error : nullptr);
    gpu_leave(previous);
    return status == KWS_OK ? queued : status;
}
