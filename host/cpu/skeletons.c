#include "host/cpu/skeletons.h"

#include "automaton/confirm.h"
#include "automaton/skeleton_search.h"
#include "host/cpu/masks.h"

enum {
    BLOCK = 64,
    COPY = 16,          // bytes of ASCII are copied this many at a time, and some may be overwritten
    NO_ORIGIN = 0xffff, // of a byte that is not the first of its character's skeleton
    // The most that one block adds: no character's skeleton is more than seven times as long as it is.
    BLOCK_ROOM = 7 * BLOCK + LONGEST_SKELETON + COPY
};

typedef uint16_t origin_vector __attribute__((vector_size(16)));

// Rewrites text, whose positions count from the slice's start.
typedef struct rewriter {
    const uint8_t *text;
    int64_t size, at;
    uint8_t *bytes;
    uint16_t *origins;
    size_t length;
} rewriter;

static bool is_ascii_block(const uint8_t *block) {
    uint64_t words[BLOCK / 8], any = 0;
    memcpy(words, block, BLOCK);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        any |= words[i];
    return !(any & HIGH_BITS);
}

// Whether the engine would find every hit from `at` up to `to` in the text as it is.
static bool is_own_skeleton(const matcher *tables, const uint8_t *text, int64_t size, int64_t at, int64_t to) {
    while (at < to) {
        while (at + BLOCK <= to && is_ascii_block(text + at))
            at += BLOCK;
        for (int64_t end = MIN(at + BLOCK, to); at < end;) {
            uint32_t code;
            at += utf8_decode(text + at, text + size, &code);
            if (code >= 0x80 && code < UTF8_INVALID && skeleton_matters(tables, code))
                return false;
        }
    }
    return true;
}

// The bytes of a block that may start a character of several.
static uint64_t lead_bytes(const uint8_t *block) {
    uint64_t mask = 0;
    for (size_t i = 0; i < BLOCK; i += 8) {
        uint64_t word;
        memcpy(&word, block + i, 8);
        mask |= gather_low_bits((word & word << 1 & HIGH_BITS) >> 7) << i;
    }
    return mask;
}

SPECIALIZED void copy_run(rewriter *self, int64_t to) {
    const origin_vector steps = {0, 1, 2, 3, 4, 5, 6, 7};
    int64_t done = 0;
    do {
        origin_vector low = steps + (uint16_t)(self->at + done), high = low + 8;
        memcpy(self->bytes + self->length + done, self->text + self->at + done, COPY);
        memcpy(self->origins + self->length + done, &low, sizeof low);
        memcpy(self->origins + self->length + done + 8, &high, sizeof high);
        done += COPY;
    } while (self->at + done < to);
    self->length += to - self->at;
    self->at = to;
}

SPECIALIZED void rewrite_char(rewriter *self, skeleton_kind kind) {
    uint32_t code, size = utf8_decode(self->text + self->at, self->text + self->size, &code);
    uint32_t length = put_skeleton(&unicode_data, kind, code, self->bytes + self->length);
    uint16_t *origins = self->origins + self->length;
    memset(origins, 0xff, 4 * sizeof *origins);
    origins[0] = (uint16_t)self->at;
    for (uint32_t i = 4; i < length; i++)
        origins[i] = NO_ORIGIN;
    self->length += length;
    self->at += size;
}

// Rewrites the characters that start in the next block, or before `to` if that comes sooner.
SPECIALIZED void rewrite_block(rewriter *self, skeleton_kind kind, int64_t to) {
    int64_t start = self->at;
    if (start + BLOCK > to || start + BLOCK + COPY > self->size) {
        while (self->at < MIN(start + BLOCK, to))
            rewrite_char(self, kind);
        return;
    }
    for (uint64_t leads = lead_bytes(self->text + start); leads; leads &= leads - 1) {
        copy_run(self, start + __builtin_ctzll(leads));
        rewrite_char(self, kind);
    }
    if (self->at < start + BLOCK)
        copy_run(self, start + BLOCK);
}

