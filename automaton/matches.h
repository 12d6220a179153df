// The matches that start at one position of a row, and the choice among them.
#pragma once

#include "automaton/confirm.h"
#include "automaton/match.h"
#include "automaton/regex/found.h"

// What one scan's hits are judged against. Positions count from `text`.
typedef struct match_scope {
    const matcher *tables;
    const uint8_t *text;
    bool whole_chars;
    uint32_t *marks; // for floating keywords and expressions: a bit for each position from `first_marked` on, or null
    int64_t first_marked;
    found_lists found; // the matches of expressions
} match_scope;

// A position in a row, and the longest entry there, or NO_ENTRY where only a mark is.
typedef struct candidate {
    int64_t row_start, row_end, position;
    uint32_t entry;
} candidate;

// Visits a candidate's matches: those of its chain, which nearly always come in falling order, then floating ones,
// then those of expressions.
typedef struct match_walk {
    row_view row;
    const uint8_t *at;
    uint32_t entry, floating, listed;
} match_walk;

SHARED bool is_marked(const match_scope *scope, int64_t position) {
    int64_t bit = position - scope->first_marked;
    return scope->marks && scope->marks[bit >> 5] >> (bit & 31) & 1;
}

SHARED int64_t mark_words(int64_t positions) {
    return positions / 32 + 1;
}

// Whether a glance at two bytes rules out every keyword. Most hits of short words end here.
SHARED bool is_inside_word(const match_scope *scope, int64_t row_start, int64_t position) {
    return scope->tables->shape.starts_words && position > row_start && is_ascii_word(scope->text[position - 1]) &&
           is_ascii_word(scope->text[position]);
}

SHARED match_walk walk_open(const match_scope *scope, const candidate *place) {
    const matcher *tables = scope->tables;
    bool marked = is_marked(scope, place->position);
    match_walk walk = {{matcher_unicode(tables), scope->text + place->row_start, scope->text + place->row_end, 0},
                       scope->text + place->position,
                       place->entry,
                       marked ? 0 : tables->shape.floating_count,
                       marked ? first_found(&scope->found, place->position - scope->first_marked) : 0};
    return walk;
}

SHARED_RARE match next_floating(const matcher *tables, bool whole_chars, row_view row, const uint8_t *at,
                                uint32_t *place) {
    const floating_keyword *list = (const floating_keyword *)tables->tables[MATCHER_FLOATING].data;
    uint32_t count = tables->shape.floating_count, next = *place;
    match found = {0, 0};
    while (next < count && !found.length) {
        found.keyword = list[next++].keyword;
        keyword_form form = matcher_forms(tables)[found.keyword];
        row.options = form.options;
        comparison result = confirm(tables, &form, &row, at, whole_chars);
        found.length = result.end ? (uint32_t)(result.end - at) : 0;
        while (next < count && list[next].shared > result.agreed)
            next = list[next].skip;
    }
    *place = next;
    return found;
}

SHARED bool walk_goes_on(const match_scope *scope, const match_walk *walk) {
    return walk->entry != NO_ENTRY || walk->floating < scope->tables->shape.floating_count || walk->listed;
}

// Tries the chain's next entry, which need not match. After the chain, finds the next match at a mark, if any is left.
SHARED match walk_step(const match_scope *scope, match_walk *walk) {
    const matcher *tables = scope->tables;
    if (walk->entry == NO_ENTRY && walk->floating >= tables->shape.floating_count)
        return next_found(&scope->found, &walk->listed, walk->at - scope->text - scope->first_marked,
                          walk->row.end - walk->at);
    if (walk->entry == NO_ENTRY) {
        uint32_t floating = walk->floating; // a copy, so that the walk can stay in registers
        match found = next_floating(tables, scope->whole_chars, walk->row, walk->at, &floating);
        walk->floating = floating;
        return found;
    }
    match found = {walk->entry, 0};
    keyword_form form = matcher_forms(tables)[found.keyword];
    walk->entry = automaton_links(&tables->exact)[found.keyword].shorter;
    walk->row.options = form.options;
    const uint8_t *end =
        form.flags & FORM_FLOATING ? nullptr : confirm(tables, &form, &walk->row, walk->at, scope->whole_chars).end;
    found.length = end ? (uint32_t)(end - walk->at) : 0;
    return found;
}

