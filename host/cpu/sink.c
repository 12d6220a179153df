#include "host/cpu/sink.h"

#include <string.h>

#include "host/cpu/sink_events.h"

enum {
    FIRST_PART = 384 // of a long row, for `contains`
};

static kws_status count_keywords(sink *self, const row_hit *hits, size_t count, kws_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (hits[i].count == 1)
            self->job->counts[hits[i].entry]++;
        else
            TRY(tally_add(&self->tally, self->chains, hits[i].entry, error));
    }
    return KWS_OK;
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
        return sink_take_events(self, hits, count, before, error);
    case JOB_BOUNDED:
        sink_fill_bounded(self, hits, count);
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
        return sink_close_events(self, error);
    for (entry_count taken; tally_take(&self->tally, self->chains, &taken);)
        self->job->counts[taken.entry] += taken.count;
    return KWS_OK;
}

void sink_free(sink *self) {
    rule_judge_free(&self->judge);
    tally_free(&self->tally);
    *self = (sink){};
}
