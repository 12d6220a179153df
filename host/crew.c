#include "host/crew.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "host/system.h"

// A call this small is one batch on the CPU, with no clock, lock or plan.
#define SMALL_BYTES (32 << 10)
// CPU batches stay in the cache between the check and the scan. GPU batches make up for their calls to the driver.
#define FEWEST_CPU_BYTES (32 << 10)
#define MOST_CPU_BYTES (1 << 20)
#define FEWEST_GPU_BYTES (2 << 20)
#define MOST_GPU_BYTES (16 << 20)
// The work that repays starting a thread.
constexpr double THREAD_SECONDS = 100e-6;
#define THREAD_COPY_BYTES (1 << 20)
#define MOST_THREADS 1024

// One call, as its threads share it.
typedef struct crew_run {
    crew *crew;
    job_kind kind;
    const event_outlet *outlet;
    int64_t bytes;
    int threads;
    bool queued; // events pass through the crew's queue

    pthread_mutex_t lock;
    const scan_job *job, *last_job; // those that have rows left
    int64_t next_row;               // of `job`
    int64_t bytes_left;
    int64_t tickets;
    int64_t failed_ticket;
    kws_error failure; // of the earliest batch that failed
} crew_run;

// A batch that a thread has claimed.
typedef struct turn {
    scan_job job;
    batch part;
    int64_t ticket;
    const gpu_matcher *tables; // or null for the CPU
} turn;

kws_status crew_init(crew *self, const kws_dictionary *dictionary, const kws_scanner_options *options,
                     device_plan *plan, kws_error *error) {
    *self = (crew){.setup = {dictionary, *options, plan}, .owns_plan = !plan, .caller.lane.setup = &self->setup};
    return plan ? KWS_OK : device_plan_new(dictionary, options, &self->setup.plan, error);
}

static int helper_count(const crew *self) {
    return self->helpers ? self->most_threads - 1 : 0;
}

void crew_free(crew *self) {
    for (int i = 0; i < helper_count(self); i++) {
        lane_free(&self->helpers[i].lane);
        buffer_free(&self->helpers[i].histogram);
    }
    free(self->helpers);
    lane_free(&self->caller.lane);
    queue_free(&self->queue);
    if (self->owns_plan)
        device_plan_free(self->setup.plan);
}

void crew_add_stats(const crew *self, kws_stats *stats) {
    lane_add_stats(&self->caller.lane, stats);
    for (int i = 0; i < helper_count(self); i++)
        lane_add_stats(&self->helpers[i].lane, stats);
}

// Batches shrink towards the end, so that the threads finish together. A GPU's shrink less, since a thread feeds the
// bus nothing while it waits for each one's results.
static int64_t even_batch_bytes(const crew_run *run, bool on_gpu) {
    int64_t share = run->threads > 1 ? run->bytes_left / run->threads : INT64_MAX;
    if (!on_gpu)
        return MIN(MAX(share / 2, FEWEST_CPU_BYTES), MOST_CPU_BYTES);
    int64_t fewest = MAX(MIN(run->bytes / run->threads, MOST_GPU_BYTES / 2), FEWEST_GPU_BYTES);
    return MIN(MAX(share, fewest), MOST_GPU_BYTES);
}

// Where events are dense, batches shrink to fit the queue.
static int64_t next_batch_bytes(const crew_run *run, bool on_gpu) {
    const crew *self = run->crew;
    int64_t bytes = even_batch_bytes(run, on_gpu);
    if (run->queued && self->events_a_byte * (double)bytes > QUEUE_SLOT_EVENTS * 0.75)
        bytes = (int64_t)(QUEUE_SLOT_EVENTS * 0.75 / self->events_a_byte) + 1;
    int64_t asked = self->setup.options.batch_bytes;
    return asked ? MIN(bytes, asked) : bytes;
}

static bool claim_batch(crew_run *run, turn *next) {
    next->tables = device_plan_choose(run->crew->setup.plan);
    pthread_mutex_lock(&run->lock);
    for (; run->job < run->last_job && run->next_row == run->job->rows.count; run->job++)
        run->next_row = 0;
    batch rest = {.first = run->next_row, .end = run->job->rows.count};
    bool claimed = rest.first < rest.end && run->failure.status == KWS_OK;
    if (claimed) {
        next->job = *run->job;
        next->part = cut_batch(run->job, rest, next_batch_bytes(run, next->tables));
        next->ticket = run->tickets++;
        run->next_row = next->part.end;
        run->bytes_left -= next->part.bytes;
    }
    pthread_mutex_unlock(&run->lock);
    return claimed;
}

