#include "host/device_plan.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "device/runtime.h"
#include "host/gpu/tables.h"

// Starting CUDA and pinning memory take this long, during which the CPU works on. Ending it takes about as long.
constexpr double COLD_START_SECONDS = 0.5;
constexpr double WARM_START_SECONDS = 0.02;
// What the GPU can be fed from ordinary memory, in bytes a second: by one thread, and by any number.
constexpr double THREAD_FEED_RATE = 6e9;
constexpr double BUS_RATE = 35e9;
// The CPU's speed is a guess until it has been measured, and is trusted after this many batches.
constexpr double GUESSED_SECONDS_A_BYTE = 1e-9;
#define TRUSTED_BATCHES 4
// A scan is at its slowest while it builds its tables, so the case for the GPU must hold for this share of its start.
constexpr double EVIDENCE_SHARE = 0.15;
// A thread takes up to 30 bytes of the card for each byte of its batch. The rest is for what CUDA takes as it loads
// kernels and rounds allocations.
#define CARD_BYTES_A_BYTE 64
// The slower device gets this share of the time, in case the text changes.
constexpr double PROBE_SHARE = 0.02;

typedef struct speed {
    double seconds_a_byte; // for one thread, as a moving average
    double batch_seconds;  // the last batch's
    double waited;         // the time that the other device has had since
    int64_t batches;
} speed;

struct device_plan {
    const kws_dictionary *dictionary;
    kws_scanner_options options;

    _Atomic(const gpu_matcher *) tables; // set while the GPU is in use
    bool tried;                          // the GPU has had its one chance to start
    bool has_starter;
    pthread_t starter;
    pid_t process; // that started the GPU: CUDA doesn't survive a fork

    pthread_mutex_t lock;
    int64_t bytes_left;
    int threads;
    double evidence;   // seconds for which starting the GPU has looked worthwhile, without a break
    size_t card_bytes; // that were free once the tables were up
    speed cpu, gpu;
};

static kws_status measure_card(device_plan *self, kws_error *error) {
    gpu_caller previous = {};
    TRY(gpu_enter(self->options.device_index, &previous, error));
    kws_status status = gpu_free_bytes(&self->card_bytes, error);
    gpu_leave(previous);
    return status;
}

static kws_status start_gpu(device_plan *self, kws_error *error) {
    const gpu_matcher *tables = nullptr;
    TRY(gpu_tables_get(self->dictionary, self->options.device_index, self->options.engine, &tables, error));
    TRY(measure_card(self, error));
    self->tables = tables;
    return KWS_OK;
}

static void *start_gpu_quietly(void *plan) {
    (void)start_gpu(plan, nullptr); // without a GPU, the CPU carries on
    return nullptr;
}

