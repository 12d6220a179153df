// The `ac` engine: segmented Aho-Corasick. A thread owns the matches that start in its 128-byte tile.
//
// It walks the tile backwards through the DFA of the reversed entries, after warming up on a halo of the bytes that
// follow. Lmax - 1 bytes of halo are always enough, and a few nearly always are. So a thread takes a few, then checks
// its state against the one in which the next tile's walk ended, and the warp walks again if any differ.
#include "device/states.cuh"

constexpr int AC_SHARED_KB = 96; // the shallowest states; what shared memory leaves is cache for the others
constexpr uint32_t HALO_STEP = 16, HITS_A_LANE = 8;

template <bool COMPACT>
struct dfa_walker : state_table {
    DEVICE uint32_t step(uint32_t state, const uint32_t *words, int at) const {
        return next<COMPACT>(state, byte_of(words[at / 4], at % 4));
    }

    DEVICE uint32_t warm_up(const span_set &spans, int64_t tile_end, uint32_t halo, uint32_t state) const {
        for (int32_t from = (halo - 1) & ~15; from >= 0; from -= 16) {
            uint32_t words[4];
            load_text<1>(spans, tile_end + from, words);
#pragma unroll
            for (int at = 15; at >= 0; at--)
                if (from + at < halo)
                    state = step(state, words, at);
        }
        return state;
    }

    // Gives the state at the tile's start. `marks` gets a bit for each hit, and `staged` the states around them.
    // `seen` gets the bits of the text.
    DEVICE uint32_t walk(const span_set &spans, int64_t tile, uint32_t state, uint4 *marks, uint32_t *staged,
                         uint32_t *seen) const {
        uint32_t ahead[8];
        load_text<2>(spans, tile + TILE_BYTES - 32, ahead);
#pragma unroll 1
        for (int from = TILE_BYTES - 32; from >= 0; from -= 32) {
            uint32_t words[8], found = 0;
            memcpy(words, ahead, sizeof words);
            if (from)
                load_text<2>(spans, tile + from - 32, ahead);
            *seen |= all_bits(words);
#pragma unroll
            for (int at = 24; at >= 0; at -= 8) {
                uint32_t states[8];
#pragma unroll
                for (int i = 7; i >= 0; i--) {
                    states[i] = state = step(state, words, at + i);
                    found = __funnelshift_l(state, found, 1);
                }
                if (found & 255) { // a whole sector: the cache would fetch the rest of a part
                    __stcg((uint4 *)(staged + from + at), {states[0], states[1], states[2], states[3]});
                    __stcg((uint4 *)(staged + from + at) + 1, {states[4], states[5], states[6], states[7]});
                }
            }
            *marks = make_uint4(found, marks->x, marks->y, marks->z);
        }
        return state;
    }
};

// The place of set bit number `rank`, from 0, among 128.
DEVICE uint32_t select_bit(uint4 bits, uint32_t rank) {
    uint32_t place = 0;
    auto skip = [&](uint32_t count, uint32_t width) {
        bool past = rank >= count;
        rank -= past ? count : 0;
        place += past ? width : 0;
        return past;
    };
    if (skip(__popc(bits.x) + __popc(bits.y), 64))
        bits.x = bits.z, bits.y = bits.w;
    uint32_t word = skip(__popc(bits.x), 32) ? bits.y : bits.x;
#pragma unroll
    for (uint32_t width = 16; width; width /= 2)
        if (skip(__popc(word & bits_below(width)), width))
            word >>= width;
    return place;
}

// Copies ROUNDS hits for each lane, with all their loads in flight at once.
template <int ROUNDS>
DEVICE void copy_hits(const engine_run &run, const uint32_t *cells, const uint32_t *staged, uint32_t chunk, size_t slot,
                      uint32_t first, uint32_t total, uint4 marks, uint32_t before, uint32_t through) {
    uint32_t found[ROUNDS];
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t hit = MIN(first + i * WARP + lane_id(), total - 1), tile = first_lane_above(through, hit);
        uint4 bits = {from_lane(marks.x, tile), from_lane(marks.y, tile), from_lane(marks.z, tile),
                      from_lane(marks.w, tile)};
        uint32_t offset = tile * TILE_BYTES + select_bit(bits, hit - from_lane(before, tile));
        found[i] = __ldcg(staged + offset);
        __stcs(run.hits.offsets + slot + hit, (uint16_t)(chunk + offset));
    }
#pragma unroll
    for (int i = 0; i < ROUNDS; i++)
        found[i] = state_entry(cells, found[i]);
#pragma unroll
    for (int i = 0; i < ROUNDS; i++)
        __stcs(run.hits.entries + slot + MIN(first + i * WARP + lane_id(), total - 1), found[i]);
}

