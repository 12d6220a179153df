// Plans and fills the sieve of sieve.h.
#include "automaton/sieve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_RUN = 8, // longer entries share the run of this length
    LONGEST_WINDOW = 16,
    CENSUS_LENGTHS = LONGEST_WINDOW + 4,
    FEWEST_WORDS = 2048,
    MOST_GRAM_WORDS = 32768,
    FEWEST_BLOOM_BITS = 5 // for each window: a fuller filter passes too much to be worth its test
};

static const int MOST_GRAM_ENTRIES = 8000; // past this, most grams of any text are some entry's
static const uint32_t MOST_STRIDED_ENTRIES = 800;
static const int BLOOM_BITS = 128;
static const int GRAM_WORDS_AN_ENTRY = 64;
static const int SELECTIVITY_BITS = 10; // a window should be some entry's by chance once in 2 to this power

typedef struct census {
    uint32_t lengths[CENSUS_LENGTHS]; // how many entries have each length; the last counts longer ones too
    double bits_a_byte;               // how much a byte of an entry tells
} census;

typedef struct sieve_plan {
    sieve_shape shape;
    uint32_t bloom_from;      // entries at least this long go to the Bloom filter
    uint32_t third_byte_bits; // how many of a gram's last byte are hashed
    uint32_t run_start[LONGEST_RUN + 1];
    uint32_t long_runs; // entries of LONGEST_RUN bytes are spread over as many runs as fit
} sieve_plan;

static uint32_t count_between(const census *counted, uint32_t from, uint32_t to) {
    uint32_t count = 0;
    for (uint32_t length = from; length < MIN(to, CENSUS_LENGTHS); length++)
        count += counted->lengths[length];
    return count;
}

// Wherever such an entry starts, so does its prefix, and the sieve need know only that one.
static bool has_prefix(const automaton *source, uint32_t entry) {
    const entry_link *links = automaton_links(source);
    return longest_within(links, entry, links[entry].length - 1) != NO_ENTRY;
}

static census take_census(const automaton *source) {
    census counted = {};
    for (uint32_t place = 0; place < source->distinct_count; place++) {
        uint32_t entry = sorted_entry(source, place);
        counted.lengths[MIN(automaton_links(source)[entry].length, CENSUS_LENGTHS - 1)] += !has_prefix(source, entry);
    }
    const uint8_t *text = source->tables[TABLE_TEXT].data;
    double bytes = 1, leads = 0;
    for (size_t at = 0, size = source->tables[TABLE_TEXT].size; at < size; at += size / 65536 | 1) {
        bytes += text[at] != 0;
        leads += text[at] >= 0xc0;
    }
    // Words are far from random, and the lead byte of a UTF-8 character says next to nothing.
    counted.bits_a_byte = fmin(log2(fmax(source->class_count - 1, 2)), 3) * (1 - leads / bytes);
    return counted;
}

// The shortest window that is seldom one of `count` entries' by chance.
static uint32_t selective_window(const census *counted, uint32_t count) {
    return (uint32_t)fmin(ceil((log2(count + 1) + SELECTIVITY_BITS) / counted->bits_a_byte), LONGEST_WINDOW);
}

// Chooses which entries go to the Bloom filter. It is the cheapest test when it can take them all, and the only
// selective one for a long list.
static uint32_t choose_bloom_from(const census *counted, size_t budget) {
    uint32_t count = count_between(counted, 2, CENSUS_LENGTHS), shortest = 2;
    if (!count || (size_t)count * FEWEST_BLOOM_BITS > 8 * budget)
        return UINT32_MAX;
    while (!counted->lengths[shortest])
        shortest++;
    uint32_t window = selective_window(counted, count);
    if (shortest >= window)
        return shortest;
    bool grams_suffice = count <= (uint32_t)MOST_GRAM_ENTRIES && window <= 12;
    bool mostly_short = count_between(counted, LONGEST_RUN, CENSUS_LENGTHS) < count / 2;
    return grams_suffice || mostly_short ? UINT32_MAX : MAX(shortest, LONGEST_RUN);
}