// Being stopped is the lesser reason, since every failure stops the other threads.
static void fail_run(crew_run *run, int64_t ticket, const kws_error *error) {
    pthread_mutex_lock(&run->lock);
    kws_status known = run->failure.status;
    if (known == KWS_OK ||
        (error->status != KWS_ERROR_STOPPED && known != KWS_ERROR_STOPPED && ticket < run->failed_ticket)) {
        run->failure = *error;
        run->failed_ticket = ticket;
    }
    pthread_mutex_unlock(&run->lock);
    if (run->queued)
        queue_stop(&run->crew->queue);
}

static kws_status scan_batch(crew_member *member, const turn *own, const event_outlet *outlet, kws_error *error) {
    crew_run *run = member->run;
    int64_t bytes = own->part.bytes, events_before = member->lane.events;
    double began = clock_seconds() - member->lane.outlet_seconds;
    TRY(lane_scan(&member->lane, &own->job, own->part, own->tables, outlet, error));
    double seconds = clock_seconds() - member->lane.outlet_seconds - began;
    bool on_gpu = own->tables;
    device_plan_record(run->crew->setup.plan, on_gpu, bytes, member->warm[on_gpu] ? seconds : 0);
    member->warm[on_gpu] = true;
    if (run->queued && bytes) {
        pthread_mutex_lock(&run->lock);
        run->crew->events_a_byte = (double)(member->lane.events - events_before) / (double)bytes;
        pthread_mutex_unlock(&run->lock);
    }
    return KWS_OK;
}

static kws_status check_turn(const turn *own, kws_error *error) {
    kws_error cause;
    if (check_batch(&own->job.rows, own->part, &cause) == KWS_OK)
        return KWS_OK;
    if (!own->job.first_row)
        return FAIL(error, cause.status, "%s", cause.message);
    return FAIL(error, cause.status, "in the chunk that starts at row %" PRId64 ", %s", own->job.first_row,
                cause.message);
}

static kws_status take_turn(crew_member *member, const turn *own, kws_error *error) {
    crew_run *run = member->run;
    const kws_scanner_options *options = &run->crew->setup.options;
    bool is_caller = member == &run->crew->caller;
    TRY(check_turn(own, error));
    if (is_caller && options->should_stop && options->should_stop(options->stop_context))
        return FAIL(error, KWS_ERROR_STOPPED, "the scan was stopped");
    if (!run->queued)
        return scan_batch(member, own, run->outlet, error);
    queue_entry entry = {&run->crew->queue, own->ticket, is_caller};
    event_outlet outlet;
    TRY(queue_begin(&entry, &outlet, error));
    TRY(scan_batch(member, own, &outlet, error));
    queue_end(&entry);
    return KWS_OK;
}

static void *work(void *context) {
    crew_member *member = context;
    crew_run *run = member->run;
    bool has_histogram = run->kind == JOB_COUNT_BY_KEYWORD && member != &run->crew->caller;
    if (has_histogram)
        memset(member->histogram.data, 0, member->histogram.size);
    for (turn own; claim_batch(run, &own);) {
        if (has_histogram)
            own.job.counts = member->histogram.data;
        kws_error error;
        if (take_turn(member, &own, &error) != KWS_OK)
            fail_run(run, own.ticket, &error);
    }
    return nullptr;
}

static int affordable_threads(crew *self, double repaid, int64_t bytes) {
    const kws_scanner_options *options = &self->setup.options;
    if (options->threads && options->batch_bytes) // a caller who sets both gets both
        repaid = MAX(repaid, (double)bytes / (double)options->batch_bytes);
    if (repaid < 2)
        return 1;
    if (!self->most_threads)
        self->most_threads = allowed_threads(options->threads, MOST_THREADS);
    return (int)MIN(repaid, self->most_threads);
}

int crew_copying_threads(crew *self, int64_t bytes) {
    int threads = affordable_threads(self, (double)bytes / THREAD_COPY_BYTES, bytes);
    return MIN(threads, MOST_PARTS);
}

static int choose_threads(crew *self, job_kind kind, int64_t rows, int64_t bytes) {
    const kws_scanner_options *options = &self->setup.options;
    double repaid =
        options->device == KWS_DEVICE_CUDA
            ? (double)bytes / FEWEST_GPU_BYTES
            : MIN(device_plan_cpu_seconds(self->setup.plan, bytes) / THREAD_SECONDS, (double)bytes / FEWEST_CPU_BYTES);
    if (kind == JOB_COUNT_BY_KEYWORD) // each thread clears and adds up a histogram
        repaid = MIN(repaid, (double)bytes / MAX(kws_keyword_count(self->setup.dictionary), 1));
    int threads = affordable_threads(self, repaid, bytes);
    return (int)MIN(threads, rows);
}

