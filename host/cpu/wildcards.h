// A keyword with wildcards is found by one of its literals, which may be short and common. This drops most such hits
// by comparing the 16 bytes around each with all that the keywords on its chain have there.
#pragma once

#include "automaton/buffer.h"
#include "automaton/matcher.h"
#include "host/cpu/engine.h"

// One thread's. All zeros is ready for use.
typedef struct wildcard_screen {
    buffer windows; // for each entry; made once they pay
    buffer kept;
    uint64_t hits_seen;
} wildcard_screen;

// Replaces `found` by those of its hits that may be matches. They last until the next slice.
kws_status screen_wildcards(wildcard_screen *self, const matcher *tables, text_slice slice, hit_list *found,
                            kws_error *error);
void wildcard_screen_free(wildcard_screen *self);
