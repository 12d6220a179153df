// Drives a job on the GPU: slice by slice, the engine and then the sinks, all queued without waiting.
#include "device/scanner.cuh"

#include <stdlib.h>

#include "automaton/matches.h"

// Scratch takes six bytes for each byte of a slice, and up to eighteen with options.
// Only the part that holds hits is ever touched.
constexpr int64_t LARGEST_SLICE = (int64_t)3 << 29;
constexpr int SPANS_A_WARP = 3; // at least, before spans grow: fewer would leave the last ones running alone
constexpr int SHORT_SPANS = 16; // for each multiprocessor, at most: the engines spend a whole step on each

static kws_status start_scanner(gpu_scanner *self, kws_error *error) {
    self->report.pinned = true;
    TRY(gpu_reserve(&self->report, sizeof(scan_state), error));
    TRY(gpu_reserve(&self->state, sizeof(scan_state), error));
    TRY(gpu_fill(self->state.data, 0, sizeof(scan_state), self->stream, error));
    if (!self->count_work)
        return KWS_OK;
    TRY(gpu_check(cudaEventCreate(&self->started), "make a timer", error));
    return gpu_check(cudaEventCreate(&self->finished), "make a timer", error);
}

kws_status gpu_scanner_new(const gpu_matcher *tables, const kws_scanner_options *options, gpu_scanner **made,
                           kws_error *error) {
    gpu_scanner *self = *made = (gpu_scanner *)calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    self->tables = tables;
    self->stream = (cudaStream_t)options->stream;
    self->count_work = options->count_work;
    self->slice_bytes = options->batch_bytes ? MIN(options->batch_bytes, LARGEST_SLICE) : LARGEST_SLICE;
    kws_status status = start_scanner(self, error);
    if (status != KWS_OK) {
        gpu_scanner_free(self);
        *made = nullptr;
    }
    return status;
}

void gpu_scanner_free(gpu_scanner *self) {
    if (!self)
        return;
    for (gpu_buffer *memory :
         {&self->state, &self->report, &self->slice_memory, &self->character_memory, &self->bit_memory,
          &self->mark_memory, &self->rule_memory, &self->line_counts, &self->line_offsets, &self->regex_memory.memory})
        gpu_release(memory);
    for (cudaEvent_t timer : {self->started, self->finished})
        if (timer)
            (void)gpu_check(cudaEventDestroy(timer), "", nullptr);
    free(self);
}

// Long spans fill the sinks' lanes and the filter's queue. Short ones spread a small text over the chip.
static uint32_t choose_span_bytes(const gpu_scanner *self, int64_t size) {
    int64_t processors = self->tables->exact.processors;
    // `ac` and the stages for options work on whole chunks.
    bool splits_chunks = round_up(size, CHUNK_BYTES) <= self->slice_bytes &&
                         self->tables->exact.engine != KWS_ENGINE_AC &&
                         matcher_is_plain(&self->tables->own, KWS_OFFSETS_CHARS);
    uint32_t span_bytes = splits_chunks ? SMALLEST_SPAN : CHUNK_BYTES;
    while (span_bytes < CHUNK_BYTES && span_bytes * processors * SHORT_SPANS < size)
        span_bytes *= 2;
    while (span_bytes < LARGEST_SPAN &&
           2 * span_bytes * processors * ENGINE_WARPS * SPANS_A_WARP <= MIN(size, self->slice_bytes))
        span_bytes *= 2;
    return span_bytes;
}

static bool has_marks(const matcher_shape &shape) {
    return shape.floating_count || (shape.any_options & KWS_REGEX);
}

static void carve_option_memory(carver &memory, const matcher_shape &shape, const span_set &spans,
                                option_memory *options) {
    int64_t positions = (int64_t)spans.count * spans.span_bytes;
    options->most_spans = spans.count;
    memory.take(&options->notes, positions);
    memory.take(&options->all_noted, spans.count);
    if (has_marks(shape) || shape.allowed_count)
        memory.take(&options->words, positions);
    if (has_marks(shape))
        memory.take(&options->hit_bits, positions / 32);
    if (shape.allowed_count)
        memory.take(&options->allowed_ends, spans.count + 1);
    if (shape.match != KWS_MATCH_ALL) {
        memory.take(&options->covered, spans.count + 1);
        memory.take(&options->resumes, spans.count + 1);
        memory.take(&options->picks, spans.count);
        memory.take(&options->exits, positions);
    }
}

