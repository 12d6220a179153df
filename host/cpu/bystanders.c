#include "host/cpu/bystanders.h"

#include "automaton/rows.h"
#include "automaton/skeleton_search.h"
#include "host/cpu/masks.h"

enum {
    // Characters that may be looked up one by one. More are rewritten faster.
    FREE_LOOKS = 64,
    BYTES_A_LOOK = 32,
    // Filling takes about as long as rewriting this much text, and this much more for each byte of the keywords.
    FILLING_BYTES = 512 << 10,
    FILLING_BYTES_A_BYTE = 4,
    // Shorter parts of a slice would not repay another start of the engine.
    LEAST_OWN = 4096,
    LEAST_REWRITTEN = 256
};

static uint32_t folded_place(uint32_t code) {
    return char_fold_case(&unicode_data, code) % BMP_CODES;
}

static bool is_bystander(const bystanders *self, const matcher *tables, uint32_t code) {
    return code >= UTF8_INVALID || bit_at(self->absent, folded_place(code)) || !skeleton_matters(tables, code);
}

// Skeletons are hashes, so the é of one keyword collides with some letter of every script. Under case folding, the
// keywords' own characters tell them apart. ASCII is left to the skeletons, which are exact for it.
static void find_absent(bystanders *self, const matcher *tables) {
    const table *forms = &tables->tables[MATCHER_FORM_TEXT];
    const uint8_t *text = forms->data;
    memset(self->absent + 0x80 / 8, 0xff, sizeof self->absent - 0x80 / 8);
    for (size_t at = 0; at < forms->size; at++) {
        uint32_t code;
        if (text[at] < 0xc0 || utf8_decode(text + at, text + forms->size, &code) == 1)
            continue;
        uint32_t place = folded_place(code);
        self->absent[place / 8] &= (uint8_t)~(1U << place % 8);
    }
}

// Characters past U+FFFF are too many to try, and are left to be looked up.
static void find_pairs(bystanders *self, const matcher *tables) {
    memset(self->pairs, 0xff, (0xf0 - 0xc0) * sizeof *self->pairs);
    for (uint32_t code = 0x80, bytes; code < BMP_CODES; code++) {
        utf8_pack(code, &bytes);
        if (!is_bystander(self, tables, code))
            self->pairs[bytes & 63] &= ~((uint64_t)1 << (bytes >> 8 & 63));
    }
}

// A short entry's hash may be the very bytes that start a script's characters. Each would be a hit if left as it is.
static void spare_short_entries(bystanders *self, const automaton *entries) {
    for (uint32_t entry = 0; entry < entries->entry_count; entry++) {
        uint32_t length = automaton_links(entries)[entry].length;
        const uint8_t *bytes = (const uint8_t *)entry_words(entries, entry);
        if ((length == 1 || length == 2) && bytes[0] >= 0xc0)
            self->pairs[bytes[0] & 63] &= length == 1 ? 0 : ~((uint64_t)1 << (bytes[1] & 63));
    }
}

static void fill(bystanders *self, const matcher *tables) {
    if (tables->shape.skeleton == SKELETON_CASE)
        find_absent(self, tables);
    find_pairs(self, tables);
    spare_short_entries(self, &tables->exact);
    uint64_t seconds = UINT64_MAX;
    for (uint32_t first = 0xc0; first < 0xf0; first++) {
        seconds &= self->pairs[first & 63];
        if (self->pairs[first & 63] == UINT64_MAX)
            shuffle_set_add(&self->firsts, (uint8_t)first);
    }
    for (; seconds; seconds &= seconds - 1)
        shuffle_set_add(&self->seconds, (uint8_t)(0x80 | __builtin_ctzll(seconds)));
    self->is_filled = true;
}

// The characters outside ASCII that start in a block, less those that one byte shows to be bystanders.
SPECIALIZED uint64_t find_suspects(const bystanders *self, cpu_level level, const uint8_t *block) {
    uint64_t leads = bytes_between(level, block, 0xc0, 0xff);
    if (leads)
        leads &= ~bytes_in_set(level, block, &self->firsts);
    if (leads)
        leads &= ~(bytes_in_set(level, block, &self->seconds) >> 1 & bytes_between(level, block, 0xc0, 0xef));
    return leads;
}

// Where the slice's first character that is no bystander starts, or where looking became too costly; or its end.
SPECIALIZED int64_t pass_over(const bystanders *self, cpu_level level, const matcher *tables, text_slice slice) {
    for (int64_t start = slice.from, looks = 0; start < slice.to; start += 64) {
        uint8_t last[64];
        const uint8_t *block = whole_block(slice.text, slice.to, start, last);
        __builtin_prefetch(slice.text + start + 2048);
        for (uint64_t suspects = find_suspects(self, level, block); suspects; suspects &= suspects - 1) {
            int64_t at = start + __builtin_ctzll(suspects);
            if (at + 1 == slice.size || self->pairs[slice.text[at] & 63] >> (slice.text[at + 1] & 63) & 1)
                continue;
            uint32_t code;
            utf8_decode(slice.text + at, slice.text + slice.size, &code);
            if (++looks > FREE_LOOKS + (at - slice.from) / BYTES_A_LOOK || !is_bystander(self, tables, code))
                return at;
        }
    }
    return slice.to;
}

static int64_t pass_over_portable(const bystanders *self, const matcher *tables, text_slice slice) {
    return pass_over(self, CPU_PORTABLE, tables, slice);
}

TARGET_AVX2 static int64_t pass_over_avx2(const bystanders *self, const matcher *tables, text_slice slice) {
    return pass_over(self, CPU_AVX2, tables, slice);
}

// Rewritten slices double in length while they follow one another, so such text is soon taken in whole slices again.
static void cut_rewritten(bystanders *self, const matcher *tables, int64_t obstacle, text_slice *slice) {
    int64_t to = obstacle + self->streak + LEAST_REWRITTEN;
    slice->to = to + LEAST_OWN <= slice->to ? to : slice->to;
    self->streak += slice->to - slice->from;
    self->rewritten += slice->to - slice->from;
    int64_t filling = FILLING_BYTES + FILLING_BYTES_A_BYTE * (int64_t)tables->tables[MATCHER_FORM_TEXT].size;
    if (!self->is_filled && self->rewritten > filling)
        fill(self, tables);
}

bool cut_own_skeleton(bystanders *self, const matcher *tables, cpu_level level, text_slice *slice) {
    int64_t longest = tables->exact.longest;
    if (tables->shape.skeleton == SKELETON_NONE || !longest)
        return true;
    if (tables->shape.drops_spaces)
        return false;
    // A hit that starts in the slice may run `longest` bytes past it.
    text_slice reach = {slice->text, slice->size, slice->from, MIN(slice->to + longest, slice->size)};
    int64_t obstacle = FROM_AVX2(level, pass_over_portable, pass_over_avx2)(self, tables, reach);
    if (obstacle < reach.to && obstacle - longest < slice->from + LEAST_OWN) {
        cut_rewritten(self, tables, obstacle, slice);
        return false;
    }
    slice->to = obstacle < reach.to ? obstacle - longest : slice->to;
    self->streak = 0;
    return true;
}
