#include "automaton/filter_words.h"

#include "automaton/filter_build.h"
#include "automaton/unicode.h"

enum {
    BITS_AN_ENTRY = 32
};

static void add_entry(word_filter *self, const automaton *source, uint32_t entry) {
    const uint64_t *words = entry_words(source, entry);
    const uint8_t *bytes = (const uint8_t *)words;
    uint32_t length = 0;
    while (length < 8 && is_ascii_word(bytes[length])) // padding ends a short entry
        length++;
    if (!length) {
        self->has_others = true;
        self->lowest = MIN(self->lowest, bytes[0]);
        self->highest = MAX(self->highest, bytes[0]);
    }
    uint64_t bit = token_bit(words[0] & self->masks[MAX(length, 1)], self->bits);
    self->words[bit / 64] |= (uint64_t)1 << bit % 64;
}

kws_status build_word_filter(automaton *source, kws_error *error) {
    uint32_t bits = 16;
    while ((uint64_t)1 << bits < (uint64_t)source->distinct_count * BITS_AN_ENTRY)
        bits++;
    word_filter *self = table_allocate(source, TABLE_WORDS, sizeof *self + ((size_t)1 << bits) / 8);
    if (!self)
        return OUT_OF_MEMORY(error);
    self->bits = bits;
    self->lowest = UINT8_MAX;
    for (uint32_t length = 1; length <= 8; length++)
        self->masks[length] = low_bytes(~case_bits(source), length);
    for (uint32_t place = 0; place < source->distinct_count; place++)
        add_entry(self, source, sorted_entry(source, place));
    return KWS_OK;
}
