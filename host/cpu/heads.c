#include "host/cpu/heads.h"

#include <string.h>

#include "automaton/matches.h"
#include "automaton/options.h"
#include "automaton/rows.h"
#include "host/cpu/masks.h"

enum {
    MOST_BYTES = 16 << 20, // that may be copied
    GROUP = 128,           // rows that go through the rounds together
    ROWS_AHEAD = 16,
    FOLDED_BYTES = 8, // of skeleton, at least, for a row that does not start with ASCII
    FOLDED_STRIDE = FOLDED_BYTES + LONGEST_SKELETON,
    WIDEST_ROUND = 4
};

// How many more positions of each open row are looked up in each round.
static const int ROUNDS[] = {1, 1, 2, WIDEST_ROUND};

typedef struct open_row {
    int64_t row, start, end;
    uint64_t untried; // a bit for each of its first 64 positions where a match may start
} open_row;

typedef struct probe {
    const head_prober *bytes;
    match_scope scope;
    cpu_engine *engine;
    const scan_job *job;
    size_t count;
    open_row rows[GROUP];
} probe;

static int64_t span_of(const kws_rows *rows) {
    return rows->count ? row_end(rows, rows->count - 1) - row_start(rows, 0) : 0;
}

// With these options, a hit in the text as it is can be judged alone. One that only folding would show is found later.
bool heads_apply(const matcher *tables, const scan_job *job) {
    return job->kind == JOB_CONTAINS && !job->rule && !tables->shape.allowed_count && tables->exact.distinct_count &&
           !(tables->shape.any_options & ~(KWS_IGNORE_CASE | BOUNDARY_OPTIONS)) &&
           span_of(&job->rows) >= LEAST_DUEL_BYTES && span_of(&job->rows) <= MOST_BYTES;
}

bool heads_are_due(const head_prober *self, const scan_job *job) {
    return self->most_rows_match && duel_takes_shortcut(&self->by_heads, span_of(&job->rows));
}

void heads_record(head_prober *self, const scan_job *job, bool by_heads, double seconds) {
    int64_t matching = 0;
    for (int64_t i = 0; i < divide_up(job->rows.count, 8); i++)
        matching += job->bits[i] ? __builtin_popcount(job->bits[i]) : 0;
    self->most_rows_match = 2 * matching > job->rows.count;
    duel_record(&self->by_heads, by_heads, span_of(&job->rows), seconds);
}

static bool is_event(const match_scope *scope, const candidate *place, bool is_plain) {
    if (is_plain)
        return longest_within(automaton_links(&scope->tables->exact), place->entry, place->row_end - place->position) !=
               NO_ENTRY;
    match_walk walk = walk_open(scope, place);
    return walk_next_event(scope, &walk, 0).length;
}

static void mark_row(uint8_t *bits, int64_t row) {
    bits[row >> 3] |= (uint8_t)(1U << (row & 7));
}

static size_t next_positions(probe *self, int width, hit *hits) {
    int64_t base = self->rows[0].start;
    size_t count = 0;
    for (open_row *row = self->rows; row < self->rows + self->count; row++) {
        for (int i = 0; i < width; i++, row->untried &= row->untried - 1) {
            hits[count].at = (uint32_t)(row->start - base + __builtin_ctzll(row->untried | (uint64_t)1 << 63));
            count += row->untried != 0;
        }
    }
    return count;
}

static kws_status probe_round(probe *self, int width, kws_error *error) {
    hit hits[GROUP * WIDEST_ROUND + 1];
    size_t found = next_positions(self, width, hits);
    const open_row *row = self->rows;
    int64_t base = row->start, last = row[self->count - 1].end;
    TRY(engine_probe(self->engine, (text_slice){self->scope.text, last, base, last}, hits, &found, error));
    bool is_plain = matcher_is_plain(self->scope.tables, self->job->offsets);
    for (size_t i = 0; i < found; i++) {
        while (base + hits[i].at >= row->end)
            row++;
        const candidate place = {row->start, row->end, base + hits[i].at, hits[i].entry};
        if (!bit_at(self->job->bits, row->row) && is_event(&self->scope, &place, is_plain))
            mark_row(self->job->bits, row->row);
    }
    return KWS_OK;
}

// Lists the group's rows that have a position to try.
SPECIALIZED void open_rows(probe *self, cpu_level level, int64_t first) {
    const kws_rows *rows = &self->job->rows;
    const int64_t size = row_end(rows, rows->count - 1);
    self->count = 0;
    for (int64_t row = first; row < MIN(first + GROUP, rows->count); row++) {
        int64_t start = row_start(rows, row), end = row_end(rows, row);
        if (start == end || row_is_skipped(rows, row))
            continue;
        uint8_t copy[64];
        const uint8_t *head = whole_block(self->scope.text, size, start, copy);
        uint64_t inside = UINT64_MAX >> MAX(64 - (end - start), 0);
        __builtin_prefetch(self->scope.text + row_start(rows, MIN(row + ROWS_AHEAD, rows->count - 1)));
        if (bytes_in_set(level, head, &self->bytes->keywords) & inside) { // these need no lookup
            mark_row(self->job->bits, row);
            continue;
        }
        uint64_t words = self->scope.tables->shape.starts_words ? word_bytes(level, head) : 0;
        uint64_t starts = bytes_in_set(level, head, &self->bytes->starts) & inside & ~(words & words << 1);
        self->rows[self->count] = (open_row){row, start, end, starts};
        self->count += starts != 0;
    }
}

static void open_portable(probe *self, int64_t first) {
    open_rows(self, CPU_PORTABLE, first);
}

TARGET_AVX2 static void open_avx2(probe *self, int64_t first) {
    open_rows(self, CPU_AVX2, first);
}