// How much of an entry its run covers. At a stride of 2, a run for every length would take more than a word.
static uint32_t run_length(const sieve_shape *shape, uint32_t length) {
    return length >= LONGEST_RUN ? LONGEST_RUN : length == LONGEST_RUN - 1 ? length + 1 - shape->gram_stride : length;
}

// The grams in the run of an entry that starts `phase` bytes into the first.
static uint32_t run_grams(const sieve_shape *shape, uint32_t length, uint32_t phase) {
    return (uint32_t)divide_up(length + phase - 1, shape->gram_stride);
}

// The bits that the runs of one length take, over all phases.
static uint32_t run_bits(const sieve_shape *shape, uint32_t length) {
    return length + shape->gram_stride - 2;
}

static void plan_runs(sieve_plan *plan, const census *counted) {
    sieve_shape *shape = &plan->shape;
    bool needed[LONGEST_RUN + 1] = {[LONGEST_RUN] = true};
    for (uint32_t length = 2; length < LONGEST_RUN; length++)
        needed[run_length(shape, length)] |= counted->lengths[length] != 0;
    for (uint32_t length = 2, bit = 0; bit + run_bits(shape, length) <= 32; length = MIN(length + 1, LONGEST_RUN)) {
        if (!needed[length])
            continue;
        if (length < LONGEST_RUN || !plan->long_runs++)
            plan->run_start[length] = bit;
        for (uint32_t phase = 0; phase < shape->gram_stride; phase++) {
            shape->gram_last_bits |= 1U << bit;
            bit += run_grams(shape, length, phase);
            shape->gram_first_bits[phase] |= 1U << (bit - 1);
        }
    }
}

static void plan_grams(sieve_plan *plan, const census *counted, size_t budget) {
    sieve_shape *shape = &plan->shape;
    uint32_t count = count_between(counted, 2, plan->bloom_from);
    if (!count)
        return;
    // Half the grams take half the time, but pass too much for a long list, or one whose bytes tell little.
    bool selective = count <= MOST_STRIDED_ENTRIES && counted->bits_a_byte > 2.7 && plan->bloom_from == UINT32_MAX;
    shape->gram_stride = selective ? 2 : 1;
    // An entry that leaves a byte of a gram open has to pass whatever is there, so it fills a word for each value.
    bool leaves_open = counted->lengths[2] || shape->gram_stride == 2;
    uint64_t wanted = leaves_open ? MOST_GRAM_WORDS : (uint64_t)count * GRAM_WORDS_AN_ENTRY;
    for (shape->gram_words = FEWEST_WORDS; shape->gram_words < MIN(wanted, MOST_GRAM_WORDS);) {
        if (8 * (size_t)shape->gram_words > budget)
            break;
        shape->gram_words *= 2;
    }
    plan->third_byte_bits = leaves_open ? GRAM_EDGE_BITS : 8;
    while (shape->gram_stride == 1 && plan->third_byte_bits > 3 &&
           counted->lengths[2] << plan->third_byte_bits > shape->gram_words / 1024)
        plan->third_byte_bits--;
    if (count > shape->gram_words / 4) // 3-grams would fill the table, but pairs still tell the alphabet
        plan->third_byte_bits = 0;
    shape->gram_factor = 0x9e3779b1U >> (16 - plan->third_byte_bits) << (16 - plan->third_byte_bits);
    shape->gram_factor |= 1U << (16 - plan->third_byte_bits);
    shape->gram_shift = 32 - __builtin_ctz(shape->gram_words);
    plan_runs(plan, counted);
}

static void plan_bloom(sieve_plan *plan, const census *counted, size_t budget) {
    static const uint32_t factors[] = {0x9e3779b1U, 0x85ebca77U, 0xc2b2ae3dU, 0x27d4eb2fU};
    sieve_shape *shape = &plan->shape;
    uint64_t count = count_between(counted, plan->bloom_from, CENSUS_LENGTHS);
    if (!count)
        return;
    uint32_t stride = 4, needed = selective_window(counted, (uint32_t)count);
    while (stride > 1 &&
           (plan->bloom_from + 1 < needed + stride || count * stride * 3 * FEWEST_BLOOM_BITS > 8 * budget))
        stride /= 2;
    uint32_t window = MIN(plan->bloom_from + 1 - stride, LONGEST_WINDOW);
    for (uint32_t at = 0; at < window; at += 4)
        shape->bloom_factors[at / 4] = factors[at / 4] << 8 * (4 - MIN(window - at, 4));
    shape->bloom_stride = stride;
    shape->bloom_words = (uint32_t)MIN(MAX(count * stride * BLOOM_BITS / 32, FEWEST_WORDS), budget / 4);
}

