// Places hits in their rows, and drops what crosses a row's edge or lies in a gap or a skipped row.
#pragma once

#include "automaton/rows.h"
#include "host/cpu/engine.h"

// The whole chain from `entry`, whose `count` entries all start at `start`. The longest, `entry`, ends at `end`.
// Or one event: with a count of 1, no link is followed. Offsets are in bytes from the row's start.
typedef struct row_hit {
    int64_t row;
    int32_t start, end;
    uint32_t entry, count;
} row_hit;

// A place in the rows that only moves forwards. Before its first move, all but `rows` is zero.
typedef struct row_cursor {
    const kws_rows *rows;
    int64_t row;
    int64_t start, end; // the row's; a skipped row starts at its end
} row_cursor;

// Moves to the first row that ends after `position`. There must be one.
void row_cursor_seek(row_cursor *self, int64_t position);

// Takes hits whose positions count from `base`, and gives how many it has put in `accepted`, which has room for all.
// Needs TABLE_JUMPS if any chain is long.
size_t accept_hits(row_cursor *cursor, const automaton *source, int64_t base, hit_list found, row_hit *accepted);
