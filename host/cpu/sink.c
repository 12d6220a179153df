#include "host/cpu/sink.h"

#include <string.h>

#include "host/cpu/features.h"

enum {
    FIRST_PART = 384, // of a long row, for `contains`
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
        if (needed >= batch)
            TRY(hand_out(self, error));
    }
    return KWS_OK;
}

static void fill_bounded(sink *self, const row_hit *hits, size_t count) {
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

static kws_status count_keywords(sink *self, const row_hit *hits, size_t count, kws_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (hits[i].count == 1)
            self->job->counts[hits[i].entry]++;
        else
            TRY(tally_add(&self->tally, self->chains, hits[i].entry, error));
    }
    return KWS_OK;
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

// Every row starts with the verdict on a row that has no events.
static kws_status open_verdicts(sink *self, kws_error *error) {
    const scan_job *job = self->job;
    TRY(rule_judge_start(&self->judge, job->rule, error));
    for (int64_t row = 0; self->judge.holds_when_empty && row < job->rows.count; row++)
        job->bits[row >> 3] |= (uint8_t)(!row_is_skipped(&job->rows, row) << (row & 7));
    return KWS_OK;
}

static void give_verdict(sink *self) {
    for (entry_count taken; tally_take(&self->tally, self->chains, &taken);)
        rule_judge_add(&self->judge, (int32_t)taken.entry, (int32_t)taken.count);
    if (self->judge.has_events && rule_judge_finish(&self->judge) != self->judge.holds_when_empty)
        self->job->bits[self->tallied_row >> 3] ^= (uint8_t)(1U << (self->tallied_row & 7));
}

static kws_status judge_hits(sink *self, const row_hit *hits, size_t count, kws_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (hits[i].row != self->tallied_row)
            give_verdict(self);
        self->tallied_row = hits[i].row;
        if (hits[i].count == 1)
            rule_judge_add(&self->judge, (int32_t)hits[i].entry, 1);
        else
            TRY(tally_add(&self->tally, self->chains, hits[i].entry, error));
    }
    return KWS_OK;
}

kws_status sink_open(sink *self, const scan_job *job, const automaton *chains, event_outlet outlet, kws_stats *stats,
                     kws_error *error) {
    if (self->tally.entries.size) // a job has failed
        tally_free(&self->tally);
    self->job = job;
    self->chains = chains;
    self->outlet = outlet;
    self->stats = stats;
    self->characters = (character_cursor){.rows = &job->rows};
    self->total = 0;
    int64_t rows = job->rows.count;
    if (!rows)
        return KWS_OK;
    if (job->kind == JOB_CONTAINS)
        memset(job->bits, 0, (size_t)divide_up(rows, 8));
    if (job->kind == JOB_COUNT_BY_ROW)
        memset(job->counts, 0, (size_t)rows * sizeof *job->counts);
    if (job->kind == JOB_BOUNDED) {
        memset(job->bounded.count, 0, (size_t)rows * sizeof *job->bounded.count);
        memset(job->bounded.code, KWS_ROW_OK, (size_t)rows);
        for (int64_t row = 0; (job->rows.validity || job->rows.skip) && row < rows; row++)
            job->bounded.code[row] = row_code(row_is_skipped(&job->rows, row), 0, job->bounded.capacity);
    }
    return job->rule ? open_verdicts(self, error) : KWS_OK;
}

kws_status sink_take(sink *self, const row_hit *hits, size_t count, kws_error *error) {
    const scan_job *job = self->job;
    int64_t before = self->total, events = 0;
    for (size_t i = 0; i < count; i++)
        events += hits[i].count;
    self->total += events;
    self->stats->accepted += events;
    switch (job->kind) {
    case JOB_EVENTS:
        if (self->outlet.list && job->detail != DETAIL_ALL)
            return (job->detail == DETAIL_LONGEST ? list_longest : list_counts)(self, hits, count, error);
        if (self->outlet.list)
            return list_events(self, hits, count, error);
        write_events(self, hits, count, job->room, before, self->total);
        break;
    case JOB_BOUNDED:
        fill_bounded(self, hits, count);
        break;
    case JOB_CONTAINS:
        if (job->rule)
            return judge_hits(self, hits, count, error);
        for (size_t i = 0; i < count; i++)
            job->bits[hits[i].row >> 3] |= (uint8_t)(1U << (hits[i].row & 7));
        break;
    case JOB_COUNT_BY_ROW:
        for (size_t i = 0; i < count; i++)
            job->counts[hits[i].row] += hits[i].count;
        break;
    case JOB_COUNT_BY_KEYWORD:
        return count_keywords(self, hits, count, error);
    }
    return KWS_OK;
}

// Whether a long row is likely to be settled before its end, going by the eight rows before it.
static bool may_settle_early(const sink *self, const row_cursor *cursor) {
    return self->job->kind == JOB_CONTAINS && !self->job->rule && cursor->end - cursor->start >= 2 * FIRST_PART &&
           (cursor->row < 8 || __builtin_popcount(self->job->bits[cursor->row / 8 - 1]) >= 5);
}

bool sink_next_slice(const sink *self, row_cursor *cursor, int64_t most, text_slice *slice) {
    slice->from = sink_next_open(self, cursor, slice->to, slice->size);
    slice->to = MIN(slice->from + most, slice->size);
    if (slice->from < slice->size && may_settle_early(self, cursor)) // then it goes in parts that double
        slice->to = MIN(slice->to, MIN(slice->from + MAX(slice->from - cursor->start, FIRST_PART), cursor->end));
    return slice->from < slice->size;
}

kws_status sink_close(sink *self, kws_error *error) {
    if (self->job->rule && self->job->rows.count)
        give_verdict(self);
    if (self->job->kind == JOB_EVENTS)
        TRY(list_tally(self, error));
    for (entry_count taken; tally_take(&self->tally, self->chains, &taken);)
        self->job->counts[taken.entry] += taken.count;
    if (self->job->kind == JOB_EVENTS && !self->outlet.list)
        *self->job->total = self->total;
    return self->outlet.receive ? hand_out(self, error) : KWS_OK;
}

void sink_free(sink *self) {
    rule_judge_free(&self->judge);
    tally_free(&self->tally);
    *self = (sink){0};
}
