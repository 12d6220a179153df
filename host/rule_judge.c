#include "host/rule_judge.h"

#include <string.h>

#include "automaton/rule.h"
#include "host/dictionary.h"

kws_status rule_judge_start(rule_judge *self, const kws_rule *rule, kws_error *error) {
    size_t size = rule->words * sizeof(uint32_t);
    TRY(buffer_reserve(&self->state, size, error));
    memset(self->state.data, 0, size);
    self->state.size = size;
    self->rule = rule;
    self->has_events = false;
    self->holds_when_empty = rule_holds(rule, self->state.data);
    return KWS_OK;
}

void rule_judge_add(rule_judge *self, int32_t keyword_id, int32_t count) {
    const int32_t *labels = self->rule->dictionary->keywords.label_ids.data;
    rule_note_many(self->rule, self->state.data, keyword_id, labels[keyword_id], count);
    self->has_events = true;
}

bool rule_judge_finish(rule_judge *self) {
    if (!self->has_events)
        return self->holds_when_empty;
    bool holds = rule_holds(self->rule, self->state.data);
    memset(self->state.data, 0, self->state.size);
    self->has_events = false;
    return holds;
}

void rule_judge_free(rule_judge *self) {
    buffer_free(&self->state);
    *self = (rule_judge){};
}
