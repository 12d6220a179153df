#include "tests/support/generate.h"

#include <math.h>
#include <string.h>

enum {
    MOST_EVENTS = 60000
};

// Tiles, the steps of a warp and the spans of a block: the sizes in which the kernels cut a text.
static const int64_t edges[] = {16, 128, 128, 1024, 4096, 16384, 65536};

static const char *const ascii[] = {[ALPHABET_ONE] = "a",
                                    [ALPHABET_TWO] = "ab",
                                    [ALPHABET_DNA] = "ACGT",
                                    [ALPHABET_LETTERS] = "abcdefghijklmnopqrstuvwxyzABCEZ @[`{.\n"};
static const char *const characters[] = {"a", "b", " ", "é", "я", "ю", "語", "話", "😀", "\U0010ffff", "\xff"};
// Cut, overlong, surrogate and too large.
static const char *const invalid[] = {"\x80",     "\xbf\xbf",     "\xc3",         "\xe8\xaa",        "\xf0\x9f\x98",
                                      "\xc0\xaf", "\xe0\x80\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80"};

static int64_t alphabet_size(alphabet letters) {
    return letters == ALPHABET_BYTES ? 256 : letters == ALPHABET_UTF8 ? COUNT_OF(characters) : strlen(ascii[letters]);
}

static void append_letters(buffer *to, alphabet letters, int64_t count, rng *random) {
    for (int64_t i = 0, size = alphabet_size(letters); i < count; i++) {
        int64_t index = random_between(random, 0, size - 1);
        if (letters == ALPHABET_UTF8)
            append(to, characters[index], strlen(characters[index]));
        else
            APPEND_ITEM(to, uint8_t, letters == ALPHABET_BYTES ? index : ascii[letters][index]);
    }
}

static const uint8_t *pick_keyword(const problem *self, int64_t *length, rng *random) {
    int64_t count = ITEM_COUNT(&self->keywords, test_keyword);
    *length = 0;
    if (!count || !self->keyword_bytes.size)
        return (const uint8_t *)"";
    // The last is the giant, if there is one.
    int64_t index = random_chance(random, 5) ? count - 1 : random_between(random, 0, count - 1);
    const test_keyword *keyword = (const test_keyword *)self->keywords.data + index;
    *length = keyword->length;
    return (const uint8_t *)self->keyword_bytes.data + keyword->at;
}

// An equal keyword, or one that shares a prefix or a suffix with another, since that is what tries are made of.
static void append_relative(buffer *to, const problem *self, const recipe *wanted, rng *random) {
    int64_t length;
    const uint8_t *other = pick_keyword(self, &length, random);
    int64_t kept = length;
    if (wanted->letters != ALPHABET_UTF8 && length > wanted->shortest)
        kept = random_between(random, wanted->shortest, length);
    int64_t extra = kept < wanted->longest ? RANDOM_OF(random, 0, 1, wanted->longest - kept) : 0;
    bool in_front = random_chance(random, 50);
    append_letters(to, wanted->letters, in_front ? extra : 0, random);
    append(to, other + (in_front ? length - kept : 0), kept);
    append_letters(to, wanted->letters, in_front ? 0 : extra, random);
}

void generate_keywords(problem *self, const recipe *wanted, rng *random) {
    buffer keyword = {};
    for (int64_t i = 0; i < wanted->keywords + (wanted->giant > 0); i++) {
        keyword.size = 0;
        if (i == 0 || i == wanted->keywords)
            append_letters(&keyword, wanted->letters, i == wanted->keywords ? wanted->giant : wanted->shortest, random);
        else if (random_chance(random, 35))
            append_relative(&keyword, self, wanted, random);
        else if (!random_chance(random, 1)) // else it stays empty
            append_letters(&keyword, wanted->letters, random_between(random, wanted->shortest, wanted->longest),
                           random);
        if ((int64_t)keyword.size < wanted->shortest)
            keyword.size = 0;
        problem_add_keyword(self, keyword.data, keyword.size, 0);
    }
    buffer_free(&keyword);
}

static int64_t affordable_size(const problem *self, const recipe *wanted) {
    double events_a_byte = 1e-9, letter_bytes = wanted->letters == ALPHABET_UTF8 ? 3 : 1;
    for (int64_t i = 0; i < ITEM_COUNT(&self->keywords, test_keyword); i++) {
        size_t length = ((const test_keyword *)self->keywords.data)[i].length;
        events_a_byte += length ? pow(alphabet_size(wanted->letters), -ceil(length / letter_bytes)) : 0;
    }
    return fmin(wanted->text_size, MOST_EVENTS / events_a_byte + wanted->giant);
}

