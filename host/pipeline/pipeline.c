// Starts the workers, and chooses what each takes next.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/pipeline/worker.h"
#include "host/scanner.h"
#include "host/system.h"

enum {
    PARKED_SHARE = 3 << 20, // for each worker
    WORKER_BYTES = 1 << 18, // the work that repays starting a thread
    FILE_COST = 16 << 10,   // opening a file is as much work as this many bytes
    MOST_OPEN_FILES = 128,  // well under the usual limit on descriptors
    MOST_WORKERS = 256,
    TIMED_FILES = 256, // between choices of how many workers open files
    FEWEST_OPENERS = 2
};

// About what a file costs in the steps that workers take one at a time, with the lock passing between cores.
constexpr double SERIAL_FILE_SECONDS = 2e-6;

// ---- Choosing work. These are called with the lock held, and let go of it while they work. ----

static void *work(void *context);

static void free_worker(worker *self) {
    kws_scanner_free(self->scanner);
    input_batch_free(&self->batch);
    records_free(&self->index);
    free(self->scratch);
    free(self);
}

static kws_status add_worker(pipeline *self, bool with_thread, kws_error *error) {
    worker *added = calloc(1, sizeof *added);
    if (!added)
        return OUT_OF_MEMORY(error);
    kws_scanner_options options = self->setup->scanner;
    added->pipeline = self;
    added->number = self->worker_count;
    added->level = cpu_best_level();
    added->chunk_bytes = options.batch_bytes ? options.batch_bytes : CPU_CHUNK;
    added->scratch = calloc(1, MAX(self->task->scratch_size, 1));
    options.threads = 1;
    options.batch_bytes = 0;
    kws_status status = scanner_new_with_plan(self->setup->dictionary, &options, self->plan, &added->scanner, error);
    if (status == KWS_OK && (!added->scratch || (with_thread && pthread_create(&added->thread, nullptr, work, added))))
        status = OUT_OF_MEMORY(error);
    if (status != KWS_OK) {
        free_worker(added);
        return status;
    }
    if (self->setup->index_on_gpu)
        scanner_bring_results_to_host(added->scanner);
    added->next = self->workers;
    self->workers = added;
    self->worker_count++;
    return KWS_OK;
}

// Threads start one by one as work turns up, so a small input has none. If one is refused, the others do its share.
static void see_work(pipeline *self, int64_t bytes) {
    const kws_scanner_options *options = &self->setup->scanner;
    self->work_seen += bytes;
    if (self->work_seen < self->worker_count * (options->batch_bytes ? options->batch_bytes : WORKER_BYTES))
        return;
    if (!self->most_workers) {
        self->most_workers = allowed_threads(options->threads, MOST_WORKERS);
        device_plan_expect(self->plan, 0, self->most_workers); // they share a card's memory from the first batch on
    }
    if (self->worker_count < self->most_workers && self->failure.status == KWS_OK &&
        add_worker(self, true, nullptr) != KWS_OK)
        self->most_workers = self->worker_count;
}

static void fail_for_memory(pipeline *self) {
    kws_error error;
    (void)OUT_OF_MEMORY(&error);
    order_fail(self, &error);
}

static void set_openers(pipeline *self, int count) {
    if (count > self->openers)
        pthread_cond_broadcast(&self->more_openers);
    self->openers = count;
    self->file_seconds = self->timed_files = 0;
}

// Workers beyond those that tiny files keep busy would only slow the others down, by fighting for the lock.
static void time_small_file(pipeline *self, double seconds) {
    self->file_seconds += seconds;
    double busy = self->file_seconds / TIMED_FILES / SERIAL_FILE_SECONDS;
    if (++self->timed_files == TIMED_FILES)
        set_openers(self, (int)MIN(MAX(busy, FEWEST_OPENERS), MOST_WORKERS));
}

static bool claim_unlocked(worker *self) {
    double began = clock_seconds();
    bool claimed = input_claim(self->source->input, self->chunk_bytes, &self->batch);
    self->read_seconds += clock_seconds() - began;
    return claimed;
}