kws_status device_plan_new(const kws_dictionary *dictionary, const kws_scanner_options *options, device_plan **made,
                           kws_error *error) {
    *made = nullptr;
    device_plan *self = malloc(sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (device_plan){.dictionary = dictionary,
                          .options = *options,
                          .tried = options->device != KWS_DEVICE_AUTO,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .threads = 1,
                          .cpu.seconds_a_byte = GUESSED_SECONDS_A_BYTE};
    kws_status status = options->device == KWS_DEVICE_CUDA ? start_gpu(self, error) : KWS_OK;
    if (status == KWS_OK)
        *made = self;
    else
        device_plan_free(self);
    return status;
}

void device_plan_settle(device_plan *self) {
    if (self->has_starter)
        pthread_join(self->starter, nullptr);
    self->has_starter = false;
}

void device_plan_free(device_plan *self) {
    if (!self)
        return;
    device_plan_settle(self);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void device_plan_expect(device_plan *self, int64_t bytes, int threads) {
    pthread_mutex_lock(&self->lock);
    self->bytes_left = bytes;
    self->threads = MAX(threads, 1);
    pthread_mutex_unlock(&self->lock);
}

static double seconds_to_start(bool warm) {
    return warm ? WARM_START_SECONDS : COLD_START_SECONDS;
}

bool gpu_repays_start(int64_t bytes_left, int threads, double cpu_seconds_a_byte, bool warm) {
    double start_seconds = seconds_to_start(warm);
    double cpu_rate = threads / cpu_seconds_a_byte, gpu_rate = MIN(threads * THREAD_FEED_RATE, BUS_RATE);
    double bytes_after_start = (double)bytes_left - cpu_rate * start_seconds;
    return bytes_after_start > 0 && bytes_after_start / cpu_rate - bytes_after_start / gpu_rate > start_seconds;
}

static void consider_starting(device_plan *self, int64_t batch_bytes) {
    if (self->tried || self->cpu.batches < TRUSTED_BATCHES)
        return;
    bool warm = gpu_tables_find(self->dictionary, self->options.device_index, self->options.engine);
    bool repays = gpu_repays_start(self->bytes_left, self->threads, self->cpu.seconds_a_byte, warm);
    self->evidence = repays ? self->evidence + self->cpu.seconds_a_byte * (double)batch_bytes / self->threads : 0;
    if (self->evidence < EVIDENCE_SHARE * seconds_to_start(warm))
        return;
    self->tried = true;
    self->process = getpid();
    self->has_starter = pthread_create(&self->starter, nullptr, start_gpu_quietly, self) == 0;
}

static bool prefers_gpu(device_plan *self) {
    if (self->gpu.batches < TRUSTED_BATCHES)
        return true;
    bool gpu_is_faster = self->gpu.seconds_a_byte < self->cpu.seconds_a_byte;
    speed *slower = gpu_is_faster ? &self->cpu : &self->gpu;
    if (slower->waited * PROBE_SHARE < slower->batch_seconds)
        return gpu_is_faster;
    slower->waited = 0;
    return !gpu_is_faster;
}

const gpu_matcher *device_plan_choose(device_plan *self) {
    const gpu_matcher *tables = self->tables;
    if (!tables || self->options.device == KWS_DEVICE_CUDA)
        return tables;
    pthread_mutex_lock(&self->lock);
    bool use_gpu = self->process == getpid() && prefers_gpu(self);
    pthread_mutex_unlock(&self->lock);
    return use_gpu ? tables : nullptr;
}

int64_t device_plan_gpu_batch(device_plan *self) {
    pthread_mutex_lock(&self->lock);
    size_t bytes = self->card_bytes / self->threads / CARD_BYTES_A_BYTE;
    pthread_mutex_unlock(&self->lock);
    return (int64_t)bytes;
}

// One slow batch may only be a thread that lost its core, so it counts as at most twice the average.
static void measure(speed *self, int64_t bytes, double seconds) {
    double sample = seconds / (double)bytes, average = self->seconds_a_byte;
    if (self->batches < TRUSTED_BATCHES)
        self->seconds_a_byte = self->batches ? MIN(sample, average) : sample;
    else
        self->seconds_a_byte += (MIN(sample, 2 * average) - average) / 16;
    self->batch_seconds = seconds;
    self->batches++;
}

void device_plan_record(device_plan *self, bool on_gpu, int64_t bytes, double seconds) {
    pthread_mutex_lock(&self->lock);
    self->bytes_left -= bytes;
    if (seconds > 0 && bytes > 0) {
        measure(on_gpu ? &self->gpu : &self->cpu, bytes, seconds);
        (on_gpu ? &self->cpu : &self->gpu)->waited += seconds;
    }
    consider_starting(self, bytes);
    pthread_mutex_unlock(&self->lock);
}

double device_plan_cpu_seconds(device_plan *self, int64_t bytes) {
    pthread_mutex_lock(&self->lock);
    double seconds = self->cpu.seconds_a_byte * (double)bytes;
    pthread_mutex_unlock(&self->lock);
    return seconds;
}

bool device_plan_fall_back(device_plan *self, kws_status status) {
    bool gpu_failed = status == KWS_ERROR_NO_DEVICE || status == KWS_ERROR_DEVICE_MEMORY || status == KWS_ERROR_DEVICE;
    if (!gpu_failed || self->options.device != KWS_DEVICE_AUTO)
        return false;
    self->tables = nullptr;
    return true;
}
