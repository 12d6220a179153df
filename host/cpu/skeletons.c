#include "host/cpu/skeletons.h"

#include "automaton/skeleton_search.h"
#include "host/cpu/masks.h"

enum {
    BLOCK = 64,
    BLOCK_REACH = BLOCK + 3
};

// A part of a skeleton. Its bytes come from the positions `at` + i, for each bit i of `kept`; any more are from none.
typedef struct segment {
    uint64_t kept;
    uint32_t at, end; // in the slice, and in the skeleton
} segment;

// One slice's text. No entry holds an invalid byte, and every hit that is not all ASCII is compared afterwards, so
// what becomes of invalid bytes doesn't matter.
typedef struct rewriter {
    const matcher *tables;
    const uint8_t *text;
    int64_t size, at;
    skeleton_scratch *scratch;
} rewriter;

// Decodes a character of up to three bytes at every position, in a form that compilers vectorize.
SPECIALIZED void decode_block(const uint8_t *restrict block, uint16_t *restrict codes) {
    for (size_t i = 0; i < BLOCK; i++) {
        uint16_t lead = block[i], two = (uint16_t)((lead & 0x1f) << 6 | (block[i + 1] & 0x3f));
        uint16_t three = (uint16_t)(two << 6 | (block[i + 2] & 0x3f)), is_two = (uint16_t)-(lead < 0xe0);
        codes[i] = (two & is_two) | (three & ~is_two);
    }
}

// Writes each character's skeleton in the character's own place, filled up with zeros. Gives the rare characters,
// which this leaves out.
SPECIALIZED uint64_t place_usual_chars(cpu_level level, skeleton_kind kind, const uint8_t *block, uint64_t leads,
                                       uint8_t *placed) {
    uint64_t rare = bytes_between(level, block, 0xf0, 0xff);
    uint16_t codes[BLOCK];
    decode_block(block, codes);
    const uint32_t *skeletons = unicode_data.skeletons[kind];
    for (leads &= ~rare; leads; leads &= leads - 1) {
        size_t i = (uint32_t)__builtin_ctzll(leads);
        uint32_t packed = skeletons[codes[i]];
        memcpy(placed + i, &packed, sizeof packed);
        if (RARELY(packed >= 3U << SKELETON_LENGTH_SHIFT))
            rare |= (uint64_t)(packed >> SKELETON_LENGTH_SHIFT == SKELETON_UNPACKED || block[i] < 0xe0) << i;
    }
    return rare;
}

// The same for the rare ones, up to the first whose skeleton is longer than it is. Gives that one's place, or BLOCK.
static uint32_t place_rare_chars(skeleton_kind kind, const uint8_t *block, uint64_t rare, uint8_t *placed) {
    for (; rare; rare &= rare - 1) {
        uint8_t bytes[LONGEST_SKELETON];
        uint32_t i = (uint32_t)__builtin_ctzll(rare), code, size = utf8_decode(block + i, block + BLOCK_REACH, &code);
        uint32_t length = code < UTF8_INVALID ? put_skeleton(&unicode_data, kind, code, bytes) : 0;
        if (length > size)
            return i;
        memcpy(memset(placed + i, 0, size), bytes, length);
    }
    return BLOCK;
}

static inline void end_segment(rewriter *self, uint64_t kept, uint32_t length, uint32_t size) {
    buffer *segments = &self->scratch->segments;
    self->scratch->bytes.size += length;
    *(segment *)((char *)segments->data + segments->size) =
        (segment){kept, (uint32_t)self->at, (uint32_t)self->scratch->bytes.size};
    segments->size += sizeof(segment);
    self->at += size;
}

static void add_expansion(rewriter *self) {
    const buffer *bytes = &self->scratch->bytes;
    uint32_t code, size = utf8_decode(self->text + self->at, self->text + self->size, &code);
    end_segment(self, 1, kept_skeleton(self->tables, code, (uint8_t *)bytes->data + bytes->size), size);
}

// Rewrites the whole characters of the next block, and at most one that expands.
SPECIALIZED void add_block(rewriter *self, cpu_level level) {
    const matcher_shape *shape = &self->tables->shape;
    const uint8_t *block = self->text + self->at;
    uint8_t padded[BLOCK_REACH], placed[BLOCK_REACH];
    __builtin_prefetch(block + 2048);
    if (self->at + BLOCK_REACH > self->size)
        block = memcpy(memset(padded, 0, sizeof padded), block, (size_t)(self->size - self->at));
    uint8_t *next = (uint8_t *)self->scratch->bytes.data + self->scratch->bytes.size;
    uint64_t kept = bytes_between(level, block, 0, 0x7f), leads = bytes_between(level, block, 0xc0, 0xff);
    uint32_t size = (uint32_t)MIN(self->size - self->at, BLOCK), expanding = BLOCK;
    if (kept == UINT64_MAX && size == BLOCK && !shape->drops_spaces) {
        memcpy(next, block, BLOCK);
        end_segment(self, kept, BLOCK, BLOCK);
        return;
    }
    if (leads) {
        if (leads >> (BLOCK - 3) && utf8_is_continuation(block[BLOCK]))
            size = 63 - (uint32_t)__builtin_clzll(leads);
        memset(placed, 0, BLOCK);
        uint64_t rare = place_usual_chars(level, shape->skeleton, block, leads, placed);
        if (RARELY(rare))
            expanding = place_rare_chars(shape->skeleton, block, rare, placed);
        for (size_t i = 0; i < BLOCK; i++)
            placed[i] = (uint8_t)((placed[i] & -(block[i] >= 0x80)) | (block[i] & -(block[i] < 0x80)));
        kept |= ~equal_bytes(level, placed, 0);
        block = placed;
    }
    if (shape->drops_spaces)
        kept &= ~(bytes_between(level, block, '\t', '\r') | equal_bytes(level, block, ' '));
    size = MIN(size, expanding);
    kept &= size < BLOCK ? ((uint64_t)1 << size) - 1 : UINT64_MAX;
    pack_bytes(level, &self->scratch->shuffles, block, kept, next);
    end_segment(self, kept, (uint32_t)__builtin_popcountll(kept), size);
    if (RARELY(expanding == size && size < BLOCK))
        add_expansion(self);
}

