#include "host/cpu/sink_events.h"

#include "host/cpu/features.h"

enum {
    CHAIN_BATCH = 256,
    EVENT_BATCH = 16384 // events for each call of a receiver: few enough to be in cache when it reads them
};

// Writes a hit's first `limit` events from `slot` on. A chain runs from its last event to its first.
static inline void write_chain(const entry_link *links, const row_hit *taken, const kws_events *to, int64_t slot,
                               int64_t limit) {
    uint32_t entry = taken->entry;
    int32_t start = taken->start, end = taken->end;
    for (int64_t i = (int64_t)taken->count - 1;; i--) {
        if (i < limit) {
            to->keyword_id[slot + i] = (int32_t)entry;
            to->start[slot + i] = start;
            to->end[slot + i] = end;
        }
        if (i == 0)
            return;
        entry = links[entry].shorter;
        end = start + (int32_t)links[entry].length;
    }
}

static void convert_offsets(sink *self, const kws_events *events, int64_t from, int64_t to) {
    while (from < to) {
        int64_t row = events->row[from], next = from + 1;
        while (next < to && events->row[next] == row)
            next++;
        convert_to_characters(&self->characters, row - self->job->first_row, events->start + from, events->end + from,
                              next - from);
        from = next;
    }
}

// A chain that is being written: the last entry so far, and its slot.
typedef struct open_chain {
    int64_t slot;
    uint32_t entry;
} open_chain;

// Writes at most CHAIN_BATCH whole chains from `slot` on, and gives the next slot. Each round writes one more event
// of every chain that has any left, so that no branch depends on a chain's length.
static int64_t write_chains(const sink *self, const row_hit *hits, size_t count, kws_events to, int64_t slot) {
    const entry_link *links = automaton_links(self->chains);
    const int64_t first_row = self->job->first_row;
    open_chain open[CHAIN_BATCH], *end = open;
    for (const row_hit *at = hits; at < hits + count; at++) {
        row_hit next = *at;
        slot += next.count;
        to.row[slot - 1] = first_row + next.row;
        to.keyword_id[slot - 1] = (int32_t)next.entry;
        to.start[slot - 1] = next.start;
        to.end[slot - 1] = next.end;
        *end = (open_chain){slot - 1, next.entry};
        end += opaque(next.count > 1);
    }
    while (end > open) {
        open_chain *kept = open;
        for (const open_chain *chain = open; chain < end; chain++) {
            int64_t last = chain->slot;
            uint32_t entry = links[chain->entry].shorter;
            int32_t start = to.start[last];
            to.row[last - 1] = to.row[last];
            to.keyword_id[last - 1] = (int32_t)entry;
            to.start[last - 1] = start;
            to.end[last - 1] = start + (int32_t)links[entry].length;
            *kept = (open_chain){last - 1, entry};
            kept += opaque(links[entry].count > 1);
        }
        end = kept;
    }
    return slot;
}

// Writes the hits' events from `slot` up to `end`, as far as `room` has slots.
static void write_events(sink *self, const row_hit *hits, size_t count, kws_events room, int64_t slot, int64_t end) {
    int64_t first_slot = slot;
    if (end <= room.count) {
        for (size_t done = 0; done < count; done += CHAIN_BATCH)
            slot = write_chains(self, hits + done, MIN(count - done, CHAIN_BATCH), room, slot);
    } else {
        for (; slot < room.count; hits++) {
            int64_t written = MIN(hits->count, room.count - slot);
            write_chain(automaton_links(self->chains), hits, &room, slot, written);
            while (written--)
                room.row[slot++] = self->job->first_row + hits->row;
        }
    }
    if (self->job->offsets == KWS_OFFSETS_CHARS)
        convert_offsets(self, &room, first_slot, slot);
}

static kws_status hand_out(sink *self, kws_error *error) {
    kws_events *batch = &self->outlet.list->events;
    if (batch->count && self->outlet.receive(self->outlet.context, batch))
        return FAIL(error, KWS_ERROR_STOPPED, "the receiver stopped the scan");
    batch->count = 0;
    return KWS_OK;
}