static bool claim(worker *self) {
    pipeline *run = self->pipeline;
    open_source *source = self->source;
    if (input_claims_at_once(source->input))
        return input_claim(source->input, self->chunk_bytes, &self->batch);
    source->busy = true;
    pthread_cond_signal(&run->work_ready);
    pthread_mutex_unlock(&run->lock);
    bool claimed = claim_unlocked(self);
    pthread_mutex_lock(&run->lock);
    source->busy = false;
    return claimed;
}

static void finish_chunk(worker *self, kws_status status, const kws_error *error) {
    pipeline *run = self->pipeline;
    open_source *source = self->source;
    slot *place = self->slot;
    if (status != KWS_OK && status != KWS_ERROR_STOPPED)
        order_fail(run, error);
    if (place->is_last || place->failure.status != KWS_OK) {
        source->exhausted = true;
        input_stop(source->input);
    }
    see_work(run, place->tally.bytes - MIN(place->tally.stored_bytes, MAX(source->source.file->size, 0)));
    if (self->has_turn)
        self->has_turn = run->committing = false;
    order_mark_done(run, place);
}

static void take_chunk(worker *self, open_source *source) {
    pipeline *run = self->pipeline;
    self->source = source;
    if (!(self->slot = order_take_slot(run))) {
        fail_for_memory(run);
        return;
    }
    bool claimed = claim(self);
    pthread_cond_signal(&run->work_ready);
    if (!claimed) {
        source->exhausted = true;
        order_return_slot(run, self->slot);
        return;
    }
    order_append(source, self->slot);
    set_openers(run, MOST_WORKERS); // a source of many chunks has work for those that stood aside
    see_work(run, 0);
    pthread_mutex_unlock(&run->lock);
    kws_error error;
    kws_status status = scan_chunk(self, &error);
    pthread_mutex_lock(&run->lock);
    finish_chunk(self, status, &error);
}

static kws_status open_file(worker *self, open_source *source, kws_error *error) {
    const pipeline *run = self->pipeline;
    const listed_file *file = source->source.file;
    if (file->failure == EISDIR)
        return FAIL(error, KWS_ERROR_IO, "%s: is a folder; -r reads the files in it", file->path);
    if (file->failure)
        return FAIL(error, KWS_ERROR_IO, "%s: %s", file->path, strerror(file->failure));
    TRY(input_open(file->path, &run->setup->input, &source->input, error));
    source->source.facts = input_describe(source->input);
    source->next_line = 1 + source->source.facts->header_lines;
    return run->task->prepare(run->task->context, &source->source, self->scanner, error);
}

// Opens the worker's source and, if it is a small file, scans it too. That needs the lock only afterwards, as a file
// can take less time than a lock does to pass between many cores.
static void start_source(worker *self) {
    pipeline *run = self->pipeline;
    open_source *source = self->source;
    int64_t size = source->source.file->size;
    pthread_mutex_unlock(&run->lock);
    double began = clock_seconds();
    bool failed = open_file(self, source, &source->failure) != KWS_OK;
    bool is_small = !failed && size >= 0 && size <= MIN(self->chunk_bytes, CPU_CHUNK);
    bool claimed = is_small && claim_unlocked(self);
    kws_error error;
    if (claimed)
        order_append(source, self->slot);
    kws_status status = claimed ? scan_chunk(self, &error) : KWS_OK;
    bool released = claimed && !source->opened && input_release(source->input);
    double seconds = clock_seconds() - began;
    pthread_mutex_lock(&run->lock);
    if (failed || released)
        time_small_file(run, seconds);
    source->opened = true;
    source->busy = false;
    source->exhausted = failed || released;
    source->released = released;
    run->open_files -= released;
    if (claimed)
        finish_chunk(self, status, &error);
    else
        order_return_slot(run, self->slot);
}