// Goes on to `to`, or until the skeleton has `enough` bytes. Segments are kept only if there is no such limit.
SPECIALIZED kws_status rewrite(rewriter *self, cpu_level level, int64_t to, size_t enough, kws_error *error) {
    buffer *bytes = &self->scratch->bytes, *segments = &self->scratch->segments;
    for (size_t own_segments = segments->size; self->at < to && bytes->size < enough;) {
        if (RARELY(bytes->size + BLOCK + LONGEST_SKELETON > bytes->capacity))
            TRY(buffer_reserve(bytes, bytes->size + BLOCK + LONGEST_SKELETON, error));
        if (RARELY(segments->size + 2 * sizeof(segment) > segments->capacity))
            TRY(buffer_reserve(segments, segments->size + 2 * sizeof(segment), error));
        add_block(self, level);
        segments->size = enough == SIZE_MAX ? segments->size : own_segments;
    }
    return KWS_OK;
}

// Appends the hits that start a character of the slice, at its position there. Theirs count from `base`.
SPECIALIZED kws_status bring_back(skeleton_scratch *self, text_slice slice, uint32_t base, hit_list found,
                                  kws_error *error) {
    TRY(buffer_reserve(&self->hits, self->hits.size + found.count * sizeof(hit), error));
    hit *first = (hit *)((uint8_t *)self->hits.data + self->hits.size), *next = first;
    const segment *part = self->segments.data;
    uint64_t left = part->kept;
    for (uint32_t i = 0, passed = 0; i < found.count; i++) {
        uint32_t at = base + found.hits[i].at;
        for (; part->end <= at; left = (++part)->kept)
            passed = part->end;
        for (; passed < at; passed++)
            left &= left - 1;
        if (!left)
            continue;
        *next = (hit){part->at + (uint32_t)__builtin_ctzll(left), found.hits[i].entry};
        next += next->at < slice.to - slice.from && !utf8_is_continuation(slice.text[slice.from + next->at]);
    }
    self->hits.size += (next - first) * sizeof(hit);
    return KWS_OK;
}

SPECIALIZED kws_status scan(skeleton_scratch *self, cpu_level level, const matcher *tables, cpu_engine *engine,
                            text_slice slice, hit_list *found, kws_error *error) {
    rewriter work = {tables, slice.text + slice.from, slice.size - slice.from, 0, self};
    packing_table_prepare(&self->shuffles);
    self->bytes.size = self->segments.size = self->hits.size = 0;
    TRY(rewrite(&work, level, slice.to - slice.from, SIZE_MAX, error));
    int64_t own = (int64_t)self->bytes.size;
    if (own) // so a long run of dropped characters is looked through once, not from each slice within it
        TRY(rewrite(&work, level, work.size, own + tables->exact.longest, error));
    for (int64_t from = 0; from < own; from += ENGINE_SLICE) {
        text_slice part = {self->bytes.data, (int64_t)self->bytes.size, from, MIN(from + ENGINE_SLICE, own)};
        TRY(engine_scan(engine, part, found, error));
        TRY(bring_back(self, slice, (uint32_t)from, *found, error));
    }
    *found = (hit_list){self->hits.data, self->hits.size / sizeof(hit)};
    return KWS_OK;
}

static kws_status scan_portable(skeleton_scratch *self, const matcher *tables, cpu_engine *engine, text_slice slice,
                                hit_list *found, kws_error *error) {
    return scan(self, CPU_PORTABLE, tables, engine, slice, found, error);
}

TARGET_AVX2 static kws_status scan_avx2(skeleton_scratch *self, const matcher *tables, cpu_engine *engine,
                                        text_slice slice, hit_list *found, kws_error *error) {
    return scan(self, CPU_AVX2, tables, engine, slice, found, error);
}

TARGET_AVX512 static kws_status scan_avx512(skeleton_scratch *self, const matcher *tables, cpu_engine *engine,
                                            text_slice slice, hit_list *found, kws_error *error) {
    return scan(self, CPU_AVX512, tables, engine, slice, found, error);
}

kws_status scan_skeleton(skeleton_scratch *self, const matcher *tables, cpu_engine *engine, text_slice slice,
                         hit_list *found, kws_error *error) {
    return FOR_LEVEL(engine_level(engine), scan_portable, scan_avx2, scan_avx512)(self, tables, engine, slice, found,
                                                                                  error);
}

void skeleton_scratch_free(skeleton_scratch *self) {
    buffer_free(&self->bytes);
    buffer_free(&self->segments);
    buffer_free(&self->hits);
}
