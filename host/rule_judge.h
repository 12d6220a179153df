// Judging records by a rule on the host, one after another. A record's events may come from several rows.
#pragma once

#include "automaton/buffer.h"

// For one thread. All zeros is a judge that has no rule yet.
typedef struct rule_judge {
    const kws_rule *rule;
    buffer state;
    bool has_events;
    bool holds_when_empty; // the verdict on a record with no events
} rule_judge;

// Readies the judge for its first record. It may be given another rule later, and keeps its memory.
kws_status rule_judge_start(rule_judge *self, const kws_rule *rule, kws_error *error);
// Adds one or more events of a keyword to the current record, in any order.
void rule_judge_add(rule_judge *self, int32_t keyword_id, int32_t count);
// Whether the rule holds for the current record. The next record starts with no events.
bool rule_judge_finish(rule_judge *self);
void rule_judge_free(rule_judge *self);