// An event is a keyword's match that is longer than `allowed`: the reach of the allowed phrases that start here or
// before.
SHARED bool counts_as_event(const match_scope *scope, match found, uint32_t allowed) {
    return found.length > allowed && found.keyword < scope->tables->keyword_count;
}

SHARED match walk_next_event(const match_scope *scope, match_walk *walk, uint32_t allowed) {
    while (walk_goes_on(scope, walk)) {
        match found = walk_step(scope, walk);
        if (counts_as_event(scope, found, allowed))
            return found;
    }
    match none = {0, 0};
    return none;
}

// The length of the longest allowed phrase that starts at a candidate, or 0.
SHARED uint32_t longest_allowed(const match_scope *scope, const candidate *place) {
    match_walk walk = walk_open(scope, place);
    uint32_t longest = 0;
    while (walk_goes_on(scope, &walk)) {
        match found = walk_step(scope, &walk);
        if (found.keyword >= scope->tables->keyword_count)
            longest = MAX(longest, found.length);
    }
    return longest;
}

// Keeps in `*best` the event that a leftmost scan prefers, and ends the walk once it can find no better.
SHARED void prefer_event(const match_scope *scope, match_walk *walk, match found, match *best) {
    const matcher *tables = scope->tables;
    bool longest = tables->shape.match == KWS_MATCH_LEFTMOST_LONGEST;
    if (!best->length ||
        (longest && found.length != best->length ? found.length > best->length : found.keyword < best->keyword))
        *best = found;
    // If each entry is its whole keyword, a shorter entry is a shorter match.
    if (longest && !(tables->shape.any_options & (FOLD_OPTIONS | KWS_WILDCARD | KWS_REGEX)) &&
        walk->entry != NO_ENTRY && automaton_links(&tables->exact)[walk->entry].length < best->length)
        walk->entry = NO_ENTRY;
}

// The event that a leftmost scan takes, if it takes one at this candidate.
SHARED match preferred_event(const match_scope *scope, const candidate *place, uint32_t allowed) {
    match_walk walk = walk_open(scope, place);
    match best = {0, 0};
    for (match found; (found = walk_next_event(scope, &walk, allowed)).length;)
        prefer_event(scope, &walk, found, &best);
    return best;
}

SHARED void set_mark(const match_scope *scope, int64_t position) {
    int64_t bit = position - scope->first_marked;
#ifdef __CUDA_ARCH__
    atomicOr(&scope->marks[bit >> 5], 1U << (bit & 31));
#else
    scope->marks[bit >> 5] |= 1U << (bit & 31);
#endif
}

// Marks the starts of a floating keyword whose entry is at `at`. Each piece before the entry is at least one byte of
// the form, and exactly one in plain ASCII.
SHARED void mark_starts(const match_scope *scope, const keyword_form *form, const row_view *row, const uint8_t *at) {
    bool one_for_one = !(form->options & KWS_COLLAPSE_SPACE), collapses = !one_for_one && !(form->flags & FORM_RAW);
    for (uint32_t pieces = 0, first = 1;; at--, first = 0) {
        one_for_one &= *at < 0x80;
        if (one_for_one || (form->flags & FORM_RAW) || starts_piece(row, at)) {
            pieces += !first;
            if ((!one_for_one || pieces == form->lead) && confirm(scope->tables, form, row, at, scope->whole_chars).end)
                set_mark(scope, at - scope->text);
        }
        if (at == row->begin || pieces == form->lead)
            return;
        if (collapses && at - row->begin >= 8 && starts_eight_spaces(row, at - 8))
            at -= 7; // no piece starts after the first of them
    }
}

// The first pass, for one candidate.
SHARED void mark_floating(const match_scope *scope, const candidate *place) {
    const matcher *tables = scope->tables;
    row_view row = {matcher_unicode(tables), scope->text + place->row_start, scope->text + place->row_end, 0};
    for (uint32_t entry = place->entry; entry != NO_ENTRY; entry = automaton_links(&tables->exact)[entry].shorter) {
        keyword_form form = matcher_forms(tables)[entry];
        row.options = form.options;
        if (form.flags & FORM_FLOATING)
            mark_starts(scope, &form, &row, scope->text + place->position);
    }
}
