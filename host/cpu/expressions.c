// Each expression's candidates come in order, and it remembers how far its starts are settled. So a candidate only
// tries the starts between that place, or a barrier, and itself, and no start is tried twice.
#include "host/cpu/expressions.h"

#include <stdlib.h>
#include <string.h>

#include "automaton/matches.h"
#include "host/cpu/attempts.h"
#include "host/cpu/duel.h"
#include "host/cpu/match_store.h"
#include "host/cpu/screens.h"
#include "host/cpu/sink.h"
#include "host/dictionary.h"
#include "host/system.h"

enum {
    SPARE_STEPS = 256, // that a search may take, beside a few for each start
    STEPS_A_START = 4,
    MATCHES_AT_ONCE = 1 << 17 // after which the scan pauses, for the sink to take them
};

constexpr float HOPELESS_SKIPPER = 0.5F;

struct cpu_expressions {
    const regex_set *set;
    const matcher *keywords;
    kws_scanner_options options;
    cpu_level level;
    kws_stats *stats, literal_stats;
    cpu_engine *literals;
    attempt_scratch attempts;
    match_store store;
    buffer hits, line_bits;
    int64_t *settled;             // by expression: the first position at which a match may yet start
    duel skipping, glancing;      // skippers against the screens, and the glancer against the full skipper
    const regex_skipper *skipper; // whose hits are being tried
    int64_t scanned;              // bytes so far

    // The job.
    const kws_rows *rows;
    uint8_t *bits; // if they are all that it needs
    const sink *results;
    text_slice done; // the last slice
    row_cursor row;  // at its start
    int64_t credit;  // steps that searches may take beyond their own share: a walk over all the text
    row_cursor line; // if the rows have no offsets, the last line that was found; its number is its start
    kws_error *error;
};

kws_status cpu_expressions_new(const kws_dictionary *dictionary, const kws_scanner_options *options, kws_stats *stats,
                               cpu_expressions **made, kws_error *error) {
    cpu_expressions *self = *made = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    *self = (cpu_expressions){.set = &dictionary->regex, .keywords = &dictionary->matcher, .options = *options};
    self->level = cpu_best_level();
    self->stats = stats;
    if (!(self->settled = calloc(self->set->tables.count, sizeof *self->settled)))
        return OUT_OF_MEMORY(error);
    if (!self->set->literals)
        return KWS_OK;
    return engine_new(dictionary->literals, self->set->literals, options, &self->literal_stats, &self->literals, error);
}

void cpu_expressions_free(cpu_expressions *self) {
    if (!self)
        return;
    engine_free(self->literals);
    attempt_scratch_free(&self->attempts);
    match_store_free(&self->store);
    buffer_free(&self->hits);
    buffer_free(&self->line_bits);
    free(self->settled);
    free(self);
}

static inline bool is_settled(const cpu_expressions *self, int64_t row) {
    return self->bits && bit_at(self->bits, row);
}

static inline void select_row(uint8_t *bits, int64_t row) {
    bits[row >> 3] |= (uint8_t)(1U << (row & 7));
}

static kws_status keep_match(cpu_expressions *self, const row_cursor *row, uint32_t keyword, match_span span) {
    if (self->bits) {
        select_row(self->bits, row->row);
        return KWS_OK;
    }
    return match_store_add(&self->store, row->start + span.start, (match){keyword, span.end - span.start}, self->error);
}

static kws_status finish_search(cpu_expressions *self, const row_cursor *row, regex_view view, regex_search *search) {
    TRY(follow_attempts(&self->attempts, &view, search, self->error));
    const match_span *spans = self->attempts.matches.data;
    for (size_t i = 0; i < ITEMS_IN(&self->attempts.matches, match_span); i++)
        TRY(keep_match(self, row, view.own->keyword, spans[i]));
    return KWS_OK;
}