static void take_file(worker *self) {
    pipeline *run = self->pipeline;
    open_source *source = self->source = calloc(1, sizeof *source);
    if (!source || !(self->slot = order_take_slot(run))) {
        free(source);
        fail_for_memory(run);
        return;
    }
    source->source.file = file_at(run->setup->files, run->next_file++);
    source->busy = true;
    order_add_source(run, source);
    see_work(run, FILE_COST + MAX(source->source.file->size, 0));
    pthread_cond_signal(&run->work_ready);
    start_source(self);
}

static bool has_room(const pipeline *self) {
    return self->parked_bytes < (size_t)self->worker_count * PARKED_SHARE;
}

// The oldest source comes first, and never starves, or the output of those after it could never leave.
static open_source *claimable_source(pipeline *self) {
    for (open_source **link = &self->unfinished, *source; (source = *link);) {
        if (source->exhausted) {
            *link = source->next_unfinished;
            continue;
        }
        if (!source->busy && (has_room(self) || (source == self->first && source->slot_count < self->worker_count)))
            return source;
        link = &source->next_unfinished;
    }
    return nullptr;
}

// Opening a pipe can block, and standard input may be named twice, so only regular files are opened ahead.
static bool may_open(const pipeline *self) {
    if (self->next_file == file_count(self->setup->files))
        return false;
    const listed_file *file = file_at(self->setup->files, self->next_file);
    if (file->size < 0 || strcmp(file->path, "-") == 0)
        return !self->first && !self->committing;
    return has_room(self) && self->open_files < MIN(8 * self->worker_count, MOST_OPEN_FILES);
}

static void stand_aside(pipeline *self) {
    pthread_cond_signal(&self->work_ready); // this worker may have taken a call meant for an opener
    pthread_cond_wait(&self->more_openers, &self->lock);
}

static void *work(void *context) {
    worker *self = context;
    pipeline *run = self->pipeline;
    pthread_mutex_lock(&run->lock);
    for (;;) {
        order_commit(run);
        if (run->failure.status != KWS_OK || (!run->first && run->next_file == file_count(run->setup->files)))
            break;
        open_source *source = claimable_source(run);
        if (source)
            take_chunk(self, source);
        else if (self->number >= run->openers)
            stand_aside(run);
        else if (may_open(run))
            take_file(self);
        else
            pthread_cond_wait(&run->work_ready, &run->lock);
    }
    pthread_cond_broadcast(&run->more_openers);
    pthread_cond_broadcast(&run->work_ready);
    pthread_mutex_unlock(&run->lock);
    return nullptr;
}

// The caller's worker is the last in the list. Once it has left the loop, no more are added.
static void retire_workers(pipeline *self, pipeline_report *report) {
    for (worker *each = self->workers; each && each->next; each = each->next)
        pthread_join(each->thread, nullptr);
    *report = (pipeline_report){.total = self->total, .threads = self->worker_count};
    for (worker *each = self->workers, *next; each; each = next) {
        next = each->next;
        kws_stats stats = kws_scanner_stats(each->scanner);
        add_stats(&report->stats, &stats);
        report->read_seconds += each->read_seconds;
        self->task->retire(self->task->context, each->scratch);
        free_worker(each);
    }
}

kws_status pipeline_run(const pipeline_setup *setup, const pipeline_task *task, pipeline_report *report,
                        kws_error *error) {
    pipeline self = {.setup = setup,
                     .task = task,
                     .stored_bytes = file_list_bytes(setup->files),
                     .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, // it is held too briefly to sleep for
                     .work_ready = PTHREAD_COND_INITIALIZER,
                     .more_openers = PTHREAD_COND_INITIALIZER,
                     .openers = MOST_WORKERS,
                     .order_moved = PTHREAD_COND_INITIALIZER};
    TRY(device_plan_new(setup->dictionary, &setup->scanner, &self.plan, error));
    if (add_worker(&self, false, &self.failure) == KWS_OK)
        work(self.workers);
    retire_workers(&self, report);
    order_free(&self);
    device_plan_free(self.plan);
    if (self.failure.status != KWS_OK)
        *error = self.failure;
    return self.failure.status;
}
