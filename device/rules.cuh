// Judging rows by a rule. Each row has a state (automaton/rule.h), which its events update by atomics.
#pragma once

#include "automaton/rule.h"
#include "device/visit.cuh"

// A job's rows are judged a group at a time, so that their states take bounded memory.
struct rule_group {
    const kws_rule *rule; // on the card
    const int32_t *labels;
    uint32_t *states;
    int64_t first_row, end_row;
};

// Starts the group that follows `group`, which is all zeros but `labels` before the first.
kws_status open_rule_group(rule_group *group, const kws_rule *rule, int64_t rows, gpu_buffer *memory,
                           cudaStream_t stream, kws_error *error);
// Sets the bits of the group's rows for which the rule holds.
kws_status close_rule_group(const rule_group &group, const kws_rows &rows, uint32_t *bits, cudaStream_t stream,
                            kws_error *error);

struct rule_sink : basic_sink {
    rule_group group;

    DEVICE bool begin(const slice &part, uint32_t span) const {
        return part.first_rows[span] < group.end_row && part.first_rows[span + 1] >= group.first_row;
    }

    template <class Cursor>
    DEVICE void take(const slice &, const place &where, Cursor &events) {
        if (where.row < group.first_row || where.row >= group.end_row)
            return;
        for (uint32_t left = events.count; left; left--) {
            uint32_t keyword = events.next().keyword;
            rule_note(group.rule, group.states + (where.row - group.first_row) * group.rule->words, keyword,
                      group.labels[keyword]);
        }
    }
};
