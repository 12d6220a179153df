// A shortcut for lists of whole words. An engine finds every short keyword inside other words too, only for the
// boundary to reject it. This looks each of the text's words up once instead: see automaton/filter_words.h.
#pragma once

#include "automaton/buffer.h"
#include "automaton/matcher.h"
#include "host/cpu/accept.h"

enum {
    WORDS_SLICE = 32768 // the most positions in one slice
};

// Whether every match in text that is its own skeleton starts with a whole token.
bool words_apply(const matcher *tables);

// As engine_scan, but it leaves out hits that cannot be whole words. The cursor is at the slice's first row.
kws_status scan_words(buffer *scratch, const automaton *source, cpu_engine *engine, const row_cursor *cursor,
                      text_slice slice, hit_list *found, kws_error *error);
