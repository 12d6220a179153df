// The loop that `pfac` and `filter` share. Each lane tests 32 positions without a branch. The few that survive queue
// up, in order, and are confirmed 32 at a time, so that no lane idles while another follows a long match.
//
// An engine supplies two functions:
//   uint32_t test(uint32_t text[SIEVE_WORDS])       a bit for each position where an entry may start
//   uint32_t confirm(int64_t at, uint32_t *work)    the longest entry there, or NO_ENTRY
#pragma once

#include "device/engines.cuh"

constexpr uint32_t STEP_BYTES = WARP * SIEVE_POSITIONS;
constexpr uint32_t QUEUE_SLOTS = 256;
constexpr uint32_t HIT_COST = 4;
constexpr uint32_t NO_BUDGET = UINT32_MAX;

template <class Engine>
struct span_scan {
    const engine_run &run;
    const Engine &engine;
    uint32_t span;
    uint32_t queued = 0;
    uint64_t wide = 0;
    uint32_t hits = 0, candidates = 0, steps = 0; // so far, over all lanes

    // In probes, what confirming has cost beyond what the hits would cost any engine. Queueing is worth about two.
    DEVICE uint32_t cost() const {
        return MAX(steps + 2 * candidates, HIT_COST * hits) - HIT_COST * hits;
    }

    DEVICE uint16_t *queue() const {
        __shared__ uint16_t queues[ENGINE_WARPS][QUEUE_SLOTS];
        return queues[threadIdx.x / WARP];
    }

    DEVICE void confirm(uint32_t first, uint32_t count) {
        uint32_t entry = NO_ENTRY, offset = 0, work = 0;
        if (lane_id() < count) {
            offset = queue()[first + lane_id()];
            int64_t at = run.spans.start(span) + offset;
            entry = at < 0 ? NO_ENTRY : engine.confirm(at, &work);
        }
        uint32_t found = __ballot_sync(ALL_LANES, entry != NO_ENTRY);
        if (entry != NO_ENTRY) {
            size_t slot = run.spans.first_slot(span) + hits + __popc(found & bits_below(lane_id()));
            run.hits.entries[slot] = entry;
            run.hits.offsets[slot] = offset;
        }
        hits += __popc(found);
        candidates += count;
        steps += __reduce_add_sync(ALL_LANES, work);
    }

    // Queues as many of the lanes' survivors as fit, and gives back the rest.
    DEVICE uint32_t enqueue(uint32_t survivors, uint32_t offset) {
        uint32_t through = queued + warp_prefix_sum_small(__popc(survivors));
        queued = MIN(queued + __reduce_add_sync(ALL_LANES, __popc(survivors)), QUEUE_SLOTS);
        for (uint32_t slot = through - __popc(survivors); survivors && slot < QUEUE_SLOTS; survivors &= survivors - 1)
            queue()[slot++] = offset + __ffs(survivors) - 1;
        __syncwarp();
        return survivors;
    }

    DEVICE void confirm_full_batches() {
        uint32_t done = 0;
        for (; done + WARP <= queued; done += WARP)
            confirm(done, WARP);
        queued -= done;
        __syncwarp();
        if (lane_id() < queued)
            queue()[lane_id()] = queue()[done + lane_id()];
        __syncwarp();
    }

    // Lists the hits from `from` up to `to`. Gives up, with false, once that has cost more than `budget`.
    DEVICE bool scan(uint32_t from, uint32_t to, uint32_t budget) {
        uint32_t ahead[SIEVE_WORDS], offset = from + lane_id() * SIEVE_POSITIONS;
        load_text<SIEVE_WORDS / 4>(run.spans, run.spans.start(span) + offset, ahead);
        for (; from < to; from += STEP_BYTES, offset += STEP_BYTES) {
            uint32_t text[SIEVE_WORDS];
            memcpy(text, ahead, sizeof text);
            if (from + STEP_BYTES < to)
                load_text<SIEVE_WORDS / 4>(run.spans, run.spans.start(span) + offset + STEP_BYTES, ahead);
            if (run.hits.wide && __any_sync(ALL_LANES, any_wide(text)))
                wide |= 1ULL << from / STEP_BYTES;
            uint32_t survivors = engine.test(text) & bits_below(to - offset);
            while (__any_sync(ALL_LANES, survivors)) {
                survivors = enqueue(survivors, offset);
                if (queued >= WARP)
                    confirm_full_batches();
                if (cost() > budget)
                    return false;
            }
        }
        if (queued)
            confirm(0, queued);
        return true;
    }
};

// Scans the warp's pending spans. One that costs more than `budget` stays pending.
template <class Engine>
DEVICE void scan_candidates(const engine_run &run, const Engine &engine, kws_engine name, uint32_t budget) {
    uint32_t scanned = 0;
    for (uint32_t span = first_span(); span < run.spans.count; span += span_step()) {
        uint32_t length = max(run.hits.pending[span], 0);
        span_scan<Engine> scan = {run, engine, span};
        __syncwarp();
        bool finished = length && scan.scan(0, length, budget);
        if (finished && lane_id() == 0) {
            if (run.hits.wide)
                run.hits.wide[span] = scan.wide;
            run.hits.ranges[span] = {0, scan.hits};
            run.hits.pending[span] = 0;
            scanned += length;
        }
        if (run.count_work && lane_id() == 0) {
            atomicAdd(&run.counters->candidates, scan.candidates);
            atomicAdd(&run.counters->transitions, scan.steps + length * Engine::STEPS_IN_TEST);
        }
    }
    warp_add(&run.counters->engine_bytes[name], scanned);
}