static kws_status list_events(sink *self, const row_hit *hits, size_t count, kws_error *error) {
    event_list *list = self->outlet.list;
    int64_t batch = self->outlet.receive ? EVENT_BATCH : INT64_MAX;
    for (size_t done = 0, next = 0; done < count; done = next) {
        int64_t needed = list->events.count;
        while (next < count && needed < batch)
            needed += hits[next++].count;
        TRY(event_list_reserve(list, needed, error));
        kws_events room = list->events;
        room.count = needed;
        write_events(self, hits + done, next - done, room, list->events.count, needed);
        list->events.count = needed;
        if (self->outlet.receive && needed >= batch)
            TRY(hand_out(self, error));
    }
    return KWS_OK;
}

void sink_fill_bounded(sink *self, const row_hit *hits, size_t count) {
    const kws_bounded *out = &self->job->bounded;
    const kws_events columns = {.keyword_id = out->keyword_id, .start = out->start, .end = out->end};
    for (size_t i = 0; i < count; i++) {
        int64_t row = hits[i].row, before = out->count[row], after = before + hits[i].count;
        out->count[row] = after;
        if (before > out->capacity)
            continue;
        out->code[row] = row_code(false, after, out->capacity);
        self->stats->overflowed_rows += after > out->capacity;
        int64_t slot = row * out->capacity + before, written = MIN(after, out->capacity) - before;
        if (!written)
            continue;
        write_chain(automaton_links(self->chains), &hits[i], &columns, slot, written);
        if (self->job->offsets == KWS_OFFSETS_CHARS)
            convert_to_characters(&self->characters, row, out->start + slot, out->end + slot, written);
    }
}

static kws_status list_longest(sink *self, const row_hit *hits, size_t count, kws_error *error) {
    const entry_link *links = automaton_links(self->chains);
    row_hit longest[CHAIN_BATCH];
    for (size_t done = 0, size; done < count; done += size) {
        size = MIN(count - done, CHAIN_BATCH);
        for (size_t i = 0; i < size; i++) {
            row_hit next = hits[done + i];
            for (; next.count > 1 && links[links[next.entry].shorter].length == links[next.entry].length; next.count--)
                next.entry = links[next.entry].shorter;
            next.count = 1;
            longest[i] = next;
        }
        TRY(list_events(self, longest, size, error));
    }
    return KWS_OK;
}

static kws_status list_tally(sink *self, kws_error *error) {
    row_hit counted[CHAIN_BATCH];
    size_t size = 0;
    for (entry_count taken; tally_take(&self->tally, self->chains, &taken);) {
        counted[size++] = (row_hit){self->tallied_row, COUNTED_EVENTS, (int32_t)taken.count, taken.entry, 1};
        if (size == CHAIN_BATCH) {
            TRY(list_events(self, counted, size, error));
            size = 0;
        }
    }
    return list_events(self, counted, size, error);
}

// Long chains are tallied until their row ends. Other hits are listed as they are.
static kws_status list_counts(sink *self, const row_hit *hits, size_t count, kws_error *error) {
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        if (self->tally.entries.size && hits[i].row != self->tallied_row) {
            TRY(list_events(self, hits + listed, i - listed, error));
            TRY(list_tally(self, error));
            listed = i;
        }
        if (hits[i].count < LONG_CHAIN)
            continue;
        TRY(list_events(self, hits + listed, i - listed, error));
        TRY(tally_add(&self->tally, self->chains, hits[i].entry, error));
        self->tallied_row = hits[i].row;
        listed = i + 1;
    }
    return list_events(self, hits + listed, count - listed, error);
}

kws_status sink_take_events(sink *self, const row_hit *hits, size_t count, int64_t before, kws_error *error) {
    if (!self->outlet.list) {
        write_events(self, hits, count, self->job->room, before, self->total);
        return KWS_OK;
    }
    if (self->job->detail == DETAIL_ALL)
        return list_events(self, hits, count, error);
    return (self->job->detail == DETAIL_LONGEST ? list_longest : list_counts)(self, hits, count, error);
}

kws_status sink_close_events(sink *self, kws_error *error) {
    if (!self->outlet.list) {
        *self->job->total = self->total;
        return KWS_OK;
    }
    TRY(list_tally(self, error));
    return self->outlet.receive ? hand_out(self, error) : KWS_OK;
}