// Sizes the job's slices and finds them memory. On a card that is nearly full, they shrink.
static kws_status plan_slices(gpu_scanner *self, slice *part, option_memory *options, kws_error *error) {
    span_set &spans = part->run.spans;
    auto carve = [&](carver &memory) {
        carve_engine_run(memory, self->tables->exact.processors, &part->run);
        if (self->tables->skeleton_steps)
            memory.take(&part->run.hits.wide, spans.count);
        if (!matcher_is_plain(&self->tables->own, KWS_OFFSETS_CHARS))
            carve_option_memory(memory, self->tables->own.shape, spans, options);
        memory.take(&part->first_rows, spans.count + 1);
        memory.take(&part->totals, spans.count + 1);
        memory.take(&part->block_totals, spans.count + 1);
    };
    for (;;) {
        spans =
            spans_over(part->rows.bytes, part->rows.size, choose_span_bytes(self, part->rows.size), self->slice_bytes);
        kws_status status = reserve_pieces(&self->slice_memory, carve, error);
        int64_t half = (int64_t)spans.count * spans.span_bytes / 2;
        if (status != KWS_ERROR_DEVICE_MEMORY || half < 1 << 20)
            return status;
        self->slice_bytes = half;
    }
}

// Runs `step` on each slice, from `part` on, once its candidates are found.
template <class Step>
static kws_status for_each_slice(const gpu_scanner *self, slice part, kws_error *error, Step step) {
    for (; part.run.spans.count; next_slice(&part)) {
        TRY(prepare_slice(part, self->stream, error));
        TRY(find_candidates(self->tables, part, self->stream, error));
        TRY(step(part));
    }
    return KWS_OK;
}

static bool is_only_slice(const slice &part) {
    return part.first && part.run.spans.start(part.run.spans.count) >= part.run.spans.size;
}

// An expression or a floating keyword may start in an earlier slice than its hit, so all slices are marked before any
// is finished.
static kws_status mark_slices(gpu_scanner *self, slice part, const job_outputs &outputs, option_memory *options,
                              kws_error *error) {
    const scan_job &job = *outputs.job;
    const gpu_regex *regex = &self->tables->regex;
    const span_set &spans = part.run.spans;
    bool floats = self->tables->own.shape.floating_count, everywhere = self->tables->own.shape.floats_anywhere;
    bool selects = any_match_selects(&self->tables->own, &job);
    size_t size = mark_words(round_up(spans.size - spans.origin + 1, spans.span_bytes)) * sizeof(uint32_t);
    TRY(gpu_reserve(&self->mark_memory, size, error));
    if (floats || !selects) {
        TRY(gpu_fill(self->mark_memory.data, everywhere ? 0xff : 0, size, self->stream, error));
        options->marks = (uint32_t *)self->mark_memory.data;
        options->first_marked = spans.origin;
    }
    if (regex->source) {
        regex_outputs to = {selects ? outputs.bits : nullptr,
                            empty_match_selects(&regex->tables, &job) ? outputs.bits : nullptr, options->marks,
                            options->notes};
        TRY(scan_expressions(regex, &self->regex_memory, part, to, &options->found, self->stream, error));
    }
    if (!floats || everywhere || is_only_slice(part))
        return KWS_OK;
    return for_each_slice(self, part, error, [&](const slice &next) {
        return mark_floating_starts(self->tables, next, *options, job, self->stream, error);
    });
}

static kws_status finish_slice(const gpu_scanner *self, const slice &part, const option_memory &options,
                               const job_outputs &outputs, kws_error *error) {
    const gpu_matcher *tables = self->tables;
    const matcher_shape &shape = tables->own.shape;
    if (matcher_is_plain(&tables->own, outputs.job->offsets))
        return sink_chains(part, tables->exact.tables, outputs, self->stream, error);
    if (shape.floating_count && !shape.floats_anywhere && is_only_slice(part))
        TRY(mark_floating_starts(tables, part, options, *outputs.job, self->stream, error));
    if (options.marks)
        TRY(merge_marks(part, options, self->stream, error));
    if (shape.allowed_count)
        TRY(find_allowed(tables, part, options, *outputs.job, self->stream, error));
    auto sink = shape.match == KWS_MATCH_ALL ? sink_matches : sink_leftmost;
    return sink(tables, part, options, outputs, self->stream, error);
}

