#include "host/cpu/characters.h"

#include "automaton/rows.h"
#include "automaton/text.h"
#include "automaton/utf8.h"

// Counts on to the first character that starts at or after `target`.
static inline void count_up_to(character_cursor *self, const uint8_t *row, int32_t length, int32_t target) {
    const uint64_t high_bits = 0x8080808080808080;
    int32_t at = self->bytes, characters = self->characters;
    while (at < target) {
        if (row[at] < 0x80) {
            uint64_t others = text_word(row, length, at) & high_bits;
            int32_t ascii = MIN(others ? __builtin_ctzll(others) / 8 : 8, target - at);
            at += ascii;
            characters += ascii;
        } else {
            uint32_t code;
            at += (int32_t)utf8_decode(row + at, row + length, &code);
            characters++;
        }
    }
    self->bytes = at;
    self->characters = characters;
}

void convert_to_characters(character_cursor *self, int64_t row, int32_t *starts, int32_t *ends, int64_t count) {
    character_cursor start = self->row == row ? *self : (character_cursor){.rows = self->rows, .row = row};
    character_cursor end = start;
    int64_t first = row_start(self->rows, row);
    const uint8_t *text = (const uint8_t *)self->rows->bytes + first;
    int32_t length = (int32_t)(row_end(self->rows, row) - first), last_start = -1;
    for (int64_t i = 0; i < count; i++) {
        if (starts[i] != last_start) { // the ends of one start ascend, so they are counted in one pass
            last_start = starts[i];
            count_up_to(&start, text, length, starts[i]);
            end = start;
        }
        count_up_to(&end, text, length, ends[i]);
        starts[i] = start.characters;
        ends[i] = end.characters;
    }
    *self = start;
}
