#include "automaton/rows.h"
#include "automaton/states.h"
#include "device/runtime.h"
#include "tools/bench/suite/baselines.h"

enum {
    WARP = 32,
    TILE_BYTES = 128,
    READ_THREADS = 256,
    READS_A_THREAD = 4
};

// The textbook kernel: a block takes a row, and each thread a tile of it, warming up on the longest keyword's length.
static __global__ void block_row(const __grid_constant__ automaton tables, kws_rows rows, int64_t *counts) {
    __shared__ uint8_t classes[256];
    for (int byte = threadIdx.x; byte < 256; byte += WARP)
        classes[byte] = tables.classes[byte];
    __syncwarp();
    const uint32_t *cells = (const uint32_t *)tables.tables[TABLE_DFA].data;
    for (int64_t row = blockIdx.x; row < rows.count; row += gridDim.x) {
        const uint8_t *text = (const uint8_t *)rows.bytes + row_start(&rows, row);
        int32_t size = row_end(&rows, row) - row_start(&rows, row);
        unsigned long long count = 0;
        for (int32_t first = threadIdx.x * TILE_BYTES; first < size; first += WARP * TILE_BYTES) {
            uint32_t state = tables.dfa.root;
            for (int32_t at = MIN(size, first + TILE_BYTES + (int32_t)tables.longest - 1) - 1; at >= first; at--) {
                state = state_next(cells, state, classes[text[at]]);
                if (state & STATE_HIT && at < first + TILE_BYTES)
                    count += automaton_links(&tables)[state_entry(cells, state)].count;
            }
        }
        if (count)
            atomicAdd((unsigned long long *)counts + row, count);
    }
}

static __global__ void read_only(const uint4 *words, int64_t count, int64_t *sink) {
    int64_t first = (int64_t)blockIdx.x * READ_THREADS * READS_A_THREAD + threadIdx.x;
    uint32_t mixed = 0;
#pragma unroll
    for (int i = 0; i < READS_A_THREAD; i++) {
        uint4 word = words[MIN(first + i * READ_THREADS, count - 1)];
        mixed += word.x ^ word.y ^ word.z ^ word.w;
    }
    if (mixed == 0x9e3779b9)
        *sink = mixed;
}

kws_status gpu_block_row(const automaton *tables, const kws_rows *rows, int64_t *counts, void *stream,
                         kws_error *error) {
    block_row<<<MIN(rows->count, 1 << 17), WARP, 0, (cudaStream_t)stream>>>(*tables, *rows, counts);
    return gpu_check(cudaGetLastError(), "start the block-a-row kernel", error);
}

kws_status gpu_read_only(const void *bytes, int64_t size, int64_t *sink, void *stream, kws_error *error) {
    int64_t count = divide_up(size, sizeof(uint4)); // a rig's rows are padded
    read_only<<<divide_up(count, READ_THREADS * READS_A_THREAD), READ_THREADS, 0, (cudaStream_t)stream>>>(
        (const uint4 *)bytes, count, sink);
    return gpu_check(cudaGetLastError(), "start the read-only kernel", error);
}
