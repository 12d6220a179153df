// Regular expressions. Their pass covers a whole job, before that of the keywords: see automaton/regex/tables.h.
#pragma once

#include "automaton/regex/far.h"
#include "automaton/regex/found.h"
#include "automaton/regex/regex.h"
#include "device/slice.cuh"

// All zeros is a dictionary with no expressions.
struct gpu_regex {
    const regex_set *source;
    regex_tables tables; // with the card's pointers
    gpu_automaton literals;
    double density;      // the most matches there can be for each byte
    uint32_t far_blocks; // that the card can run at once
    gpu_buffer memory;
};

constexpr int FAR_ROUNDS = 32; // of joining links, each of which doubles their reach

// Zeros at the start of each job.
struct regex_tally {
    work_counters literal_work; // is not reported
    counter found;
    uint32_t any_wanted;
    uint32_t joining[FAR_ROUNDS]; // the last expression, plus one, that had links left after the round
};

// One job's scratch memory, and where its matches go.
struct regex_job {
    far_scan far;
    uint32_t *wanted; // by expression: whether `far` has rows for it
    regex_tally *tally;
    scan_state *state;
    uint32_t *bits; // if they are all that the job needs; otherwise the rest is used
    uint32_t *marks;
    int64_t first_marked;
    found_lists found;
    uint32_t capacity;

    DEVICE bool is_settled(int64_t row) const {
        return bits && __ldcg(bits + row / 32) >> row % 32 & 1;
    }

    DEVICE void select(int64_t row) const {
        atomicOr(bits + row / 32, 1U << row % 32);
    }

    // Leaves an expression's matches in a row to far.cu.
    DEVICE void give_up(uint32_t id, int64_t row_start) const {
        wanted[id] = tally->any_wanted = 1;
        atomicOr(far.wanted + row_start / FAR_ZONE, 1U << id % 32);
    }

    DEVICE bool has_given_up(uint32_t id, int64_t row_start) const {
        return __ldcg(wanted + id) && __ldcg(far.wanted + row_start / FAR_ZONE) >> id % 32 & 1;
    }

    DEVICE bool is_listed(uint32_t from, uint32_t to, uint32_t key) const {
        while (from != to && __ldcg(&found.matches[from].key) != key)
            from = __ldcg(&found.matches[from].next);
        return from != to;
    }

    // Several threads may find one match, and it is listed once. A thread keeps in `*spare` a slot that it took in
    // vain.
    DEVICE void list(uint32_t keyword, int64_t position, uint32_t length, uint32_t *spare) const {
        int64_t bit = position - first_marked;
        uint32_t key = found_key(keyword, bit), *head = found.heads + bit / 32;
        for (uint32_t first = __ldcg(head), seen = 0; !is_listed(first, seen, key);) {
            counter slot = *spare ? *spare : atomicAdd(&tally->found, 1) + 1;
            if (slot >= capacity) {
                atomicMax(&state->fault, ~(~0ULL << 8 | KWS_ERROR_DEVICE_MEMORY)); // as if after every row
                return;
            }
            found.matches[ *spare = slot] = {key, length, seen = first};
            __threadfence();
            if ((first = atomicCAS(head, seen, *spare)) == seen) {
                atomicOr(marks + bit / 32, 1U << bit % 32);
                *spare = 0;
                return;
            }
        }
    }
};

// The first three may be null.
struct regex_outputs {
    uint32_t *bits, *empty_bits; // of the rows that a match selects, and those that an empty one does
    uint32_t *marks;             // from the job's first span on
    uint32_t *scratch;           // a word for each slot of a slice
};

// A scanner's memory for its jobs. All zeros is empty.
struct regex_scratch {
    gpu_buffer memory;
    uint32_t thrift; // how often the room for matches has been halved, as the card had none
};

// regex.cu. `source` must outlive the upload, and `unicode` is on the card.
kws_status gpu_regex_upload(gpu_regex *self, const regex_set *source, const unicode_tables *unicode, kws_engine engine,
                            kws_error *error);
void gpu_regex_free(gpu_regex *self);
// Scans from `part`, the job's first slice, on. Unless it has `bits` to set, it lists the matches in `*found`.
kws_status scan_expressions(const gpu_regex *self, regex_scratch *scratch, slice part, regex_outputs to,
                            found_lists *found, cudaStream_t stream, kws_error *error);

// screens.cu: lists a screen's hits in the pending spans, and leaves them pending. `scratch` is by slot.
kws_status run_screen(const gpu_regex *self, const regex_screen &screen, const engine_run &run, uint32_t *scratch,
                      cudaStream_t stream, kws_error *error);

// searches.cu: tries the expressions at the hits of a screen, or of literals if `links` is theirs; and in each row.
kws_status search_hits(const slice &part, const entry_link *links, const regex_job &job, cudaStream_t stream,
                       kws_error *error);
kws_status search_rows(const regex_job &job, uint32_t *empty_bits, cudaStream_t stream, kws_error *error);

// far.cu: finishes what the searches have given up.
kws_status count_far_blocks(uint32_t processors, uint32_t *blocks, kws_error *error);
kws_status search_far(const gpu_regex *self, const regex_job &job, cudaStream_t stream, kws_error *error);