// Settles an expression's starts up to a position in a row.
static kws_status try_expression(cpu_expressions *self, const row_cursor *row, uint32_t id, int64_t position) {
    const uint8_t *text = (const uint8_t *)self->rows->bytes + row->start;
    regex_view view = view_row(&self->set->tables, id, text, row->end - row->start);
    int32_t floor = (int32_t)MAX(self->settled[id] - row->start, 0);
    regex_search search = {.any = self->bits};
    if (!view.own->anchored) {
        search.last = char_start(&view, (int32_t)(position - row->start));
        search.at = earliest_start(&view, search.last, floor, view.own->lead);
    }
    int32_t share = SPARE_STEPS + STEPS_A_START * MIN(search.last - search.at, 1 << 20);
    int32_t budget = search.budget = share + (int32_t)MIN(view.own->anchored ? view.length : self->credit, view.length);
    search_result result;
    do {
        if ((result = search_next(&view, &search)) == SEARCH_FOUND)
            TRY(keep_match(self, row, view.own->keyword, (match_span){search.start, search.at}));
    } while (result == SEARCH_FOUND && !search.any);
    if (result == SEARCH_TOO_LONG) {
        regex_search rest = search; // a copy, so that the search can stay in registers
        TRY(finish_search(self, row, view, &rest));
        search.at = rest.at;
    }
    int32_t steps = result == SEARCH_TOO_LONG ? budget : budget - search.budget;
    self->credit -= view.own->anchored ? 0 : MAX(steps - share, 0);
    self->settled[id] = view.own->anchored ? row->end : row->start + search.at;
    return KWS_OK;
}

static inline kws_status try_list(cpu_expressions *self, const row_cursor *row, uint32_t list, int64_t position) {
    for (const uint32_t *id = self->set->tables.words + list; *id != LIST_END && !is_settled(self, row->row); id++)
        if (position >= self->settled[*id])
            TRY(try_expression(self, row, *id, position));
    return KWS_OK;
}

typedef enum hit_kind {
    HIT_LITERAL,
    HIT_SCREEN,
    HIT_SKIPPER
} hit_kind;

SPECIALIZED kws_status try_hit(cpu_expressions *self, const row_cursor *row, hit_kind kind, uint32_t entry,
                               int64_t position) {
    const regex_set *set = self->set;
    if (kind == HIT_SCREEN)
        return try_list(self, row, entry, position);
    for (; kind == HIT_SKIPPER && entry; entry &= entry - 1)
        TRY(try_list(self, row, self->skipper->lists[__builtin_ctz(entry)], position));
    for (; kind == HIT_LITERAL && entry != NO_ENTRY; entry = automaton_links(set->literals)[entry].shorter) {
        uint32_t id = set->tables.words[set->tables.literal_owners + entry];
        if (position >= self->settled[id] && !is_settled(self, row->row))
            TRY(try_expression(self, row, id, position));
    }
    return KWS_OK;
}

static row_cursor find_line(cpu_expressions *self, int64_t position) {
    const uint8_t *text = self->rows->bytes;
    if (position >= self->line.start && position < self->line.end)
        return self->line;
    const uint8_t *before = memrchr(text, '\n', position);
    const uint8_t *after = memchr(text + position, '\n', self->rows->size - position);
    int64_t start = before ? before + 1 - text : 0, end = after ? after - text : self->rows->size;
    end -= after && end > start && after[-1] == '\r';
    return self->line = (row_cursor){self->rows, start, start, end};
}

SPECIALIZED kws_status try_hits(cpu_expressions *self, row_cursor row, hit_kind kind, int64_t base, hit_list found) {
    self->stats->candidates += (int64_t)found.count;
    int64_t resume = 0;
    for (size_t i = 0; i < found.count; i++) {
        int64_t position = base + found.hits[i].at;
        if (position < resume)
            continue;
        if (position >= row.end && self->rows->offsets)
            row_cursor_seek(&row, position);
        else if (position >= row.end)
            row = find_line(self, position);
        if (position >= row.start && position < row.end)
            TRY(try_hit(self, &row, kind, found.hits[i].entry, position));
        resume = is_settled(self, row.row) ? row.end : row.start;
    }
    return KWS_OK;
}

