// Candidates in text that needs folding (automaton/skeleton.h).
//
// The engines scan the text as it is, which is right wherever no character but ASCII can be within a hit. Any other
// span is walked backwards through the DFA, as `ac` would, but by each character's skeleton in place of its bytes.
// So nothing is rewritten, hits are at the text's own positions, and text may expand as much as it likes.
#include "automaton/skeleton_search.h"
#include "automaton/states.h"
#include "device/options.cuh"

constexpr int SKELETON_SHARED_KB = 128;
constexpr uint32_t SURVEY_BYTES = WARP * 16;

// The table of steps says what each character does to the DFA: it holds up to three byte classes, the first to be
// taken lowest, and above them their number. A character is known by its first byte and the low six bits of the next
// two, so nothing is checked, and an invalid byte takes any steps at all: no entry holds one.
constexpr uint32_t STEPS_SHIFT = 24, ONE_STEP = 1 << STEPS_SHIFT, MANY_STEPS = 4 << STEPS_SHIFT;
constexpr uint32_t TWO_BYTE_STEPS = 256, THREE_BYTE_STEPS = TWO_BYTE_STEPS + 0x800;
constexpr uint32_t FOUR_BYTE_STEPS = THREE_BYTE_STEPS + BMP_CODES, STEP_TABLE_WORDS = FOUR_BYTE_STEPS + 1;
constexpr uint32_t RESET = ONE_STEP; // class 0, which no entry holds

static uint32_t pack_steps(const matcher *source, uint32_t code) {
    uint8_t classes[LONGEST_SKELETON];
    uint32_t count = skeleton_classes(source, code, classes), packed = 0;
    for (uint32_t i = 0; i < count; i++)
        packed = packed << 8 | classes[i];
    return count * ONE_STEP < MANY_STEPS ? count * ONE_STEP | packed : MANY_STEPS;
}

kws_status build_skeleton_steps(const matcher *source, buffer *steps, kws_error *error) {
    TRY(buffer_reserve(steps, STEP_TABLE_WORDS * sizeof(uint32_t), error));
    steps->size = STEP_TABLE_WORDS * sizeof(uint32_t);
    uint32_t *words = (uint32_t *)steps->data;
    for (uint32_t code = 0; code < BMP_CODES; code++)
        words[THREE_BYTE_STEPS + code] = pack_steps(source, code);
    memcpy(words, words + THREE_BYTE_STEPS, 0x80 * sizeof *words);
    memset(words + 0x80, 0, 0x80 * sizeof *words); // a continuation byte takes no step
    memcpy(words + TWO_BYTE_STEPS, words + THREE_BYTE_STEPS, 0x800 * sizeof *words);
    words[FOUR_BYTE_STEPS] = MANY_STEPS;
    return KWS_OK;
}

struct skeleton_setup {
    const matcher *tables;
    const uint32_t *steps, *cells; // `cells` is NULL for a dictionary that is too large to have a DFA
    uint32_t root, hot_cells, longest;
    bool everywhere; // even ASCII needs folding
};

// Reads text backwards, a byte at a time, and gives the steps of the character that each byte starts.
struct step_reader {
    const uint32_t *near_steps, *steps; // those of up to two bytes, in fast memory; and all of them
    uint32_t later = 0;                 // the low six bits of the last two bytes

    DEVICE uint32_t read(uint32_t byte) {
        uint32_t three = (byte & 0x3f) << 12 | later;
        later = three >> 6;
        if (byte >= 0xe0)
            return __ldg(steps + min(three + (THREE_BYTE_STEPS - 0x20000), FOUR_BYTE_STEPS));
        return near_steps[byte >= 0xc0 ? TWO_BYTE_STEPS + later : byte];
    }
};

// The byte classes of the character at `at`, for those that the table has no room for.
static __device__ __noinline__ uint32_t classes_at(const matcher *tables, const uint8_t *text, int64_t size, int64_t at,
                                                   uint8_t *classes) {
    uint32_t code;
    utf8_decode(text + at, text + size, &code);
    return skeleton_classes(tables, code, classes);
}

// Whether a character that starts in the next SURVEY_BYTES can be within a hit, and is not ASCII.
DEVICE bool needs_folding(const span_set &spans, const skeleton_setup &setup, int64_t from, uint32_t length) {
    int64_t at = from + lane_id() * 16;
    uint32_t words[4] = {};
    if (lane_id() * 16 < length)
        load_text<1>(spans, at, words);
    bool matters = false;
    if ((words[0] | words[1] | words[2] | words[3]) & 0x80808080) {
        step_reader reader = {setup.steps, setup.steps};
        for (int64_t next = at + 17; next >= at + 16; next--)
            reader.read(next < spans.size ? spans.text[next] & 0x3f : 0);
#pragma unroll
        for (int i = 15; i >= 0; i--) {
            uint32_t byte = byte_of(words[i / 4], i % 4), steps = reader.read(byte);
            uint8_t classes[LONGEST_SKELETON];
            if (steps == MANY_STEPS && classes_at(setup.tables, spans.text, spans.size, at + i, classes) == 1)
                steps = ONE_STEP | classes[0];
            matters |= byte >= 0xc0 && steps != RESET;
        }
    }
    return __any_sync(ALL_LANES, matters);
}

