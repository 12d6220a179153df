#include "tests/support/checker.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "device/runtime.h"
#include "host/cpu/features.h"

subject subject_new(const kws_dictionary *dictionary, const kws_scanner_options *options) {
    static const char *const engines[] = {"auto", "ac", "pfac", "filter"};
    subject self = {.options = *options, .keyword_count = kws_keyword_count(dictionary)};
    snprintf(self.name, sizeof self.name, "%s on %s, batch %" PRId64 ", %d threads", engines[options->engine],
             options->device == KWS_DEVICE_CUDA ? "cuda" : cpu_level_name(cpu_best_level()), options->batch_bytes,
             options->threads);
    MUST(kws_scanner_new(dictionary, options, &self.scanner, &error));
    return self;
}

void subject_free(subject *self) {
    kws_scanner_free(self->scanner);
}

// Where a list of events has been compared up to.
typedef struct event_cursor {
    const problem *source;
    const char *label, *call;
    int64_t next;
} event_cursor;

static void check_event(event_cursor *self, test_event found) {
    int64_t total = ITEM_COUNT(&self->source->events, test_event), index = self->next++;
    test_event wanted =
        index < total ? ((const test_event *)self->source->events.data)[index] : (test_event){.row = -1};
    if (same_event(&found, &wanted))
        return;
    int64_t row_start = wanted.row < 0 ? 0 : ((const test_row *)self->source->rows.data)[wanted.row].start;
    FAIL_TEST("%s: %s: event %" PRId64 " of %" PRId64 " is (row %" PRId64 ", keyword %d, %d to %d), not (row %" PRId64
              ", keyword %d, %d to %d); that row starts at byte %" PRId64 ", and row -1 is the end of the list",
              self->label, self->call, index, total, found.row, found.keyword_id, found.start, found.end, wanted.row,
              wanted.keyword_id, wanted.start, wanted.end, row_start);
}

static int check_events(void *cursor, const kws_events *events) {
    for (int64_t i = 0; i < events->count; i++)
        check_event(cursor, (test_event){events->row[i], events->keyword_id[i], events->start[i], events->end[i]});
    return 0;
}

static void require_ok(kws_status status, const kws_error *error, const char *label, const char *call) {
    if (status != KWS_OK)
        FAIL_TEST("%s: %s failed: %s", label, call, error->message);
}

static void *fetch(kws_memory memory, const void *from, size_t size) {
    void *copy = allocate(size);
    transfer(memory, copy, from, size);
    return copy;
}

static void check_find(const subject *self, const problem *source, const kws_rows *rows, const char *label) {
    event_cursor cursor = {source, label, "kws_find", 0};
    kws_events events = {};
    kws_error error;
    require_ok(kws_find(self->scanner, rows, &events, &error), &error, label, cursor.call);
    size_t count = events.count;
    kws_events copy = {events.count, fetch(rows->memory, events.row, count * 8),
                       fetch(rows->memory, events.keyword_id, count * 4), fetch(rows->memory, events.start, count * 4),
                       fetch(rows->memory, events.end, count * 4)};
    check_events(&cursor, &copy);
    check_event(&cursor, (test_event){.row = -1});
    free(copy.row);
    free(copy.keyword_id);
    free(copy.start);
    free(copy.end);
}

static void check_find_each(const subject *self, const problem *source, const kws_rows *rows, const char *label) {
    event_cursor cursor = {source, label, "kws_find_each", 0};
    kws_error error;
    require_ok(kws_find_each(self->scanner, rows, check_events, &cursor, &error), &error, label, cursor.call);
    check_event(&cursor, (test_event){.row = -1});
}

void check_rows(const subject *self, const problem *source, const kws_rows *rows, rng *random) {
    char label[400];
    snprintf(label, sizeof label, "%s: %s, %" PRId64 " %s rows in %" PRId64 " bytes at %p, %d-bit offsets%s%s%s%s",
             source->name, self->name, rows->count, rows->memory == KWS_MEMORY_HOST ? "host" : "device", rows->size,
             rows->bytes, rows->offset_bits, rows->ends ? ", ends" : "", rows->validity ? ", validity" : "",
             rows->skip ? ", skip" : "", source->offsets == KWS_OFFSETS_CHARS ? ", chars" : "");
    check_find(self, source, rows, label);
    if (rows->memory == KWS_MEMORY_HOST)
        check_find_each(self, source, rows, label);

    // On device rows these calls are all queued before any is waited for. Their order must not matter.
    results buffers = results_new(source, self->keyword_count, rows->memory, random);
    kws_error error;
    for (int i = 0, first = random_between(random, 0, CALL_COUNT - 1); i < CALL_COUNT; i++)
        require_ok(results_call(&buffers, (first + i) % CALL_COUNT, self->scanner, rows, &error), &error, label,
                   "a call that fills buffers");
    require_ok(kws_scanner_wait(self->scanner, &error), &error, label, "kws_scanner_wait");
    results_check(&buffers, label);
    results_free(&buffers);
}

void check_subject(const subject *self, const problem *source, rng *random) {
    for (kws_memory memory = KWS_MEMORY_HOST; memory <= last_memory(self->options.device); memory++) {
        layout laid = layout_new(source, memory, random);
        check_rows(self, source, &laid.rows, random);
        layout_free(&laid);
    }
}

// The default, or a size that cuts the text into a few batches.
static int64_t choose_batch(int64_t text_size, rng *random) {
    int64_t part = text_size / random_between(random, 1, 7) + 1;
    return RANDOM_OF(random, 0, 0, part, part, round_up(part, 128), round_up(part, 16384));
}

static void check_engines(const kws_dictionary *dictionary, const problem *source, kws_device device, rng *random) {
    for (kws_engine engine = KWS_ENGINE_AUTO; engine <= KWS_ENGINE_FILTER; engine++) {
        kws_scanner_options options = {.device = device, .engine = engine, .offsets = source->offsets};
        options.threads = RANDOM_OF(random, 1, 1, 2, 3);
        options.count_work = random_chance(random, 20);
        options.batch_bytes = choose_batch(source->text.size, random);
        if (device == KWS_DEVICE_CUDA && random_chance(random, 50))
            MUST(gpu_stream_new(&options.stream, &error));
        subject tested = subject_new(dictionary, &options);
        check_subject(&tested, source, random);
        subject_free(&tested);
        if (options.stream)
            gpu_stream_free(options.stream);
    }
}

void check_problem(const problem *source, kws_device device, rng *random) {
    kws_dictionary *dictionary = problem_compile(source);
    cpu_level best = cpu_best_level();
    // The last level is the one that was in force before.
    for (cpu_level level = device == KWS_DEVICE_CPU ? CPU_PORTABLE : best; level <= best; level++) {
        setenv("KWSCAN_CPU", cpu_level_name(level), 1);
        check_engines(dictionary, source, device, random);
    }
    kws_dictionary_free(dictionary);
}
