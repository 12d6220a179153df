#include "host/cpu/chooser.h"

#include <math.h>

enum {
    WINDOW = 49152 // timed bytes for each review
};

// The share of the time that each method earns towards a trial when it is not expected to win.
constexpr float TRIAL_SHARE = 0.005F;
constexpr float FLOOD_COST = 20.0F;

// What each hit adds, whichever filter found it.
static float hit_cost(method way) {
    return way == METHOD_AC ? 4.0F : 25.0F;
}

uint32_t method_tables(method way) {
    if (way == METHOD_AC)
        return 1U << TABLE_DFA;
    return 1U << TABLE_LOOKUP | (way == METHOD_LOOKUP ? 0 : 1U << (TABLE_FILTER + way - METHOD_FILTER));
}

static void switch_to(chooser *self, method way) {
    self->current = way;
    self->earlier_cost = INFINITY;
    self->window = (scan_sample){};
    self->passed = 0;
    for (method other = 0; other < METHOD_COUNT; other++)
        if (other == way || !self->contenders[other].build_cost)
            self->contenders[other].credit = 0;
}

void chooser_init(chooser *self, const automaton *source, bool with_ac) {
    *self = (chooser){.earlier_cost = INFINITY, .previous_cost = INFINITY};
    float text = (float)source->tables[TABLE_TEXT].size, rows = text * (float)source->class_count * 4;
    if (with_ac)
        self->contenders[METHOD_AC] = (contender){rows < 3e7F ? 0.7F : 2.0F, 0.5F, 25 * text + MIN(rows, 4e7F) / 2, 0};
}

bool filter_pays(const automaton *source, int64_t bytes) {
    return bytes > 12000 + 6 * (int64_t)source->distinct_count;
}

void chooser_add_filters(chooser *self, const filter_plan *plans) {
    method best = METHOD_LOOKUP;
    for (method way = METHOD_FILTER; way < METHOD_COUNT; way++) {
        const filter_plan *plan = &plans[way - METHOD_FILTER];
        self->contenders[way] = (contender){plan->cost, plan->least_cost, plan->build_cost, 0};
        if (plan->cost && (best == METHOD_LOOKUP || plan->cost < self->contenders[best].cost))
            best = way;
    }
    if (self->current == METHOD_LOOKUP)
        switch_to(self, best);
}

// For each byte, with its hits.
static float expected_cost(const chooser *self, method way, float hit_rate) {
    return self->contenders[way].cost + hit_rate * hit_cost(way);
}

method chooser_forecast(const chooser *self, float hit_rate) {
    bool dfa_wins = expected_cost(self, METHOD_AC, hit_rate) < expected_cost(self, self->current, hit_rate);
    return dfa_wins ? METHOD_AC : self->current;
}

// The method whose turn it is, given what the current one costs for each byte with its hits.
static method next_method(chooser *self, float cost, float hit_rate, uint32_t built) {
    method best = self->current;
    float least = INFINITY;
    for (method way = 0; way < METHOD_COUNT; way++) {
        contender *other = &self->contenders[way];
        float hits = hit_rate * hit_cost(way), expected = expected_cost(self, way, hit_rate);
        if (way == self->current || !other->least_cost || MIN(other->least_cost + hits, expected) >= cost)
            continue;
        if (!(method_tables(way) & ~built))
            other->build_cost = 0;
        other->credit += (float)self->passed * MAX(cost - expected, TRIAL_SHARE * cost);
        float trial = WINDOW * (cost + 2 * MAX(expected - cost, 0)); // one window's time is for the cold caches
        float prospect = 0.5F * (float)self->window.ahead * MAX(cost - 1.5F * expected, 0);
        if (other->credit + prospect > other->build_cost + trial && expected < least) {
            best = way;
            least = expected;
        }
    }
    return best;
}

// A cost is the lesser of two windows', so that neither cold caches nor one interruption mislead.
static void review(chooser *self, uint32_t built) {
    float bytes = (float)self->window.bytes, hit_rate = (float)self->window.hits / bytes;
    float hits = hit_rate * hit_cost(self->current), latest = (float)self->window.time / bytes - hits;
    float cost = MIN(latest, self->earlier_cost);
    bool too_soon = isinf(self->earlier_cost) && cost + hits < 4 * self->previous_cost;
    self->earlier_cost = latest;
    self->window = (scan_sample){.ahead = self->window.ahead};
    if (too_soon)
        return;
    self->contenders[self->current].cost = cost;
    method next = next_method(self, cost + hits, hit_rate, built);
    self->passed = 0;
    if (next != self->current) {
        self->previous_cost = cost + hits;
        switch_to(self, next);
    }
}

void chooser_record(chooser *self, scan_sample sample, uint32_t built) {
    self->window.bytes += sample.bytes;
    self->window.hits += sample.hits;
    self->window.time += sample.time;
    self->window.ahead = sample.ahead;
    if (self->window.bytes >= WINDOW)
        review(self, built);
}

void chooser_leave_for_ac(chooser *self) {
    self->contenders[self->current].cost = FLOOD_COST;
    self->previous_cost = INFINITY;
    switch_to(self, METHOD_AC);
}