static kws_status run_screens(cpu_expressions *self, row_cursor row, text_slice slice) {
    const regex_screen *screens = self->set->screens.data;
    for (size_t i = 0; i < ITEMS_IN(&self->set->screens, regex_screen); i++) {
        size_t count =
            walk_screen(&screens[i], self->set->tables.words, self->level, slice, row.start, self->hits.data);
        TRY(try_hits(self, row, HIT_SCREEN, slice.from, (hit_list){self->hits.data, count}));
    }
    return KWS_OK;
}

// It starts a little early: the screens leave to this slice any factor that ends in it.
static kws_status run_skipper(cpu_expressions *self, row_cursor row, text_slice slice, bool glances) {
    self->skipper = glances ? &self->set->glancer : &self->set->skipper;
    slice.from = MAX(slice.from - LONGEST_FACTOR_BYTES, row.start);
    size_t count = skip_through(self->skipper, self->level, slice, self->hits.data);
    return try_hits(self, row, HIT_SKIPPER, slice.from, (hit_list){self->hits.data, count});
}

static kws_status screen_slice(cpu_expressions *self, row_cursor row, text_slice slice) {
    int64_t bytes = slice.to - slice.from;
    TRY(buffer_reserve(&self->hits, (bytes + LONGEST_FACTOR_BYTES) * sizeof(hit), self->error));
    if (self->level == CPU_PORTABLE || self->set->skipper.chance > HOPELESS_SKIPPER)
        return run_screens(self, row, slice);
    if (bytes < LEAST_DUEL_BYTES)
        return self->skipping.cost[true] > self->skipping.cost[false] ? run_screens(self, row, slice)
                                                                      : run_skipper(self, row, slice, false);
    bool skips = duel_takes_shortcut(&self->skipping, bytes);
    bool glances = self->set->glancer.chance < HOPELESS_SKIPPER && duel_takes_shortcut(&self->glancing, bytes);
    double start = clock_seconds();
    TRY(skips ? run_skipper(self, row, slice, glances) : run_screens(self, row, slice));
    double seconds = clock_seconds() - start;
    duel_record(&self->skipping, skips, bytes, seconds);
    if (skips)
        duel_record(&self->glancing, glances, bytes, seconds);
    return KWS_OK;
}

static kws_status scan_slice(cpu_expressions *self, row_cursor row, text_slice slice) {
    if (self->set->screens.size)
        TRY(screen_slice(self, row, slice));
    if (!self->literals)
        return poll_for_stop(&self->options, &self->scanned, slice.to - slice.from, self->error);
    hit_list found;
    TRY(engine_scan(self->literals, slice, &found, self->error));
    return try_hits(self, row, HIT_LITERAL, slice.from, found);
}

// For the expressions that have no factors, and for empty matches.
static kws_status try_each_row(cpu_expressions *self, uint8_t *empty_bits) {
    const regex_tables *tables = &self->set->tables;
    const kws_rows *rows = self->rows;
    for (int64_t number = 0; number < rows->count; number++) {
        if (row_is_skipped(rows, number))
            continue;
        row_cursor row = {rows, number, row_start(rows, number), row_end(rows, number)};
        if (empty_bits && row_matches_empty(tables, (const uint8_t *)rows->bytes + row.start, row.end - row.start))
            select_row(empty_bits, number);
        else if (row.start < row.end)
            TRY(try_list(self, &row, tables->row_list, row.start));
    }
    return KWS_OK;
}

static void open_job(cpu_expressions *self, const kws_rows *rows, uint8_t *bits, kws_error *error) {
    self->rows = rows;
    self->bits = bits;
    self->line = (row_cursor){};
    self->error = error;
    self->credit = rows->offsets ? row_end(rows, rows->count - 1) - row_start(rows, 0) : rows->size;
    memset(self->settled, 0, self->set->tables.count * sizeof *self->settled);
}

