// Turns byte offsets into character offsets, for events that come in order.
#pragma once

#include "automaton/base.h"

// How far one row has been counted. Before its first use, all but `rows` is zero.
typedef struct character_cursor {
    const kws_rows *rows;
    int64_t row;
    int32_t bytes, characters;
} character_cursor;

// Converts `count` events of one row, in place. An offset becomes the number of characters that start before it.
void convert_to_characters(character_cursor *self, int64_t row, int32_t *starts, int32_t *ends, int64_t count);