static kws_status prepare_helpers(crew *self, const crew_run *run, kws_error *error) {
    if (!self->helpers) {
        self->helpers = aligned_alloc(alignof(crew_member), (self->most_threads - 1) * sizeof *self->helpers);
        if (!self->helpers)
            return OUT_OF_MEMORY(error);
        for (int i = 0; i < helper_count(self); i++)
            self->helpers[i] = (crew_member){.lane = {.setup = &self->setup, .is_helper = true}};
    }
    for (int i = 0; run->kind == JOB_COUNT_BY_KEYWORD && i < run->threads - 1; i++) {
        size_t size = kws_keyword_count(self->setup.dictionary) * sizeof(int64_t);
        TRY(buffer_reserve(&self->helpers[i].histogram, size, error));
        self->helpers[i].histogram.size = size;
    }
    return run->queued ? queue_open(&self->queue, self->most_threads, run->outlet, error) : KWS_OK;
}

// If the system refuses a thread, those there are do its share.
static int start_helpers(crew *self, crew_run *run) {
    int started = 0;
    for (; started < run->threads - 1; started++) {
        crew_member *helper = &self->helpers[started];
        helper->run = run;
        if (pthread_create(&helper->thread, nullptr, work, helper))
            break;
    }
    return started;
}

static void join_helper(crew_member *helper, const scan_job *job) {
    pthread_join(helper->thread, nullptr);
    const int64_t *counts = helper->histogram.data;
    for (size_t i = 0; job->kind == JOB_COUNT_BY_KEYWORD && i < helper->histogram.size / sizeof *counts; i++)
        job->counts[i] += counts[i];
}

static kws_status scan_in_batches(crew *self, const scan_job *jobs, int64_t count, batch all,
                                  const event_outlet *outlet, kws_error *error) {
    crew_run run = {.crew = self,
                    .kind = jobs->kind,
                    .outlet = outlet,
                    .bytes = all.bytes,
                    .threads = choose_threads(self, jobs->kind, all.end, all.bytes),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .job = jobs,
                    .last_job = jobs + count - 1,
                    .bytes_left = all.bytes};
    run.queued = run.threads > 1 && run.kind == JOB_EVENTS;
    if (run.threads > 1)
        TRY(prepare_helpers(self, &run, error));
    // A caller who has given much work already will probably give as much again.
    self->bytes_seen += all.bytes;
    if (self->owns_plan)
        device_plan_expect(self->setup.plan, self->bytes_seen, run.threads);

    int started = start_helpers(self, &run);
    self->caller.run = &run;
    work(&self->caller);
    self->caller.run = nullptr;
    kws_error late;
    if (run.queued && queue_drain(&self->queue, run.tickets, &late) != KWS_OK)
        fail_run(&run, INT64_MAX, &late);
    for (int i = 0; i < started; i++)
        join_helper(&self->helpers[i], jobs);
    if (self->owns_plan)
        device_plan_settle(self->setup.plan);
    pthread_mutex_destroy(&run.lock);
    if (run.failure.status != KWS_OK && error)
        *error = run.failure;
    return run.failure.status;
}

kws_status crew_scan(crew *self, const scan_job *jobs, int64_t count, const event_outlet *outlet, kws_error *error) {
    const kws_scanner_options *options = &self->setup.options;
    batch all = {};
    for (int64_t i = 0; i < count; i++) {
        all.end += jobs[i].rows.count;
        all.bytes += whole_batch(&jobs[i].rows).bytes;
    }
    int32_t keywords = jobs->kind == JOB_COUNT_BY_KEYWORD ? kws_keyword_count(self->setup.dictionary) : 0;
    if (keywords)
        memset(jobs->counts, 0, keywords * sizeof *jobs->counts);
    if (!all.end)
        return KWS_OK;
    int64_t small = options->batch_bytes ? MIN(options->batch_bytes, SMALL_BYTES) : SMALL_BYTES;
    if (count == 1 && all.bytes <= small && all.end <= MEASURED_VIEWS && options->device != KWS_DEVICE_CUDA) {
        TRY(check_batch(&jobs->rows, all, error));
        return lane_scan(&self->caller.lane, jobs, all, nullptr, outlet, error);
    }
    for (int64_t i = 0; jobs->kind == JOB_CONTAINS && i < count; i++)
        memset(jobs[i].bits, 0, divide_up(jobs[i].rows.count, 8));
    return scan_in_batches(self, jobs, count, all, outlet, error);
}