// Puts a chunk's hits in front of the span's later ones, with a lane for each hit so that the writes coalesce.
DEVICE void list_hits(const engine_run &run, const uint32_t *cells, uint32_t span, uint32_t chunk, uint4 marks,
                      const uint32_t *staged, hit_range *range) {
    uint32_t own = __popc(marks.x) + __popc(marks.y) + __popc(marks.z) + __popc(marks.w);
    if (!__any_sync(ALL_LANES, own))
        return;
    uint32_t through = warp_prefix_sum(own), total = from_lane(through, WARP - 1);
    range->begin -= total;
    size_t slot = run.spans.first_slot(span) + range->begin;
    __syncwarp();
    if (total <= WARP) {
        copy_hits<1>(run, cells, staged, chunk, slot, 0, total, marks, through - own, through);
    } else {
        for (uint32_t first = 0; first < total; first += HITS_A_LANE * WARP)
            copy_hits<HITS_A_LANE>(run, cells, staged, chunk, slot, first, total, marks, through - own, through);
        __syncwarp();
        // The staged states of dense text are too many to stay in cache, and are not worth writing back.
        for (uint32_t line = lane_id() * 32; line < CHUNK_BYTES; line += WARP * 32)
            asm volatile("discard.global.L2 [%0], 128;" ::"l"(staged + line) : "memory");
    }
    __syncwarp();
}

// Scans a span's chunks from last to first. `halo` grows when it proves too short for this text.
template <bool COMPACT>
DEVICE void scan_span(const engine_run &run, const automaton &tables, const dfa_walker<COMPACT> &walker, uint32_t span,
                      int32_t length, uint32_t *halo) {
    uint32_t *staged = run.staging + (size_t)first_span() * CHUNK_BYTES;
    uint32_t longest_halo = MIN(tables.longest - 1, TILE_BYTES), carried = 0, halo_bytes = 0, walks = 0, wide = 0;
    // No tile follows the first one walked, so it takes the full halo, and any more as chunks that own no hits.
    int32_t first_chunk = round_up(length + tables.longest - 1 - longest_halo, CHUNK_BYTES) - CHUNK_BYTES;
    hit_range range = {run.spans.span_bytes, run.spans.span_bytes};
    for (int32_t chunk = first_chunk; chunk >= 0; chunk -= CHUNK_BYTES) {
        int32_t offset = chunk + lane_id() * TILE_BYTES, left = length - offset;
        int64_t tile = run.spans.start(span) + offset;
        uint32_t warm = chunk == first_chunk ? longest_halo : MIN(*halo, longest_halo);
        uint32_t state = walker.warm_up(run.spans, tile + TILE_BYTES, warm, tables.dfa.root), last;
        if (lane_id() == WARP - 1 && chunk != first_chunk)
            state = carried;
        halo_bytes += warm;
        uint4 marks = {};
        uint32_t seen = 0;
        for (bool again = true; again; walks++) {
            last = walker.walk(run.spans, tile, state, &marks, staged + lane_id() * TILE_BYTES, &seen);
            uint32_t proven = __shfl_down_sync(ALL_LANES, last, 1);
            bool wrong = lane_id() < WARP - 1 && proven != state;
            state = wrong ? proven : state;
            again = __any_sync(ALL_LANES, wrong);
            if (again)
                *halo = MIN(*halo + HALO_STEP, TILE_BYTES);
        }
        carried = from_lane(last, 0);
        wide |= wide_bit(run.spans, offset, seen);
        marks = {marks.x & bits_below(left), marks.y & bits_below(left - 32), marks.z & bits_below(left - 64),
                 marks.w & bits_below(left - 96)};
        list_hits(run, walker.cells, span, chunk, marks, staged, &range);
    }
    wide = __reduce_or_sync(ALL_LANES, wide);
    if (lane_id() == 0) {
        run.hits.ranges[span] = range;
        run.hits.wide[span] = wide;
    }
    if (run.count_work) {
        warp_add(&run.counters->tiles, lane_id() == 0 ? divide_up(length, TILE_BYTES) : 0);
        warp_add(&run.counters->transitions, walks * TILE_BYTES + halo_bytes);
        warp_add(&run.counters->halo_bytes, halo_bytes);
    }
}

DEVICE bool block_has_work(const engine_run &run) {
    bool pending = false;
    for (uint32_t span = threadIdx.x * gridDim.x + blockIdx.x; span < run.spans.count; span += thread_count())
        pending |= run.hits.pending[span] != 0;
    return __syncthreads_or(pending);
}

template <bool COMPACT>
__global__ void __launch_bounds__(ENGINE_THREADS, 1)
    ac_kernel(const __grid_constant__ engine_run run, const __grid_constant__ automaton tables, uint32_t hot_cells) {
    if (!block_has_work(run))
        return;
    dfa_walker<COMPACT> walker = {{(const uint32_t *)tables.tables[TABLE_DFA].data, copy_classes(tables), hot_cells}};
    copy_to_shared(walker.cells, hot_cells);
    __syncthreads();
    uint32_t halo = HALO_STEP, scanned = 0;
    for (uint32_t span = first_span(); span < run.spans.count; span += span_step()) {
        uint32_t length = run.hits.pending[span];
        if (length)
            scan_span(run, tables, walker, span, length, &halo);
        scanned += length;
    }
    warp_add(&run.counters->engine_bytes[KWS_ENGINE_AC], lane_id() == 0 ? scanned : 0);
}

kws_status run_ac(const gpu_automaton *self, const engine_run &run, cudaStream_t stream, kws_error *error) {
    state_shape shape = self->tables.dfa;
    uint32_t hot_cells = MIN(shape.dense_cells, MIN((uint32_t)AC_SHARED_KB << 10, self->shared_budget) / 4);
    auto kernel = shape.dense_cells < shape.cells ? ac_kernel<true> : ac_kernel<false>;
    return launch_engine(kernel, self, run, round_up(hot_cells, 4), stream, error, self->tables, hot_cells);
}