static size_t drop_spaces(uint8_t *restrict bytes, uint16_t *restrict origins, size_t from, size_t to) {
    static const bool spaces[256] = {['\t'] = 1, ['\n'] = 1, ['\v'] = 1, ['\f'] = 1, ['\r'] = 1, [' '] = 1};
    size_t kept = from;
    for (size_t i = from; i < to; i++) {
        uint8_t byte = bytes[kept] = bytes[i];
        origins[kept] = origins[i];
        kept += !spaces[byte];
    }
    return kept;
}

// Goes on to `to`, or until the skeleton has `enough` bytes.
static kws_status rewrite(skeleton_scratch *self, const matcher_shape *shape, rewriter *state, int64_t to,
                          size_t enough, kws_error *error) {
    rewriter work = *state;
    skeleton_kind kind = shape->skeleton;
    while (work.at < to && work.length < enough) {
        TRY(buffer_reserve(&self->bytes, work.length + SKELETON_SLICE / 8 + BLOCK_ROOM, error));
        TRY(buffer_reserve(&self->origins, self->bytes.capacity * sizeof(uint16_t), error));
        work.bytes = self->bytes.data;
        work.origins = self->origins.data;
        size_t before = work.length, full = MIN(before + SKELETON_SLICE / 8, enough);
        while (work.at < to && work.length < full)
            rewrite_block(&work, kind, to);
        if (shape->drops_spaces)
            work.length = drop_spaces(work.bytes, work.origins, before, work.length);
    }
    *state = work;
    return KWS_OK;
}

// Appends the hits that start a character, at its position in the slice.
static kws_status bring_back(skeleton_scratch *self, const uint16_t *origins, hit_list found, kws_error *error) {
    TRY(buffer_reserve(&self->hits, self->hits.size + found.count * sizeof(hit), error));
    hit *first = (hit *)((uint8_t *)self->hits.data + self->hits.size), *next = first;
    for (size_t i = 0; i < found.count; i++) {
        *next = (hit){origins[found.hits[i].at], found.hits[i].entry};
        next += next->at != NO_ORIGIN;
    }
    self->hits.size += (next - first) * sizeof(hit);
    return KWS_OK;
}

kws_status scan_skeleton(skeleton_scratch *self, const matcher *tables, cpu_engine *engine, text_slice slice,
                         hit_list *found, kws_error *error) {
    const matcher_shape *shape = &tables->shape;
    uint32_t longest = tables->exact.longest;
    if (shape->skeleton == SKELETON_NONE || !longest ||
        (!shape->drops_spaces &&
         is_own_skeleton(tables, slice.text, slice.size, slice.from, MIN(slice.to + longest, slice.size))))
        return engine_scan(engine, slice, found, error);

    rewriter work = {.text = slice.text + slice.from, .size = slice.size - slice.from};
    TRY(rewrite(self, shape, &work, slice.to - slice.from, SIZE_MAX, error));
    int64_t own = (int64_t)work.length;
    if (own) // so a long run of dropped characters is looked through once, not from each slice within it
        TRY(rewrite(self, shape, &work, work.size, own + longest, error));
    self->hits.size = 0;
    for (int64_t from = 0; from < own; from += ENGINE_SLICE) {
        text_slice part = {work.bytes, (int64_t)work.length, from, MIN(from + ENGINE_SLICE, own)};
        TRY(engine_scan(engine, part, found, error));
        TRY(bring_back(self, work.origins + from, *found, error));
    }
    *found = (hit_list){self->hits.data, self->hits.size / sizeof(hit)};
    return KWS_OK;
}

void skeleton_scratch_free(skeleton_scratch *self) {
    buffer_free(&self->bytes);
    buffer_free(&self->origins);
    buffer_free(&self->hits);
}
