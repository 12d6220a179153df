#include "tools/bench/compare.h"

#include <inttypes.h>
#include <string.h>

#include "host/dictionary.h"
#include "host/system.h"

typedef struct contest {
    const comparison *request;
    FILE *out;
    rig host, card;
    kws_dictionary *dictionary;
    trial plan;
    bool begun; // the first results are in, and all others must equal them
    digest first;
    char first_name[32];
} contest;

static const char *device_name(const contest *self) {
    return self->plan.scanner.device == KWS_DEVICE_CUDA ? "cuda" : "cpu";
}

static kws_status measure_and_compare(contest *self, rig *where, bool counting, outcome *measured, kws_error *error) {
    self->plan.scanner.count_work = counting;
    TRY(measure(where, &self->plan, measured, error));
    char name[sizeof self->first_name];
    snprintf(name, sizeof name, "%s on %s", engine_names[self->plan.scanner.engine], device_name(self));
    if (!self->begun) {
        self->begun = true;
        self->first = measured->results;
        memcpy(self->first_name, name, sizeof name);
    }
    if (measured->results.total == self->first.total && measured->results.hash == self->first.hash)
        return KWS_OK;
    return FAIL(error, KWS_ERROR_DEVICE, "the engines disagree: the %llu results of %s are not the %llu of %s",
                measured->results.total, name, self->first.total, self->first_name);
}

static kws_status time_engine(contest *self, rig *where, kws_error *error) {
    // Each engine compiles afresh, so that its time and its tables are its own.
    kws_dictionary_free(self->dictionary);
    self->dictionary = nullptr;
    double start = clock_seconds();
    TRY(dictionary_recompile(self->request->dictionary, &self->dictionary, error));
    self->plan.dictionary = self->dictionary;
    TRY(first_scan(where, &self->plan, error));
    double compile_seconds = clock_seconds() - start;

    outcome resident, copied;
    TRY(measure_and_compare(self, where, true, &resident, error));
    copied = resident;
    if (where != &self->host)
        TRY(measure_and_compare(self, &self->host, false, &copied, error));
    fprintf(self->out, "%s\t%s\t%s\t%.3f\t%.3f\t%llu\t%.3f\t%zu\t%" PRId64 "\t%" PRId64 "\n", device_name(self),
            engine_names[self->plan.scanner.engine], job_names[self->plan.job], gb_per_second(&resident),
            gb_per_second(&copied), resident.results.total, compile_seconds * 1e3,
            dictionary_table_bytes(self->plan.dictionary), resident.work.transitions, resident.work.halo_bytes);
    return fflush(self->out) ? FAIL(error, KWS_ERROR_IO, "cannot write the results: %m") : KWS_OK;
}

static kws_status time_device(contest *self, kws_device device, rig *where, kws_error *error) {
    kws_engine wanted = self->request->scanner.engine;
    self->plan.scanner.device = device;
    for (kws_engine engine = KWS_ENGINE_AUTO; engine <= KWS_ENGINE_FILTER; engine++) {
        self->plan.scanner.engine = engine;
        if (wanted == KWS_ENGINE_AUTO || wanted == engine)
            TRY(time_engine(self, where, error));
    }
    return KWS_OK;
}

static kws_status time_devices(contest *self, bool with_gpu, kws_error *error) {
    const comparison *request = self->request;
    int64_t copies = MAX(divide_up(request->size, request->rows->bytes.size), 1);
    TRY(rig_open(&self->host, KWS_MEMORY_HOST, error));
    TRY(rig_load(&self->host, request->rows, copies, error));
    fputs("device\tengine\tjob\tgb_per_s\twith_copies_gb_per_s\tevents\tcompile_ms\ttable_bytes\ttransitions\t"
          "halo_bytes\n",
          self->out);
    if (request->scanner.device != KWS_DEVICE_CUDA)
        TRY(time_device(self, KWS_DEVICE_CPU, &self->host, error));
    if (!with_gpu)
        return KWS_OK;
    TRY(rig_open(&self->card, KWS_MEMORY_DEVICE, error));
    TRY(rig_load(&self->card, request->rows, copies, error));
    return time_device(self, KWS_DEVICE_CUDA, &self->card, error);
}

kws_status compare_engines(const comparison *request, FILE *out, kws_error *error) {
    contest self = {request, out, .plan = {.scanner = request->scanner, .job = request->job, .runs = USUAL_RUNS}};
    if (!request->rows->bytes.size)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the input has no text to time");
    gpu_caller previous = {};
    bool with_gpu = request->scanner.device == KWS_DEVICE_CUDA;
    if (with_gpu)
        TRY(gpu_enter(request->scanner.device_index, &previous, error));
    else if (request->scanner.device == KWS_DEVICE_AUTO)
        with_gpu = gpu_enter(request->scanner.device_index, &previous, nullptr) == KWS_OK;

    kws_status status = time_devices(&self, with_gpu, error);
    kws_dictionary_free(self.dictionary);
    rig_close(&self.host);
    rig_close(&self.card);
    if (with_gpu)
        gpu_leave(previous);
    return status;
}