// Spares the engine the spans whose first bytes already need folding.
static __global__ void divert_kernel(const __grid_constant__ engine_run run,
                                     const __grid_constant__ skeleton_setup setup) {
    uint32_t span = thread_id() / WARP, length = span < run.spans.count ? run.hits.pending[span] : 0;
    bool diverted = length && (setup.everywhere || needs_folding(run.spans, setup, run.spans.start(span), length));
    __syncwarp();
    if (span < run.spans.count && lane_id() == 0) {
        run.hits.wide[span] = diverted ? UINT32_MAX : 0;
        run.hits.pending[span] = diverted ? 0 : length;
        if (diverted)
            atomicAdd(&run.counters->engine_bytes[KWS_ENGINE_AC], length);
    }
}

// Looks where the engine saw bytes that are not ASCII, and at what a hit can reach of the next span.
DEVICE bool span_needs_folding(const engine_run &run, const skeleton_setup &setup, uint32_t span) {
    uint32_t wide = run.hits.wide[span], part = MAX(run.spans.span_bytes / 32, SURVEY_BYTES);
    if (setup.everywhere)
        return wide;
    if (needs_folding(run.spans, setup, run.spans.start(span + 1), setup.longest))
        return true;
    for (uint32_t done = 0; wide; wide &= wide - 1) {
        uint32_t from = (__ffs(wide) - 1) * (run.spans.span_bytes / 32) / part * part;
        for (done = max(done, from); done < from + part; done += SURVEY_BYTES)
            if (needs_folding(run.spans, setup, run.spans.start(span) + done, SURVEY_BYTES))
                return true;
    }
    return false;
}

// One lane's part of a span. Its hits fill its own slots from the last one down.
struct tile {
    int64_t span_start;
    int32_t from, to; // from the span's start
    uint32_t *entries;
    uint16_t *offsets;
    uint32_t first_hit;

    DEVICE void add_hit(uint32_t offset, uint32_t entry) {
        entries[--first_hit] = entry;
        offsets[first_hit] = offset;
    }
};

struct walk_progress {
    uint32_t state, steps;
};

static __device__ __noinline__ walk_progress take_many_steps(const span_set &spans, const skeleton_setup &setup,
                                                             int64_t at, walk_progress walk) {
    uint8_t classes[LONGEST_SKELETON];
    for (uint32_t left = classes_at(setup.tables, spans.text, spans.size, at, classes); left--; walk.steps++)
        walk.state = state_next(setup.cells, walk.state, classes[left]);
    return walk;
}

template <bool COMPACT>
struct skeleton_walker {
    const span_set &spans;
    const skeleton_setup &setup;
    const uint32_t *near_steps;

    DEVICE uint32_t step(uint32_t state, uint32_t byte_class) const {
        uint32_t index = (state & ~STATE_HIT) + byte_class;
        if (COMPACT && state & STATE_COMPACT)
            return state_next(setup.cells, state, byte_class);
        return index < setup.hot_cells ? shared_words()[index] : __ldg(setup.cells + index);
    }

    DEVICE void walk_vector(tile &own, int32_t offset, const uint32_t *words, step_reader &reader,
                            walk_progress &walk) const {
        uint32_t all_steps[16];
#pragma unroll
        for (int i = 15; i >= 0; i--)
            all_steps[i] = reader.read(byte_of(words[i / 4], i % 4));
#pragma unroll
        for (int i = 15; i >= 0; i--) {
            uint32_t steps = all_steps[i];
            if (steps >= MANY_STEPS) {
                walk = take_many_steps(spans, setup, own.span_start + offset + i, walk);
            } else {
                walk.steps += steps >> STEPS_SHIFT;
                if (steps >= ONE_STEP)
                    walk.state = step(walk.state, steps & 255);
#pragma unroll 1
                for (uint32_t done = 1; done < steps >> STEPS_SHIFT; done++)
                    walk.state = step(walk.state, steps >> 8 * done & 255);
            }
            if (steps && (walk.state & STATE_HIT) && offset + i < own.to)
                own.add_hit(offset + i, state_entry(setup.cells, walk.state));
        }
    }