// Sets a bit for the gram at `at` in an entry. Its first or last byte may lie outside, and is then any byte.
static void add_gram(const sieve_plan *plan, uint32_t *grams, const uint32_t *text, int length, int at, uint32_t bit) {
    bool open_start = at<0, open_end = at + 3> length;
    uint32_t bytes = (open_start ? text[0] << 8 : four_bytes(text, at)) & (open_end ? 0xffff : UINT32_MAX);
    for (uint32_t any = 0; any < 1U << (open_start ? GRAM_EDGE_BITS : open_end ? plan->third_byte_bits : 0); any++)
        grams[gram_index(&plan->shape, bytes | any << (open_end ? 16 : 0), (int)plan->shape.gram_stride)] |= 1U << bit;
}

static void add_grams(const sieve_plan *plan, uint32_t *grams, const uint32_t *text, uint32_t length) {
    const sieve_shape *shape = &plan->shape;
    uint32_t taken = run_length(shape, length), bit = plan->run_start[taken];
    if (taken == LONGEST_RUN)
        bit += (text[0] & 255) % plan->long_runs * run_bits(shape, taken);
    for (uint32_t phase = 0; phase < shape->gram_stride; phase++)
        for (uint32_t gram = run_grams(shape, taken, phase); gram-- > 0;)
            add_gram(plan, grams, text, (int)length, (int)(gram * shape->gram_stride - phase), bit++);
}

static void add_windows(const sieve_shape *shape, uint32_t *bloom, const uint32_t *text) {
    for (uint32_t at = 0; at < shape->bloom_stride; at++) {
        bloom_place place = bloom_locate(shape, text, (int)at, 4);
        for (size_t i = 0; i < COUNT_OF(place.turns); i++)
            bloom[place.index] |= 1U << (place.turns[i] + shape->bloom_stride - 1 - at) % 32;
    }
}

static void add_entry(const sieve_plan *plan, uint32_t *words, const automaton *source, uint32_t entry) {
    const sieve_shape *shape = &plan->shape;
    uint32_t length = automaton_links(source)[entry].length, text[CENSUS_LENGTHS / 4] = {};
    memcpy(text, entry_words(source, entry), MIN(length, sizeof text));
    if (length == 1) {
        uint8_t *flags = (uint8_t *)(words + shape->gram_words + shape->bloom_words);
        for (uint32_t byte = 0; byte < 256; byte++)
            flags[byte] |= source->classes[byte] == source->classes[text[0]];
        return;
    }
    for (size_t i = 0; i < COUNT_OF(text); i++)
        text[i] |= shape->case_bits;
    if (length < plan->bloom_from)
        add_grams(plan, words, text, length);
    else
        add_windows(shape, words + shape->gram_words, text);
}

kws_status sieve_build(const automaton *source, size_t budget, sieve_shape *shape, uint32_t **words, kws_error *error) {
    census counted = take_census(source);
    sieve_plan plan = {
        .shape = {.case_bits = source->caseless ? 0x20202020 : 0, .byte_words = counted.lengths[1] ? 64 : 0}};
    budget -= 4 * (size_t)plan.shape.byte_words;
    plan.bloom_from = choose_bloom_from(&counted, budget * 2 / 3);
    plan_grams(&plan, &counted, plan.bloom_from == UINT32_MAX ? budget : budget / 8);
    plan_bloom(&plan, &counted, budget - 4 * (size_t)plan.shape.gram_words);
    *shape = plan.shape;
    *words = calloc(sieve_size(shape), sizeof **words);
    if (!*words)
        return OUT_OF_MEMORY(error);
    for (uint32_t place = 0; place < source->distinct_count; place++)
        if (!has_prefix(source, sorted_entry(source, place)))
            add_entry(&plan, *words, source, sorted_entry(source, place));
    return KWS_OK;
}
