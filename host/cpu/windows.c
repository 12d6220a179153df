#include "host/cpu/windows.h"

#include <string.h>

#include "automaton/confirm.h"

enum {
    WINDOW = 16,
    BEFORE = 6, // of its bytes
    BATCH = 256,
    // Without wildcards, screening must be cheap to pay. It stops for this many times a slice's hits if most passed.
    PAUSE = 32,
    // Nor is it done for longer lists, as each thread has its own windows.
    MOST_ENTRIES = 1 << 18
};

// What a keyword has around its entry. In ASCII, each byte of a form is one of the text.
typedef struct window {
    uint64_t bytes[2], known[2];
} window;

// A hit, and the next entry of its chain.
typedef struct trial {
    uint32_t hit, entry;
} trial;

// Where spaces collapse, bytes keep their places only from the entry's start up to a space or a wildcard.
static window window_of(const matcher *tables, const keyword_form *form) {
    uint8_t bytes[WINDOW] = {}, known[WINDOW] = {};
    bool collapses = form->options & KWS_COLLAPSE_SPACE;
    for (int64_t i = collapses ? BEFORE : 0; i < WINDOW && !(form->flags & FORM_CERTAIN); i++) {
        int64_t at = (int64_t)form->lead - BEFORE + i;
        bytes[i] = at < 0 || at >= form->length ? FORM_WILDCARD : ((const uint8_t *)form_words(tables, form))[at];
        if (collapses && (bytes[i] == ' ' || bytes[i] == FORM_WILDCARD))
            break;
        if (bytes[i] != FORM_WILDCARD)
            known[i] = ignores_ascii_case(form->options) ? (uint8_t)~0x20 : 0xff;
    }
    window made;
    memcpy(made.bytes, bytes, WINDOW);
    memcpy(made.known, known, WINDOW);
    return made;
}

static kws_status make_windows(buffer *windows, const matcher *tables, kws_error *error) {
    TRY(buffer_reserve(windows, tables->exact.entry_count * sizeof(window), error));
    for (uint32_t entry = 0; entry < tables->exact.entry_count; entry++)
        ((window *)windows->data)[entry] = window_of(tables, &matcher_forms(tables)[entry]);
    windows->size = tables->exact.entry_count * sizeof(window);
    return KWS_OK;
}

// Appends the hits that pass. Each round takes every chain one entry further, so no branch depends on its length.
static hit *screen_batch(const window *windows, const entry_link *links, text_slice slice, hit_list found, hit *kept) {
    uint64_t texts[BATCH][2];
    bool passes[BATCH];
    trial trials[BATCH], *end = trials;
    for (uint32_t i = 0; i < found.count; i++) {
        int64_t at = (int64_t)found.hits[i].at - BEFORE;
        if (RARELY(at < 0 || slice.from + at + WINDOW > slice.size))
            memset(texts[i], 0xff, WINDOW);
        else
            memcpy(texts[i], slice.text + slice.from + at, WINDOW);
        passes[i] = (texts[i][0] | texts[i][1]) & HIGH_BITS;
        *end++ = (trial){i, found.hits[i].entry};
    }
    while (end > trials) {
        trial *left = trials;
        for (const trial *next = trials; next < end; next++) {
            const window *wanted = windows + next->entry;
            const uint64_t *text = texts[next->hit];
            if (RARELY(!(((text[0] ^ wanted->bytes[0]) & wanted->known[0]) |
                         ((text[1] ^ wanted->bytes[1]) & wanted->known[1])))) {
                passes[next->hit] = true;
                continue;
            }
            *left = (trial){next->hit, links[next->entry].shorter};
            left += opaque(left->entry != NO_ENTRY);
        }
        end = left;
    }
    for (size_t i = 0; i < found.count; i++) {
        *kept = found.hits[i];
        kept += passes[i];
    }
    return kept;
}

bool windows_apply(const matcher *tables) {
    uint32_t options = tables->shape.any_options;
    const automaton *entries = &tables->exact;
    return (options & KWS_WILDCARD) || (entries->caseless && !ignores_ascii_case(options) &&
                                        entries->entry_count <= MOST_ENTRIES && entries->longest_chain < LONG_CHAIN);
}

kws_status screen_hits(window_screen *self, const matcher *tables, text_slice slice, hit_list *found,
                       kws_error *error) {
    self->hits_seen += found->count;
    if (self->hits_seen <= MAX(tables->exact.entry_count, self->paused_until)) // fewer don't repay the windows
        return KWS_OK;
    if (!self->windows.size)
        TRY(make_windows(&self->windows, tables, error));
    TRY(buffer_reserve(&self->kept, (found->count + 1) * sizeof(hit), error));
    hit *first = self->kept.data, *end = first;
    for (size_t done = 0; done < found->count; done += BATCH)
        end = screen_batch(self->windows.data, automaton_links(&tables->exact), slice,
                           (hit_list){found->hits + done, MIN(found->count - done, BATCH)}, end);
    // A wildcard's chains are so long that dropping even a few hits pays.
    if (4 * (size_t)(end - first) > 3 * found->count && !(tables->shape.any_options & KWS_WILDCARD))
        self->paused_until = self->hits_seen + PAUSE * found->count;
    *found = (hit_list){first, (size_t)(end - first)};
    return KWS_OK;
}

void window_screen_free(window_screen *self) {
    buffer_free(&self->windows);
    buffer_free(&self->kept);
}
