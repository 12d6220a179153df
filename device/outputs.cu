// The steps of the sinks that don't visit hits.
#include "device/sinks.cuh"

static __global__ void count_run_on_kernel(const __grid_constant__ slice part, int64_t *counts) {
    int64_t span = thread_id();
    int64_t count = span < part.run.spans.count ? part.totals[span + 1] - part.totals[span] : 0;
    if (count)
        atomicAdd((counter *)counts + part.first_rows[span], count);
}

kws_status count_run_on_events(const slice &part, const kws_bounded &bounded, cudaStream_t stream, kws_error *error) {
    return launch(count_run_on_kernel, thread_each(part.run.spans.count, stream), error, part, bounded.count);
}

static __global__ void row_codes_kernel(kws_rows rows, kws_bounded bounded, work_counters *counters) {
    int64_t row = thread_id();
    uint8_t code = KWS_ROW_OK;
    if (row < rows.count)
        bounded.code[row] = code = row_code(row_is_skipped(&rows, row), bounded.count[row], bounded.capacity);
    if (counters)
        warp_add(&counters->overflowed_rows, code == KWS_ROW_OVERFLOW);
}

kws_status open_outputs(job_outputs *outputs, gpu_buffer *scratch, uint32_t keyword_count, cudaStream_t stream,
                        kws_error *error) {
    const scan_job &job = *outputs->job;
    size_t bit_bytes = round_up(job.rows.count, 32) / 8;
    TRY(gpu_reserve(scratch, bit_bytes, error)); // for any job, so that one kind warms the scanner for all
    outputs->bits = (uint32_t *)scratch->data;
    switch (job.kind) {
    case JOB_EVENTS:
        return job.rows.count ? KWS_OK : gpu_fill(job.total, 0, sizeof *job.total, stream, error);
    case JOB_BOUNDED:
        return gpu_fill(job.bounded.count, 0, job.rows.count * sizeof(int64_t), stream, error);
    case JOB_CONTAINS:
        return gpu_fill(outputs->bits, 0, bit_bytes, stream, error);
    case JOB_COUNT_BY_ROW:
        return gpu_fill(job.counts, 0, job.rows.count * sizeof(int64_t), stream, error);
    default:
        return gpu_fill(job.counts, 0, keyword_count * sizeof(int64_t), stream, error);
    }
}

kws_status close_outputs(const job_outputs &outputs, work_counters *counters, cudaStream_t stream, kws_error *error) {
    const scan_job &job = *outputs.job;
    if (job.kind == JOB_BOUNDED)
        return launch(row_codes_kernel, thread_each(job.rows.count, stream), error, job.rows, job.bounded, counters);
    if (job.kind == JOB_CONTAINS)
        return gpu_copy(job.bits, outputs.bits, divide_up(job.rows.count, 8), stream, error);
    return KWS_OK;
}
