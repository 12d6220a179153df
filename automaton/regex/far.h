// One expression's matches in rows where its searches took too long, in phases whose items are independent. So a GPU
// stays parallel and exact within a row of any length, whatever the expression.
//
// 1. Flat text is cut into blocks. For each block and each state, a link says where a walk that enters the block in
//    that state last accepts, and in which state it leaves.
// 2. Links are joined to their successors until each tells of the whole rest of its row.
// 3. The longest match at any start is now a walk to the next block, and one link.
// 4. Matches must not overlap. Each position learns where picking from it would leave its zone,
// 5. which carries the true entry from zone to zone,
// 6. from where each zone picks its own. That walk is serial, so it only flags them.
#pragma once

#include "automaton/regex/search.h"
#include "automaton/rows.h"

enum {
    FAR_ZONE = 16384,
    FAR_PICKED = 2 * FAR_ZONE, // a flag in a hop
    SMALLEST_FAR_BLOCK = 128,
    MOST_FAR_LINKS = 1 << 28
};

#define NO_LINK UINT32_MAX

typedef struct far_scan {
    regex_tables tables;
    kws_rows rows;
    int64_t zones;
    uint32_t *wanted;   // by zone: the expressions that want the rows which start in it, as bits by id modulo 32
    int64_t *zone_rows; // by zone, and one more: the first row that ends after its start
    int64_t *entries;   // by zone: where picking resumes
    uint64_t *links;    // by block from the second on, and state: the next link << 32 | the last end in the row, or 0
    uint32_t *exits;    // by position: its match's length, and later where picking leaves the zone, from its start
    uint16_t *hops;     // by position: its match's length, up to FAR_ZONE
    uint32_t id, block_shift;
} far_scan;

// A row, with a view of no length if it is not wanted.
typedef struct far_row {
    regex_view view;
    int64_t number, start;
} far_row;

SHARED int64_t far_link_count(int64_t size) {
    return MIN(size / 4 + 1, (int64_t)MOST_FAR_LINKS);
}

// Blocks are as short as the room for links allows.
SHARED void far_choose(far_scan *self, uint32_t id) {
    self->id = id;
    self->block_shift = 0;
    while ((int64_t)1 << self->block_shift < SMALLEST_FAR_BLOCK ||
           (self->rows.size >> self->block_shift) * self->tables.expressions[id].states >
               far_link_count(self->rows.size))
        self->block_shift++;
}

SHARED bool far_wants(const far_scan *self, int64_t position) {
    return self->wanted[position / FAR_ZONE] >> self->id % 32 & 1;
}

// Whether a row's offsets are sound and it is not skipped. Bad offsets are reported elsewhere.
SHARED bool row_is_usable(const kws_rows *rows, int64_t row) {
    return row < rows->count && check_row(0, row_start(rows, row), row_end(rows, row), rows->size) == KWS_OK &&
           !row_is_skipped(rows, row);
}

SHARED bool far_runs_into(const far_scan *self, int64_t zone) {
    int64_t row = self->zone_rows[zone];
    return row_is_usable(&self->rows, row) && row_start(&self->rows, row) < zone * FAR_ZONE &&
           far_wants(self, row_start(&self->rows, row));
}

SHARED bool far_is_active(const far_scan *self, int64_t zone) {
    return far_wants(self, zone * FAR_ZONE) || far_runs_into(self, zone);
}

SHARED far_row far_row_at(const far_scan *self, int64_t position) {
    const kws_rows *rows = &self->rows;
    const int64_t *range = self->zone_rows + position / FAR_ZONE;
    int64_t number = row_ending_after(rows, range[0], range[1], position);
    bool holds = row_is_usable(rows, number) && row_start(rows, number) <= position &&
                 position < row_end(rows, number) && far_wants(self, row_start(rows, number));
    int64_t start = holds ? row_start(rows, number) : position, end = holds ? row_end(rows, number) : position;
    far_row row = {view_row(&self->tables, self->id, (const uint8_t *)rows->bytes + start, end - start), number, start};
    return row;
}

// Walks from the cursor to the first character of the block after that of `position`.
SHARED uint64_t far_walk(const far_scan *self, const far_row *row, int64_t position, regex_cursor cursor,
                         uint32_t state) {
    const expression *own = row->view.own;
    int64_t block = position >> self->block_shift, stop = ((block + 1) << self->block_shift) - row->start;
    int32_t end = 0;
    state = walk_states(&row->view, &cursor, state, stop < row->view.length ? (int32_t)stop : INT32_MAX, false, &end);
    uint64_t next = state == DEAD_STATE ? NO_LINK : (uint64_t)block * own->states + state / own->columns;
    return next << 32 | (uint32_t)end;
}

