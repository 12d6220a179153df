// Which device takes the next batch of host rows. Any number of threads may share one plan.
//
// Under KWS_DEVICE_AUTO, work starts on the CPU at once. The GPU is brought up on a background thread only when the
// work left, at the CPU's measured speed, would repay that. From then on, batches go to whichever measures faster.
#pragma once

#include "device/gpu.h"

typedef struct device_plan device_plan;

// Takes `device`, `device_index` and `engine` from the options. With KWS_DEVICE_CUDA, it starts the GPU or fails.
kws_status device_plan_new(const kws_dictionary *dictionary, const kws_scanner_options *options, device_plan **made,
                           kws_error *error);
// Both wait for a start-up that is under way, which holds the dictionary's lock and so must not be lost in a fork.
// No other thread may be using the plan.
void device_plan_settle(device_plan *self);
void device_plan_free(device_plan *self);

// Says that about `bytes` are still to come, and how many threads will scan them. Call it again as you learn more.
void device_plan_expect(device_plan *self, int64_t bytes, int threads);

// The tables to scan the next batch with on the GPU, or null if it should go to the CPU.
const gpu_matcher *device_plan_choose(device_plan *self);

// The largest batch that leaves room on the card for the other threads' batches. Only for a plan that has given tables.
int64_t device_plan_gpu_batch(device_plan *self);

// Reports a finished batch. Give `seconds` 0 for a thread's first on each device, which pays for setting up.
void device_plan_record(device_plan *self, bool on_gpu, int64_t bytes, double seconds);

// What one thread needs for `bytes` on the CPU, as far as is known.
double device_plan_cpu_seconds(device_plan *self, int64_t bytes);

// Reports a batch that failed on the GPU. If the answer is true, the GPU is out of use and the CPU should redo it.
bool device_plan_fall_back(device_plan *self, kws_status status);

// The rule for starting. `warm` says that CUDA is running and holds the tables.
bool gpu_repays_start(int64_t bytes_left, int threads, double cpu_seconds_a_byte, bool warm);
