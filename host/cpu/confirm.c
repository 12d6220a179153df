// Confirms candidates as lookup_longest does, but many at a time: each round takes every search one edge further.
// So the cache misses of different searches overlap, and no branch depends on how deep one goes.
#include "automaton/lookup.h"
#include "host/cpu/filter.h"

enum {
    BATCH = 256,
    FEW = 4,           // candidates that are faster alone
    SPARE_WORK = 32768 // lets a slice start with a few of the longest entries
};

typedef struct search {
    uint64_t bytes; // of the edge to find next
    uint32_t place; // where to look for it
    uint32_t parent;
    uint32_t candidate; // in the batch
    uint32_t next;      // the position after the edge
} search;

// A candidate whose search has ended at one entry, whose first `known` bytes it has.
typedef struct comparison {
    uint32_t candidate, entry, known;
} comparison;

typedef struct batch {
    const automaton *source;
    const uint8_t *text; // from the slice's start
    int64_t size;
    hit *candidates;
    uint32_t work;
    size_t search_count, comparison_count;
    search searches[BATCH];
    comparison comparisons[BATCH + 1];
} batch;

// Each search comes with its edge's start in `next` and its length in `place`.
SPECIALIZED void aim_searches(batch *self, bool caseless) {
    const lookup_slot *slots = self->source->tables[TABLE_LOOKUP].data;
    const uint32_t slot_count = self->source->lookup.slots;
    const uint8_t *text = self->text;
    int64_t size = self->size;
    for (search *at = self->searches, *end = at + self->search_count; at < end; at++) {
        uint64_t word = text_word(text, size, at->next);
        at->bytes = low_bytes(caseless ? lower_ascii(word) : word, at->place);
        at->next += at->place;
        at->place = lookup_home(at->bytes, at->parent, slot_count);
        __builtin_prefetch(slots + at->place);
    }
}

SPECIALIZED void follow_edges(batch *self) {
    const lookup_slot *slots = self->source->tables[TABLE_LOOKUP].data;
    const uint32_t slot_count = self->source->lookup.slots;
    const int64_t size = self->size;
    hit *candidates = self->candidates;
    search *kept = self->searches;
    comparison *compared = self->comparisons + self->comparison_count;
    for (const search *at = self->searches, *end = at + self->search_count; at < end; at++) {
        search was = *at;
        lookup_slot slot = slots[was.place];
        uint32_t missed = (slot.bytes != was.bytes) | (slot.parent != was.parent);
        while (__builtin_expect(-missed & slot.value & LOOKUP_PASSED, 0)) {
            was.place = was.place + 1 == slot_count ? 0 : was.place + 1;
            slot = slots[was.place];
            missed = (slot.bytes != was.bytes) | (slot.parent != was.parent);
        }
        uint32_t value = slot.value & ((missed | (was.next > size)) - 1);
        uint32_t step = value >> LOOKUP_STEP_SHIFT, entry = (value & LOOKUP_ENTRY_MASK) - 1;
        uint32_t ends_here = -(uint32_t)((step != LOOKUP_COMPARE) & (entry != NO_ENTRY));
        hit *candidate = candidates + was.candidate;
        candidate->entry ^= (candidate->entry ^ entry) & ends_here;
        *compared = (comparison){was.candidate, entry, was.next - candidate->at};
        compared += step == LOOKUP_COMPARE;
        kept->place = step;
        kept->parent = LOOKUP_NODE + was.place;
        kept->candidate = was.candidate;
        kept->next = was.next;
        kept += step - 1 < 8;
    }
    self->search_count = (size_t)(kept - self->searches);
    self->comparison_count = (size_t)(compared - self->comparisons);
}

SPECIALIZED void compare_entries(batch *self, uint64_t most_work) {
    const comparison *end = self->comparisons + self->comparison_count;
    for (const comparison *at = self->comparisons; at < end; at++)
        __builtin_prefetch(entry_words(self->source, at->entry));
    for (const comparison *at = self->comparisons; at < end && self->work <= most_work; at++) {
        hit *candidate = self->candidates + at->candidate;
        if (entry_matches(self->source, at->entry, at->known, self->text, self->size, candidate->at, &self->work))
            candidate->entry = at->entry;
    }
}

// Sets each candidate's entry, or stops once the work is past `most_work`.
SPECIALIZED void search_batch(batch *self, uint32_t count, uint64_t most_work) {
    if (count <= FEW) {
        for (hit *at = self->candidates; at < self->candidates + count; at++)
            at->entry = lookup_longest(self->source, self->text, self->size, at->at, &self->work);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        self->searches[i] = (search){0, self->source->lookup.first_step, LOOKUP_ROOT, i, self->candidates[i].at};
        self->candidates[i].entry = NO_ENTRY;
    }
    self->comparison_count = 0;
    for (self->search_count = count; self->search_count && self->work <= most_work;) {
        self->work += (uint32_t)self->search_count;
        if (self->source->caseless)
            aim_searches(self, true);
        else
            aim_searches(self, false);
        follow_edges(self);
    }
    compare_entries(self, most_work);
}

SPECIALIZED bool confirm(const automaton *source, text_slice slice, uint32_t work, hit *candidates, size_t *count) {
    batch self;
    self.source = source;
    self.text = slice.text + slice.from;
    self.size = slice.size - slice.from;
    uint64_t used = 0;
    size_t kept = 0;
    for (size_t done = 0; done < *count; done += BATCH) {
        uint32_t size = (uint32_t)MIN(*count - done, BATCH);
        uint64_t allowed = (uint64_t)work * (candidates[done + size - 1].at + 1) + SPARE_WORK - used;
        self.candidates = candidates + done;
        self.work = 0;
        search_batch(&self, size, allowed);
        if (self.work > allowed)
            return false;
        used += self.work;
        for (size_t i = done; i < done + size; i++) {
            hit next = candidates[i];
            candidates[kept] = next;
            kept += next.entry != NO_ENTRY;
        }
    }
    *count = kept;
    return true;
}

static bool confirm_portable(const automaton *source, text_slice slice, uint32_t work, hit *candidates, size_t *count) {
    return confirm(source, slice, work, candidates, count);
}

TARGET_AVX2 static bool confirm_avx2(const automaton *source, text_slice slice, uint32_t work, hit *candidates,
                                     size_t *count) {
    return confirm(source, slice, work, candidates, count);
}

bool confirm_candidates(const automaton *source, cpu_level level, text_slice slice, uint32_t work, hit *candidates,
                        size_t *count) {
    return (level == CPU_PORTABLE ? confirm_portable : confirm_avx2)(source, slice, work, candidates, count);
}
