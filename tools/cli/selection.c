#include "tools/cli/selection.h"

#include <string.h>

#include "automaton/rows.h"
#include "host/scanner.h"

// Fills whole words, so that bits can be read 64 at a time.
static kws_status fill_bits(buffer *bits, int64_t count, bool value, kws_error *error) {
    size_t size = divide_up(count, 64) * sizeof(uint64_t);
    TRY(buffer_reserve(bits, size, error));
    memset(bits->data, value ? 0xff : 0, bits->size = size);
    return KWS_OK;
}

static int64_t next_bit(const uint64_t *words, int64_t count, int64_t from, bool value) {
    for (; from < count; from = round_up(from + 1, 64)) {
        uint64_t word = (value ? words[from / 64] : ~words[from / 64]) >> from % 64;
        if (word)
            return MIN(from + __builtin_ctzll(word), count);
    }
    return count;
}

static void set_selected(selection *self, int64_t record, bool value) {
    uint64_t *word = (uint64_t *)self->words.data + record / 64, bit = UINT64_C(1) << record % 64;
    *word = value ? *word | bit : *word & ~bit;
}

static kws_status select_by_rows(selection *self, const record_chunk *chunk, kws_error *error) {
    const kws_rows *rows = &chunk->records->rows;
    TRY(fill_bits(&self->row_bits, rows->count, false, error));
    TRY(kws_contains(chunk->scanner, rows, nullptr, self->row_bits.data, error));
    record_finder finder = {};
    for (int64_t row; (row = next_bit(self->row_bits.data, rows->count, finder.rows_end, true)) < rows->count;) {
        find_record(&finder, chunk->records, row);
        set_selected(self, finder.record, true);
    }
    return KWS_OK;
}

typedef struct trial {
    selection *selection;
    const record_index *records;
    record_finder finder; // at the record being judged, if its `rows_end` is not 0
} trial;

static void give_verdict(trial *self) {
    if (self->finder.rows_end)
        set_selected(self->selection, self->finder.record, rule_judge_finish(&self->selection->judge));
}

static kws_status hear_events(void *context, const kws_events *events, kws_error *) {
    trial *self = context;
    for (int64_t i = 0; i < events->count; i++) {
        if (events->row[i] >= self->finder.rows_end) {
            give_verdict(self);
            find_record(&self->finder, self->records, events->row[i]);
        }
        rule_judge_add(&self->selection->judge, events->keyword_id[i], event_weight(events, i));
    }
    return KWS_OK;
}

// A record's events come from all its rows, so the library's rule for each row will not do.
static kws_status select_by_events(selection *self, const record_chunk *chunk, const kws_rule *rule, kws_error *error) {
    TRY(rule_judge_start(&self->judge, rule, error));
    TRY(fill_bits(&self->words, self->records, self->judge.holds_when_empty, error));
    trial state = {.selection = self, .records = chunk->records};
    const event_outlet outlet = {.handle = hear_events, .context = &state, .detail = DETAIL_COUNTS};
    TRY(scanner_find(chunk->scanner, &chunk->records->rows, 0, KWS_OFFSETS_BYTES, &outlet, error));
    give_verdict(&state);
    return KWS_OK;
}

kws_status select_records(selection *self, const record_chunk *chunk, const kws_rule *rule, bool invert,
                          kws_error *error) {
    self->records = chunk->records->count;
    TRY(fill_bits(&self->words, self->records, false, error));
    if (chunk->records->rows_are_records)
        TRY(kws_contains(chunk->scanner, &chunk->records->rows, rule, self->words.data, error));
    else
        TRY(rule ? select_by_events(self, chunk, rule, error) : select_by_rows(self, chunk, error));
    uint64_t *words = self->words.data;
    for (size_t i = 0; invert && i < self->words.size / sizeof *words; i++)
        words[i] = ~words[i];
    if (self->records % 64)
        words[self->records / 64] &= (UINT64_C(1) << self->records % 64) - 1;
    return KWS_OK;
}

int64_t selected_count(const selection *self) {
    const uint64_t *words = self->words.data;
    int64_t count = 0;
    for (size_t i = 0; i < self->words.size / sizeof *words; i++)
        count += words[i] ? __builtin_popcountll(words[i]) : 0;
    return count;
}

void keep_first_selected(selection *self, int64_t count) {
    for (int64_t record = 0; (record = next_record(self, record, true)) < self->records; record++) {
        if (count-- <= 0)
            set_selected(self, record, false);
    }
}

int64_t next_record(const selection *self, int64_t from, bool selected) {
    return next_bit(self->words.data, self->records, from, selected);
}

kws_status selected_rows(selection *self, const record_index *records, kws_rows *rows, kws_error *error) {
    const kws_rows *all = &records->rows;
    *rows = *all;
    if (all->memory != KWS_MEMORY_HOST || 3 * selected_count(self) > self->records)
        return KWS_OK;
    TRY(buffer_reserve(&self->offsets, (all->count + 1) * sizeof(int32_t), error));
    int32_t *offsets = self->offsets.data;
    int64_t row = 0;
    self->text.size = 0;
    for (int64_t record = 0; (record = next_record(self, record, true)) < self->records; record++) {
        int64_t end = record + 1 < self->records ? record_at(records, record + 1).first_row : all->count;
        for (int64_t first = record_at(records, record).first_row; row < first; row++)
            offsets[row] = self->text.size;
        for (; row < end; row++) {
            offsets[row] = self->text.size;
            int64_t start = row_start(all, row);
            TRY(buffer_append(&self->text, (const char *)all->bytes + start, row_end(all, row) - start, error));
        }
    }
    for (; row <= all->count; row++)
        offsets[row] = self->text.size;
    *rows = (kws_rows){
        .bytes = self->text.data, .size = self->text.size, .count = all->count, .offsets = offsets, .offset_bits = 32};
    return KWS_OK;
}

void selection_free(selection *self) {
    buffer_free(&self->text);
    buffer_free(&self->offsets);
    buffer_free(&self->words);
    buffer_free(&self->row_bits);
    rule_judge_free(&self->judge);
}
