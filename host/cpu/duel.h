// Chooses by the clock between the usual way to do something and a shortcut that may not pay. Only speed depends on it.
#pragma once

#include "automaton/base.h"

enum {
    LEAST_DUEL_BYTES = 4096, // that can be timed
    TRIAL_RARITY = 100       // the dearer way gets this fraction of the time, in case the text has changed
};

// Arrays are by whether the shortcut was taken. All zeros is ready for use, and starts with two runs of each.
typedef struct duel {
    double cost[2], latest[2]; // in seconds a byte: the lesser of the last two runs, so that one pause cannot mislead
    double since_trial;        // seconds since the dearer way last ran
} duel;

static inline bool duel_takes_shortcut(const duel *self, int64_t bytes) {
    bool cheaper = self->cost[true] < self->cost[false];
    return cheaper != (self->since_trial > TRIAL_RARITY * self->cost[!cheaper] * (double)bytes);
}

static inline void duel_record(duel *self, bool shortcut, int64_t bytes, double seconds) {
    double cost = seconds / (double)bytes, earlier = self->latest[shortcut];
    self->since_trial = self->cost[shortcut] > self->cost[!shortcut] ? 0 : self->since_trial + seconds;
    self->cost[shortcut] = earlier ? MIN(earlier, cost) : 0; // the first run finds the caches cold, so another follows
    self->latest[shortcut] = cost;
}
