// Runs the phases of automaton/regex/far.h. The host cannot know which expressions need them, if any, so they are one
// kernel whose blocks wait for each other.
#include <cooperative_groups.h>

#include "device/regex.cuh"

constexpr uint32_t FAR_THREADS = 256, MOST_FAR_BLOCKS = 4; // on a multiprocessor

// A block's threads share each zone.
template <class Work>
DEVICE void block_each_zone(const far_scan &far, Work work) {
    for (int64_t zone = blockIdx.x; zone < far.zones; zone += gridDim.x)
        if (far_is_active(&far, zone))
            work(zone);
    cooperative_groups::this_grid().sync();
}

template <class Work>
DEVICE void thread_each_link(const far_scan &far, Work work) {
    block_each_zone(far, [&](int64_t zone) {
        for (int64_t link = far_first_link(&far, zone) + threadIdx.x, end = far_first_link(&far, zone + 1); link < end;
             link += FAR_THREADS)
            work(link);
    });
}

// A thread takes RUN positions in a row.
template <uint32_t RUN, class Work>
DEVICE void thread_each_position(const far_scan &far, Work work) {
    block_each_zone(far, [&](int64_t zone) {
        for (uint32_t first = threadIdx.x * RUN, size = far_zone_size(&far, zone); first < size;
             first += FAR_THREADS * RUN)
            for (uint32_t at = first; at < MIN(first + RUN, size); at++)
                work(zone * FAR_ZONE + at);
    });
}

template <class Work>
DEVICE void thread_each_zone(const far_scan &far, Work work) {
    for (int64_t zone = (int64_t)threadIdx.x * gridDim.x + blockIdx.x; zone < far.zones; zone += thread_count())
        if (far_is_active(&far, zone))
            work(zone);
    cooperative_groups::this_grid().sync();
}

DEVICE void join_links(const far_scan &far, volatile uint32_t *joining) {
    for (int round = 0; round < FAR_ROUNDS && (!round || joining[round - 1] == far.id + 1); round++)
        thread_each_link(far, [&](int64_t link) {
            if (far_join_link(&far, link) && joining[round] != far.id + 1)
                joining[round] = far.id + 1;
        });
}

DEVICE void measure_matches(const regex_job &job, const far_scan &far) {
    thread_each_position<1>(far, [&](int64_t position) {
        far_row row = far_row_at(&far, position);
        uint32_t length = row.view.length && !job.is_settled(row.number) ? far_length(&far, &row, position) : 0;
        if (!job.bits)
            far_set_length(&far, position, length);
        else if (length)
            job.select(row.number);
    });
}

DEVICE void pick_matches(const regex_job &job, const far_scan &far) {
    thread_each_zone(far, [&](int64_t zone) { far_find_exits(&far, zone); });
    thread_each_zone(far, [&](int64_t zone) { far_carry(&far, zone); });
    thread_each_zone(far, [&](int64_t zone) { far_pick(&far, zone); });
    uint32_t spare = 0;
    thread_each_position<32>(far, [&](int64_t position) { // 32 positions share a list, for which threads would contend
        if (uint32_t length = far_picked(&far, position))
            job.list(far.tables.expressions[far.id].keyword, position, length, &spare);
    });
}

static __global__ void __launch_bounds__(FAR_THREADS, MOST_FAR_BLOCKS)
    far_kernel(const __grid_constant__ regex_job job) {
    if (!job.tally->any_wanted)
        return;
    far_scan far = job.far;
    for (int64_t zone = thread_id(); zone <= far.zones; zone += thread_count())
        far.zone_rows[zone] = row_ending_after(&far.rows, 0, far.rows.count, zone * FAR_ZONE);
    cooperative_groups::this_grid().sync();
    for (uint32_t id = 0; id < far.tables.count; id++) {
        if (!job.wanted[id])
            continue;
        far_choose(&far, id);
        thread_each_link(far, [&](int64_t link) { far_make_link(&far, link); });
        join_links(far, job.tally->joining);
        measure_matches(job, far);
        if (!job.bits)
            pick_matches(job, far);
    }
}

kws_status count_far_blocks(uint32_t processors, uint32_t *blocks, kws_error *error) {
    int each = 0;
    TRY(gpu_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, far_kernel, FAR_THREADS, 0), "describe itself",
                  error));
    *blocks = MIN((uint32_t)each, MOST_FAR_BLOCKS) * processors;
    return KWS_OK;
}

kws_status search_far(const gpu_regex *self, const regex_job &job, cudaStream_t stream, kws_error *error) {
    void *arguments[] = {(void *)&job};
    uint32_t blocks = MIN(job.far.zones + 1, self->far_blocks);
    return gpu_check(cudaLaunchCooperativeKernel(far_kernel, blocks, FAR_THREADS, arguments, 0, stream),
                     "start a kernel", error);
}