static void fill_text(problem *self, const recipe *wanted, int64_t size, rng *random) {
    bool foreign = wanted->letters != ALPHABET_ONE && random_chance(random, 25); // then only what is planted matches
    while ((int64_t)self->text.size < size) {
        if (foreign) {
            append(&self->text, "----------------", 16);
        } else if (wanted->letters == ALPHABET_UTF8 && random_chance(random, 30)) {
            const char *bytes = RANDOM_ITEM(random, invalid);
            append(&self->text, bytes, strlen(bytes));
        } else {
            append_letters(&self->text, wanted->letters, 4, random);
        }
    }
    self->text.size = size;
}

// Where a keyword starts so as to touch or cross an edge, or anywhere.
static int64_t choose_place(int64_t size, int64_t length, rng *random) {
    int64_t at = random_between(random, 0, size);
    if (random_chance(random, 60)) {
        int64_t unit = RANDOM_ITEM(random, edges), inside = random_between(random, 0, length);
        at = round_up(at, unit) - RANDOM_OF(random, 0, 1, length - 1, length, inside);
    }
    return at;
}

// Writes a keyword or a near miss into the text, and marks both of its ends in `cuts`.
static void plant(problem *self, uint8_t *cuts, int64_t turn, rng *random) {
    int64_t length, size = self->text.size;
    const uint8_t *keyword = pick_keyword(self, &length, random);
    if (!length || length > size || (length > size / 50 && turn > 20 && length > 100))
        return;
    int64_t at = turn == 0 ? size - length : turn == 1 ? 0 : choose_place(size, length, random);
    at = MAX(MIN(at, size - length), 0);
    uint8_t *text = memcpy((uint8_t *)self->text.data + at, keyword, length);
    if (random_chance(random, 30)) {
        int64_t inside = random_between(random, 0, length - 1), wrong = RANDOM_OF(random, 0, length - 1, inside);
        text[wrong] ^= RANDOM_OF(random, 1, 3, 0x20, 0x80);
    }
    cuts[at + RANDOM_OF(random, 0, 0, 0, 1)] = cuts[at + length - RANDOM_OF(random, 0, 0, 0, 1)] = 1;
}

static int64_t choose_row_end(int64_t start, int64_t size, int64_t longest, const uint8_t *cuts, rng *random) {
    int64_t end = start + random_between(random, 0, longest);
    if (end >= size)
        return size;
    if (random_chance(random, 15)) {
        int64_t unit = RANDOM_ITEM(random, edges);
        end = unit <= 4 * longest ? round_up(end + 1, unit) + RANDOM_OF(random, -1, 0, 0, 1) : end;
    } else if (random_chance(random, 30)) {
        const uint8_t *cut = memchr(cuts + end, 1, MIN(size - end, 4 * longest));
        end = cut ? cut - cuts : end;
    }
    return MIN(end, size);
}

static void cut_rows(problem *self, const recipe *wanted, const uint8_t *cuts, rng *random) {
    int64_t size = self->text.size, longest = RANDOM_OF(random, 3, 20, 60, 60, 300, 5000, 40000, 1 << 28);
    longest = MAX(longest, MAX(size / 20000, MAX(wanted->shortest, 2 * wanted->giant)));
    int gaps = RANDOM_OF(random, 0, 0, 0, 10, 100), nulls = RANDOM_OF(random, 0, 0, 0, 5, 50);
    int skips = RANDOM_OF(random, 0, 0, 0, 5, 50);
    int64_t empty_runs = RANDOM_OF(random, 0, 0, 5), at = 0;
    if (random_chance(random, 25)) { // a slice of a larger array
        at = random_between(random, 0, size / 4);
        size -= random_between(random, 0, size / 4);
    }
    do {
        test_row row = {.start = at, .end = choose_row_end(at, size, longest, cuts, random)};
        row.null = random_chance(random, nulls);
        row.skip = random_chance(random, skips);
        append(&self->rows, &row, sizeof row);
        at = row.end;
        if (random_between(random, 0, size / longest * 2) < empty_runs)
            for (int64_t i = RANDOM_OF(random, 1, 33, 300, 2100); i > 0; i--)
                APPEND_ITEM(&self->rows, test_row, .start = at, .end = at);
        if (random_chance(random, gaps))
            at += random_chance(random, 2) ? random_between(random, 0, size / 8) : random_between(random, 1, 2);
    } while (at < size);
}

void generate_rows(problem *self, const recipe *wanted, rng *random) {
    problem_clear_rows(self);
    int64_t size = affordable_size(self, wanted);
    fill_text(self, wanted, size, random);
    uint8_t *cuts = allocate(size + 1);
    for (int64_t turn = size / wanted->spacing + 3; turn >= 0; turn--)
        plant(self, cuts, turn, random);
    cut_rows(self, wanted, cuts, random);
    free(cuts);
    problem_solve(self);
}
