// A parsed rule, and its evaluation over one record's events in a fixed number of words.
#pragma once

#include "automaton/base.h"

enum {
    RULE_MAX_TESTS = 128, // so that a rule fits in a kernel's arguments
    RULE_TRUE = 254,
    RULE_FALSE = 255,
    RULE_ANY_LABEL = -1
};

// Compares a count with a number. A label alone is a count compared with 0.
typedef struct rule_test {
    int32_t label;
    uint32_t number;
    uint32_t word;   // where the count is in a record's state; it need not rise past `number` + 1
    uint32_t slots;  // for distinct(): the size of the hash set of keywords that follows the count; otherwise 0
    uint8_t next[3]; // if the count is less, equal or greater: a later test, RULE_TRUE or RULE_FALSE
} rule_test;

struct kws_rule {
    const kws_dictionary *dictionary;
    uint32_t test_count;
    uint32_t words; // in a record's state, which starts as zeros
    rule_test tests[RULE_MAX_TESTS];
};

// On a GPU, many threads note the events of one record at once.
SHARED void rule_increase(uint32_t *count, uint32_t more) {
#ifdef __CUDA_ARCH__
    atomicAdd(count, more);
#else
    *count += more;
#endif
}

// Fills a slot if it is empty, and gives what it held.
SHARED uint32_t rule_claim(uint32_t *slot, uint32_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(slot, 0, value);
#else
    uint32_t held = *slot;
    *slot = held ? held : value;
    return held;
#endif
}

// Whether the keyword is new to the set. A full set already has more keywords than its test tells apart.
SHARED bool rule_remember(uint32_t *set, uint32_t slots, uint32_t keyword) {
    uint32_t place = (uint32_t)((uint64_t)(keyword * 0x9e3779b1U) * slots >> 32);
    for (uint32_t probes = 0; probes < slots; probes++) {
        uint32_t held = rule_claim(set + place, keyword + 1);
        if (held == 0 || held == keyword + 1)
            return held == 0;
        place = place + 1 == slots ? 0 : place + 1;
    }
    return false;
}

// Adds events of one keyword to a record's state. The order of events doesn't matter.
SHARED void rule_note_many(const kws_rule *rule, uint32_t *state, uint32_t keyword, int32_t label, uint32_t events) {
    for (uint32_t i = 0; i < rule->test_count; i++) {
        const rule_test *test = &rule->tests[i];
        uint32_t *count = state + test->word;
        if ((test->label != label && test->label != RULE_ANY_LABEL) || *(volatile uint32_t *)count > test->number)
            continue;
        if (!test->slots || rule_remember(count + 1, test->slots, keyword))
            rule_increase(count, test->slots ? 1 : events);
    }
}

SHARED void rule_note(const kws_rule *rule, uint32_t *state, uint32_t keyword, int32_t label) {
    rule_note_many(rule, state, keyword, label, 1);
}

SHARED bool rule_holds(const kws_rule *rule, const uint32_t *state) {
    uint32_t at = 0;
    while (at < RULE_MAX_TESTS) {
        const rule_test *test = &rule->tests[at];
        uint32_t count = state[test->word];
        at = test->next[(count >= test->number) + (count > test->number)];
    }
    return at == RULE_TRUE;
}