static kws_status scan_slices(gpu_scanner *self, job_outputs &outputs, kws_error *error) {
    const scan_job &job = *outputs.job;
    slice part = {};
    part.rows = job.rows;
    part.state = (scan_state *)self->state.data;
    part.run.counters = &part.state->counters;
    part.run.count_work = self->count_work;
    part.first = true;
    if (job.offsets == KWS_OFFSETS_CHARS && (job.kind == JOB_EVENTS || job.kind == JOB_BOUNDED))
        TRY(index_characters(&self->character_memory, (const uint8_t *)job.rows.bytes, job.rows.size, &part.characters,
                             self->stream, error));
    option_memory options = {};
    TRY(plan_slices(self, &part, &options, error));
    if (has_marks(self->tables->own.shape))
        TRY(mark_slices(self, part, outputs, &options, error));
    auto finish = [&](const slice &next) { return finish_slice(self, next, options, outputs, error); };
    if (!job.rule)
        return for_each_slice(self, part, error, finish);
    outputs.judged.labels = (const int32_t *)self->tables->own.tables[MATCHER_LABELS].data;
    while (outputs.judged.end_row < job.rows.count) {
        TRY(open_rule_group(&outputs.judged, job.rule, job.rows.count, &self->rule_memory, self->stream, error));
        TRY(for_each_slice(self, part, error, finish));
        TRY(close_rule_group(outputs.judged, job.rows, outputs.bits, self->stream, error));
    }
    return KWS_OK;
}

static kws_status mark_time(gpu_scanner *self, cudaEvent_t timer, kws_error *error) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    TRY(gpu_check(cudaStreamIsCapturing(self->stream, &capture), "read a timer", error));
    self->timing = capture == cudaStreamCaptureStatusNone; // a graph's events hold no time
    return self->timing ? gpu_check(cudaEventRecord(timer, self->stream), "read a timer", error) : KWS_OK;
}

kws_status gpu_scan(gpu_scanner *self, const scan_job *job, int64_t first_event, kws_error *error) {
    job_outputs outputs = {job, first_event};
    if (self->count_work && !self->timing)
        TRY(mark_time(self, self->started, error));
    TRY(open_outputs(&outputs, &self->bit_memory, self->tables->own.keyword_count, self->stream, error));
    if (job->rows.count) {
        TRY(scan_slices(self, outputs, error));
        work_counters *counters = self->count_work ? &((scan_state *)self->state.data)->counters : nullptr;
        TRY(close_outputs(outputs, counters, self->stream, error));
    }
    return self->timing ? mark_time(self, self->finished, error) : KWS_OK;
}

static void add_new_work(kws_stats *stats, const work_counters &now, const work_counters &before) {
    for (size_t engine = 0; engine < COUNT_OF(now.engine_bytes); engine++)
        stats->engine_bytes[engine] += now.engine_bytes[engine] - before.engine_bytes[engine];
    stats->tiles += now.tiles - before.tiles;
    stats->transitions += now.transitions - before.transitions;
    stats->halo_bytes += now.halo_bytes - before.halo_bytes;
    stats->candidates += now.candidates - before.candidates;
    stats->accepted += now.accepted - before.accepted;
    stats->overflowed_rows += now.overflowed_rows - before.overflowed_rows;
}

kws_status gpu_wait(gpu_scanner *self, kws_stats *stats, kws_error *error) {
    scan_state *state = (scan_state *)self->state.data, *report = (scan_state *)self->report.data;
    TRY(gpu_copy(report, state, sizeof *report, self->stream, error));
    TRY(gpu_stream_wait(self->stream, error));
    add_new_work(stats, report->counters, self->reported);
    self->reported = report->counters;
    float milliseconds = 0;
    if (self->timing)
        TRY(gpu_check(cudaEventElapsedTime(&milliseconds, self->started, self->finished), "read a timer", error));
    stats->kernel_seconds += milliseconds / 1e3;
    self->timing = false;
    if (!report->fault)
        return KWS_OK;
    TRY(gpu_fill(&state->fault, 0, sizeof state->fault, self->stream, error));
    long long row = ~report->fault >> 8;
    if ((~report->fault & 255) == KWS_ERROR_DEVICE_MEMORY)
        return FAIL(error, KWS_ERROR_DEVICE_MEMORY,
                    "the regular expressions have more matches than the GPU has room for: scan fewer rows at once");
    if ((~report->fault & 255) == KWS_ERROR_LIMIT)
        return FAIL(error, KWS_ERROR_LIMIT, "row %lld is longer than the limit of 1 GiB", row);
    return FAIL(error, KWS_ERROR_ROWS, "the offsets of row %lld descend or leave the buffer", row);
}