// The first link of the blocks that start in a zone or after it.
SHARED int64_t far_first_link(const far_scan *self, int64_t zone) {
    int64_t start = MIN(zone * FAR_ZONE, self->rows.size);
    return (start ? (start - 1) >> self->block_shift : 0) * self->tables.expressions[self->id].states;
}

SHARED void far_make_link(const far_scan *self, int64_t link) {
    const expression *own = &self->tables.expressions[self->id];
    int64_t position = (int64_t)((uint32_t)link / own->states + 1) << self->block_shift;
    far_row row = far_row_at(self, position);
    self->links[link] = (uint64_t)NO_LINK << 32;
    int32_t at = (int32_t)(position - row.start);
    if (!at)
        return;
    regex_cursor cursor = cursor_on(&row.view, char_start(&row.view, at));
    if (cursor.at < at)
        step_cursor(&row.view, &cursor);
    self->links[link] = far_walk(self, &row, position, cursor, (uint32_t)link % own->states * own->columns);
}

// A link that goes on through its successor. With bad offsets, that may be anything.
SHARED uint64_t far_follow(const far_scan *self, uint64_t link) {
    if ((int64_t)(link >> 32) >= far_link_count(self->rows.size))
        return link | (uint64_t)NO_LINK << 32;
    uint64_t next = ((const volatile uint64_t *)self->links)[link >> 32];
    return (uint32_t)next ? next : next | (uint32_t)link;
}

// Gives whether the link has further to go. Its successor may change meanwhile, as either value is true.
SHARED bool far_join_link(const far_scan *self, int64_t link) {
    uint64_t joined = self->links[link];
    if (joined >> 32 != NO_LINK)
        ((volatile uint64_t *)self->links)[link] = joined = far_follow(self, joined);
    return joined >> 32 != NO_LINK;
}

// The length of the longest match at a position of a row, or 0.
SHARED uint32_t far_length(const far_scan *self, const far_row *row, int64_t position) {
    int32_t at = (int32_t)(position - row->start);
    if (!row->view.length || char_start(&row->view, at) != at)
        return 0;
    regex_cursor cursor = cursor_on(&row->view, at);
    uint32_t state = first_step(&row->view, &cursor);
    if (state == DEAD_STATE)
        return 0;
    step_cursor(&row->view, &cursor);
    int32_t end = (int32_t)far_follow(self, far_walk(self, row, position, cursor, state));
    return end > at && end <= row->view.length ? (uint32_t)(end - at) : 0;
}

SHARED uint32_t far_zone_size(const far_scan *self, int64_t zone) {
    return (uint32_t)MIN(self->rows.size - zone * FAR_ZONE, (int64_t)FAR_ZONE);
}

SHARED void far_set_length(const far_scan *self, int64_t position, uint32_t length) {
    self->exits[position] = length;
    self->hops[position] = (uint16_t)MIN(length, (uint32_t)FAR_ZONE);
}

SHARED void far_find_exits(const far_scan *self, int64_t zone) {
    uint32_t *exits = self->exits + zone * FAR_ZONE, size = far_zone_size(self, zone), exit = size;
    for (uint32_t at = size; at-- > 0;) {
        uint32_t length = exits[at];
        if (length)
            exit = at + length < size ? exits[at + length] : at + length;
        exits[at] = exit;
    }
}

// For an active zone. If no wanted row runs into it, this sets its entry and those of the zones that depend on it.
SHARED void far_carry(const far_scan *self, int64_t zone) {
    if (far_runs_into(self, zone))
        return;
    for (int64_t entry = 0, reach = 0;;) { // `reach` ends a wanted row, and spares a long one the loads of its offsets
        int64_t start = zone * FAR_ZONE;
        self->entries[zone] = entry = MAX(entry, start);
        if (entry < start + far_zone_size(self, zone))
            entry = start + self->exits[entry];
        if (++zone * FAR_ZONE < reach)
            continue;
        if (zone == self->zones || !far_runs_into(self, zone))
            return;
        reach = row_end(&self->rows, self->zone_rows[zone]);
    }
}

SHARED void far_pick(const far_scan *self, int64_t zone) {
    int64_t end = zone * FAR_ZONE + far_zone_size(self, zone);
    for (int64_t position = MAX(self->entries[zone], zone * FAR_ZONE); position < end;) {
        uint32_t hop = self->hops[position];
        if (hop)
            self->hops[position] = (uint16_t)(hop | FAR_PICKED);
        position += MAX(hop, 1);
    }
}

// The length of the match that was picked at a position, or 0.
SHARED uint32_t far_picked(const far_scan *self, int64_t position) {
    int32_t hop = self->hops[position] - FAR_PICKED;
    if (hop < FAR_ZONE)
        return (uint32_t)MAX(hop, 0);
    far_row row = far_row_at(self, position);
    return far_length(self, &row, position);
}