// Writes the skeleton of a row's first few characters, and gives its length.
static uint32_t fold_head(const probe *self, int64_t start, int64_t end, uint8_t *to) {
    const uint8_t *text = self->scope.text;
    uint32_t length = 0;
    for (uint32_t code; start < end && length < FOLDED_BYTES;) {
        start += utf8_decode(text + start, text + end, &code);
        length += put_skeleton(&unicode_data, self->scope.tables->shape.skeleton, code, to + length);
    }
    return length;
}

// Text that is not ASCII is looked up by its skeleton, and only at the row's start.
static kws_status probe_folded(probe *self, int64_t first, kws_error *error) {
    const kws_rows *rows = &self->job->rows;
    uint8_t folded[GROUP * FOLDED_STRIDE] = {};
    uint32_t lengths[GROUP];
    hit hits[GROUP + 1];
    size_t count = 0;
    for (uint32_t i = 0; i < MIN(GROUP, rows->count - first); i++) {
        int64_t start = row_start(rows, first + i), end = row_end(rows, first + i);
        if (start == end || self->scope.text[start] < 0x80 || row_is_skipped(rows, first + i))
            continue;
        hits[count].at = i * FOLDED_STRIDE;
        lengths[i] = fold_head(self, start, end, folded + hits[count++].at);
    }
    TRY(engine_probe(self->engine, (text_slice){folded, sizeof folded, 0, sizeof folded}, hits, &count, error));
    for (const hit *found = hits; found < hits + count; found++) {
        int64_t i = found->at / FOLDED_STRIDE, start = row_start(rows, first + i);
        uint32_t entry = longest_within(automaton_links(&self->scope.tables->exact), found->entry, lengths[i]);
        if (is_event(&self->scope, &(candidate){start, row_end(rows, first + i), start, entry}, false))
            mark_row(self->job->bits, first + i);
    }
    return KWS_OK;
}

static kws_status probe_group(probe *self, int64_t first, kws_error *error) {
    if (self->scope.tables->shape.skeleton != SKELETON_NONE)
        TRY(probe_folded(self, first, error));
    FROM_AVX2(engine_level(self->engine), open_portable, open_avx2)(self, first);
    for (size_t round = 0; self->count && round < COUNT_OF(ROUNDS); round++) {
        TRY(probe_round(self, ROUNDS[round], error));
        size_t kept = 0;
        for (size_t i = 0; i < self->count; i++) {
            self->rows[kept] = self->rows[i];
            kept += !bit_at(self->job->bits, self->rows[i].row) & (self->rows[i].untried != 0);
        }
        self->count = kept;
    }
    return KWS_OK;
}

// Only ASCII is its own skeleton.
static void find_first_bytes(head_prober *self, const matcher *tables) {
    const automaton *source = &tables->exact;
    for (uint32_t entry = 0; entry < source->entry_count; entry++) {
        uint32_t length = automaton_links(source)[entry].length;
        uint8_t first = length ? (uint8_t)*entry_words(source, entry) : 0;
        if (!length || (first >= 0x80 && tables->shape.skeleton != SKELETON_NONE))
            continue;
        shuffle_set_add_cases(&self->starts, first, source->caseless);
        if (length == 1 && first < 0x80 && !tables->shape.any_options)
            shuffle_set_add(&self->keywords, first);
    }
    self->knows_first_bytes = true;
}

static bool is_open(const scan_job *job, int64_t row) {
    return !bit_at(job->bits, row) && !row_is_skipped(&job->rows, row);
}

static kws_status gather_rest(head_prober *self, const scan_job *job, scan_job *rest, kws_error *error) {
    const kws_rows *rows = &job->rows;
    TRY(buffer_reserve(&self->text, (size_t)span_of(rows), error));
    TRY(buffer_reserve(&self->offsets, (size_t)(rows->count + 1) * sizeof(int32_t), error));
    TRY(buffer_reserve(&self->bits, (size_t)divide_up(rows->count, 8), error));
    int32_t *offsets = self->offsets.data, size = offsets[0] = 0;
    int64_t count = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        if (!is_open(job, row))
            continue;
        int64_t start = row_start(rows, row), length = row_end(rows, row) - start;
        memcpy((char *)self->text.data + size, (const char *)rows->bytes + start, (size_t)length);
        offsets[++count] = size += (int32_t)length;
    }
    *rest = *job;
    rest->rows =
        (kws_rows){.bytes = self->text.data, .size = size, .count = count, .offsets = offsets, .offset_bits = 32};
    rest->bits = self->bits.data;
    return KWS_OK;
}

kws_status probe_heads(head_prober *self, const matcher *tables, cpu_engine *engine, const scan_job *job,
                       scan_job *rest, kws_error *error) {
    if (!self->knows_first_bytes)
        find_first_bytes(self, tables);
    probe work = {.bytes = self, .engine = engine, .job = job};
    work.scope =
        (match_scope){.tables = tables, .text = job->rows.bytes, .whole_chars = job->offsets == KWS_OFFSETS_CHARS};
    memset(job->bits, 0, (size_t)divide_up(job->rows.count, 8));
    for (int64_t first = 0; first < job->rows.count; first += GROUP)
        TRY(probe_group(&work, first, error));
    return gather_rest(self, job, rest, error);
}

void merge_rest(const scan_job *job, const scan_job *rest) {
    for (int64_t row = 0, copy = 0; copy < rest->rows.count; row++) {
        if (is_open(job, row) && bit_at(rest->bits, copy++))
            mark_row(job->bits, row);
    }
}

void head_prober_free(head_prober *self) {
    buffer_free(&self->text);
    buffer_free(&self->offsets);
    buffer_free(&self->bits);
}
