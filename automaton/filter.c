// Builds a filter's table from its plan.
#include "automaton/filter_build.h"

enum {
    BLOOM_BITS_AN_ENTRY = 20
};

// The entries of one range of lengths, which are spread in sorted order over its buckets.
typedef struct length_group {
    uint32_t first_bucket, buckets;
    uint32_t count, placed;
    uint64_t words[GRAM_OFFSETS]; // that the entries' grams would fill at each offset
    uint8_t skipped;              // a bit for each offset where that is too many to rule anything out
} length_group;

typedef struct filter_builder {
    const automaton *source;
    filter *made;
    length_group groups[FILTER_BUCKETS];
    length_group *by_length[LONGEST_PREFIX + 1]; // null where the nibbles take the entries
} filter_builder;

// A word's byte 7 - offset holds the marks of the position whose gram at that offset it was found by.
static uint64_t mark_bit(uint32_t offset, uint32_t bucket) {
    return (uint64_t)1 << (8 * (GRAM_OFFSETS - 1 - offset) + bucket);
}

static void form_groups(filter_builder *self) {
    const gram_shape *shape = &self->made->plan.grams;
    length_group *group = self->groups;
    for (uint32_t bucket = 0; bucket < FILTER_BUCKETS; bucket++) {
        if (bucket && shape->bucket_lengths[bucket] != shape->bucket_lengths[bucket - 1])
            (++group)->first_bucket = bucket;
        group->buckets++;
        for (uint32_t length = shape->bucket_lengths[bucket]; length <= LONGEST_PREFIX; length++)
            self->by_length[length] = group;
    }
    uint32_t counts[LONGEST_PREFIX + 1];
    count_lengths(self->source, counts);
    for (uint32_t length = shape->bucket_lengths[0]; length <= LONGEST_PREFIX; length++) {
        group = self->by_length[length];
        group->count += counts[length];
        for (uint32_t offset = 0; offset < GRAM_OFFSETS && counts[length]; offset++) {
            int unknown = __builtin_popcountll(unknown_bits(shape, length, offset));
            if (unknown && unknown <= MOST_UNKNOWN_BITS)
                group->words[offset] += (uint64_t)counts[length] << unknown;
            if (unknown > MOST_UNKNOWN_BITS || group->words[offset] > (uint64_t)4 * group->buckets << shape->bits)
                group->skipped |= 1U << offset;
        }
    }
}

// Every word starts by ruling out everything, but for the offsets that a bucket skips.
static void fill_defaults(const filter_builder *self) {
    uint64_t word = UINT64_MAX;
    for (uint32_t bucket = 0; bucket < FILTER_BUCKETS; bucket++)
        for (uint32_t offset = 0; offset < GRAM_OFFSETS; offset++)
            if (self->by_length[self->made->plan.grams.bucket_lengths[bucket]]->skipped >> offset & 1)
                word &= ~mark_bit(offset, bucket);
    for (size_t i = 0; i < (size_t)1 << self->made->plan.grams.bits; i++)
        self->made->words[i] = word;
}

static void add_prefix(filter *self, uint32_t marks, uint64_t low, uint64_t high) {
    uint64_t bit = prefix_bit(self->prefix_masks[marks], low, high, self->bloom_bits);
    ((uint64_t *)filter_bloom(self))[bit / 64] |= (uint64_t)1 << bit % 64;
}

static void describe_prefixes(filter *self, const automaton *source) {
    const uint8_t *lengths = self->plan.grams.bucket_lengths;
    for (uint32_t marks = 1; marks < ALL_RULED_OUT; marks++) {
        uint32_t left = ALL_RULED_OUT ^ marks, length = lengths[__builtin_ctz(left)];
        if (length == lengths[31 - __builtin_clz(left)])
            self->prefix_masks[marks] = (prefix_mask){low_bytes(~case_bits(source), MIN(length, 8)),
                                                      length > 8 ? low_bytes(~case_bits(source), length - 8) : 0};
    }
    add_prefix(self, 0, 0, 0);
}

static void add_entry(const filter_builder *self, uint32_t entry) {
    const gram_shape shape = self->made->plan.grams;
    uint32_t length = filtered_length(self->source, entry);
    length_group *group = self->by_length[length];
    if (!group)
        return;
    uint32_t bucket = group->first_bucket + (uint32_t)((uint64_t)group->placed++ * group->buckets / group->count);
    const uint64_t *words = entry_words(self->source, entry);
    uint64_t low = words[0], high = length > 8 ? words[1] : 0;
    shuffle_set_add_cases(&self->made->first_bytes, (uint8_t)low, self->source->caseless);
    add_prefix(self->made, ALL_RULED_OUT ^ 1U << bucket, low, high);
    if (shape.lead) {
        high = high << 8 | low >> 56;
        low <<= 8;
    }
    for (uint32_t offset = 0; offset < GRAM_OFFSETS; offset++, low = low >> 8 | high << 56, high >>= 8) {
        if (group->skipped >> offset & 1)
            continue;
        uint64_t unknown = unknown_bits(&shape, length, offset), value = 0;
        do {
            self->made->words[gram_place(&shape, low | value)] &= ~mark_bit(offset, bucket);
            value = (value - unknown) & unknown; // the next subset of those bits
        } while (value);
    }
}

static void add_samples(filter *self, const automaton *source, uint32_t entry) {
    const gram_shape shape = self->plan.grams;
    uint32_t length = automaton_links(source)[entry].length, *words = (uint32_t *)self->words;
    if (length < shape.bucket_lengths[0])
        return;
    const uint8_t *bytes = (const uint8_t *)entry_words(source, entry);
    int64_t size = round_up(length, 8);
    shuffle_set_add_cases(&self->first_bytes, bytes[0], source->caseless);
    add_prefix(self, ALL_RULED_OUT ^ 1, text_word(bytes, size, 0), text_word(bytes, size, 8));
    for (uint32_t offset = 0; offset < shape.stride; offset++) {
        uint32_t hash = sample_hash(&shape, text_word(bytes, size, offset), text_word(bytes, size, offset + 8));
        words[hash >> (32 - shape.bits)] |= sample_bits(hash);
    }
}

static void fill_grams(filter *made, const automaton *source) {
    filter_builder self = {.source = source, .made = made};
    form_groups(&self);
    fill_defaults(&self);
    for (uint32_t place = 0; place < source->distinct_count; place++)
        add_entry(&self, sorted_entry(source, place));
}

kws_status build_filter(automaton *source, table_id id, kws_error *error) {
    const filter_plan *plan = (const filter_plan *)source->tables[TABLE_FILTER_PLANS].data + (id - TABLE_FILTER);
    uint32_t bloom_bits = 14;
    while ((uint64_t)1 << bloom_bits < (uint64_t)source->distinct_count * BLOOM_BITS_AN_ENTRY)
        bloom_bits++;
    size_t words = plan->grams.stride ? gram_words(&plan->grams) + ((size_t)1 << bloom_bits) / 64 : 0;
    filter *made = table_allocate(source, id, sizeof *made + words * sizeof *made->words);
    if (!made)
        return OUT_OF_MEMORY(error);
    made->plan = *plan;
    made->bloom_bits = bloom_bits;
    if (!words)
        return KWS_OK;
    describe_prefixes(made, source);
    if (plan->grams.sampled)
        for (uint32_t place = 0; place < source->distinct_count; place++)
            add_samples(made, source, sorted_entry(source, place));
    else
        fill_grams(made, source);
    return KWS_OK;
}