    // Gives whether `halo` bytes after the tile were enough to warm up on.
    DEVICE bool walk(tile &own, int64_t halo) const {
        step_reader reader = {near_steps, setup.steps};
        walk_progress walk = {setup.root, 0};
        uint32_t ahead[4], halo_steps = 0;
        int64_t offset = own.to + halo - 16;
        load_text<1>(spans, own.span_start + offset, ahead);
        for (; offset >= own.from; offset -= 16) {
            uint32_t words[4];
            memcpy(words, ahead, sizeof words);
            if (offset > own.from)
                load_text<1>(spans, own.span_start + offset - 16, ahead);
            walk_vector(own, MIN(offset, INT32_MAX - 16), words, reader, walk);
            halo_steps = offset == own.to ? walk.steps : halo_steps;
        }
        // The halo's last character may be cut, and then its steps are not real.
        return halo_steps >= setup.longest + 3 || walk.steps == halo_steps;
    }

    DEVICE void scan(tile &own) const {
        for (int64_t halo = round_up(3 * setup.longest + 8, 16); !walk(own, halo); halo *= 4)
            own.first_hit = own.to;
    }
};

// Moves each lane's hits up against those of the lanes after it.
DEVICE hit_range gather_hits(const tile &own, uint32_t span_bytes) {
    uint32_t begin = span_bytes;
    __syncwarp();
    for (uint32_t lanes = __ballot_sync(ALL_LANES, own.first_hit < own.to), lane; lanes; lanes ^= 1U << lane) {
        lane = WARP - 1 - __clz(lanes);
        int32_t first = from_lane(own.first_hit, lane), end = from_lane(own.to, lane), shift = begin - end;
        for (int32_t top = end; top > first && shift; top -= WARP) {
            int32_t slot = top - 1 - lane_id();
            uint32_t entry = slot >= first ? own.entries[slot] : 0, offset = slot >= first ? own.offsets[slot] : 0;
            __syncwarp();
            if (slot >= first) {
                own.entries[slot + shift] = entry;
                own.offsets[slot + shift] = offset;
            }
        }
        begin -= end - first;
    }
    return {begin, span_bytes};
}

static __device__ __noinline__ uint32_t search_tile(const span_set &spans, const matcher *tables, tile own) {
    for (int32_t offset = own.to - 1; offset >= own.from && own.span_start + offset >= 0; offset--) {
        uint32_t entry = search_skeleton(tables, spans.text + own.span_start + offset, spans.text + spans.size);
        if (entry != NO_ENTRY)
            own.add_hit(offset, entry);
    }
    return own.first_hit;
}

template <bool COMPACT>
__global__ void __launch_bounds__(ENGINE_THREADS, 1)
    skeleton_kernel(const __grid_constant__ engine_run run, const __grid_constant__ skeleton_setup setup) {
    __shared__ uint32_t near_steps[THREE_BYTE_STEPS];
    for (uint32_t i = threadIdx.x; i < THREE_BYTE_STEPS; i += ENGINE_THREADS)
        near_steps[i] = setup.steps[i];
    copy_to_shared(setup.cells, setup.hot_cells);
    __syncthreads();
    const span_set &spans = run.spans;
    for (uint32_t span = first_span(); span < spans.count; span += span_step()) {
        if (!span_needs_folding(run, setup, span))
            continue;
        int32_t from = lane_id() * (spans.span_bytes / WARP), to = from + spans.span_bytes / WARP;
        tile own = {spans.start(span),
                    from,
                    to,
                    run.hits.entries + spans.first_slot(span),
                    run.hits.offsets + spans.first_slot(span),
                    (uint32_t)to};
        if (!setup.cells)
            own.first_hit = search_tile(spans, setup.tables, own);
        else if (own.span_start + from < spans.size)
            skeleton_walker<COMPACT>{spans, setup, near_steps}.scan(own);
        hit_range range = gather_hits(own, spans.span_bytes);
        if (lane_id() == 0)
            run.hits.ranges[span] = range;
    }
}

kws_status find_candidates(const gpu_matcher *tables, const slice &part, cudaStream_t stream, kws_error *error) {
    const gpu_automaton *exact = &tables->exact;
    const automaton &entries = exact->tables;
    if (!tables->skeleton_steps)
        return run_engine(exact, part.run, stream, error);
    uint32_t room = MIN((uint32_t)SKELETON_SHARED_KB << 10, exact->shared_budget) / 4;
    skeleton_setup setup = {tables->resident,
                            tables->skeleton_steps,
                            (const uint32_t *)entries.tables[TABLE_DFA].data,
                            entries.dfa.root,
                            MIN(entries.dfa.dense_cells, room),
                            entries.longest,
                            tables->own.shape.drops_spaces != 0};
    TRY(launch(divert_kernel, warp_each_span(part, stream), error, part.run, setup));
    if (!setup.everywhere)
        TRY(run_engine(exact, part.run, stream, error));
    auto kernel = entries.dfa.dense_cells < entries.dfa.cells ? skeleton_kernel<true> : skeleton_kernel<false>;
    return launch_engine(kernel, exact, part.run, round_up(setup.hot_cells, 4), stream, error, setup);
}