// Finds every match that starts before the last slice's end, even if its candidate comes later.
static kws_status settle_all(cpu_expressions *self) {
    int64_t position = self->done.to - 1;
    row_cursor row = self->row;
    row_cursor_seek(&row, position);
    for (uint32_t id = 0; id < self->set->tables.count && position >= row.start; id++)
        if (position >= self->settled[id])
            TRY(try_expression(self, &row, id, position));
    return KWS_OK;
}

// Scans at least up to `to`, and on until it has found many matches.
static kws_status scan_on(cpu_expressions *self, int64_t to) {
    text_slice *slice = &self->done;
    size_t enough = self->bits ? 0 : 2 * match_store_count(&self->store) + MATCHES_AT_ONCE;
    while ((slice->from = sink_next_open(self->results, &self->row, slice->to, slice->size)) < slice->size) {
        slice->to = MIN(slice->from + SCREEN_SLICE, slice->size);
        TRY(scan_slice(self, self->row, *slice));
        if (!self->bits && slice->to >= to && match_store_count(&self->store) > enough)
            return settle_all(self);
    }
    slice->to = slice->size;
    return KWS_OK;
}

static void show_matches(const cpu_expressions *self, match_scope *scope) {
    scope->marks = self->store.marks.data;
    scope->first_marked = self->store.first;
    scope->found = (found_lists){self->store.heads.data, self->store.matches.data};
}

kws_status scan_expressions(cpu_expressions *self, const sink *results, match_scope *scope, kws_error *error) {
    const scan_job *job = results->job;
    const regex_tables *tables = &self->set->tables;
    open_job(self, &job->rows, any_match_selects(self->keywords, job) ? job->bits : nullptr, error);
    self->results = results;
    self->done = (text_slice){.text = job->rows.bytes, .size = row_end(&job->rows, job->rows.count - 1)};
    self->row = (row_cursor){.rows = &job->rows};
    if (!self->bits)
        TRY(match_store_open(&self->store, row_start(&job->rows, 0), self->done.size, error));
    bool empty_selects = empty_match_selects(tables, job);
    if (empty_selects || tables->words[tables->row_list] != LIST_END)
        TRY(try_each_row(self, empty_selects ? job->bits : nullptr));
    TRY(scan_on(self, 0));
    if (!self->bits && match_store_count(&self->store))
        show_matches(self, scope);
    return KWS_OK;
}

kws_status resume_expressions(cpu_expressions *self, int64_t from, int64_t to, match_scope *scope) {
    if (to <= self->done.to)
        return KWS_OK;
    TRY(match_store_forget(&self->store, MIN(from, self->done.to), self->error));
    TRY(scan_on(self, to));
    show_matches(self, scope);
    return KWS_OK;
}

bool expressions_can_skim(const kws_dictionary *dictionary) {
    const regex_set *set = &dictionary->regex;
    return set->tables.count == dictionary->matcher.keyword_count && set->tables.count &&
           !dictionary->matcher.shape.allowed_count && !matches_empty(&set->tables) &&
           set->tables.words[set->tables.row_list] == LIST_END && set->skipper.chance < HOPELESS_SKIPPER;
}

kws_status skim_expressions(cpu_expressions *self, const void *text, int64_t size, const uint64_t **starts,
                            kws_error *error) {
    const kws_rows lines = {.bytes = text, .size = size};
    size_t bit_bytes = (size_t)(size / 64 + 1) * sizeof **starts;
    TRY(buffer_reserve(&self->line_bits, bit_bytes, error));
    *starts = memset(self->line_bits.data, 0, bit_bytes);
    open_job(self, &lines, self->line_bits.data, error);
    for (text_slice slice = {.text = text, .size = size}; (slice.from = slice.to) < size;) {
        slice.to = MIN(slice.from + SCREEN_SLICE, size);
        TRY(scan_slice(self, (row_cursor){}, slice));
    }
    return KWS_OK;
}
