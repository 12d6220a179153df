// Plans the best filter of each kind from the entries alone, by estimating what each choice would cost.
#include <math.h>

#include "automaton/filter_build.h"

enum {
    LENGTH_END = LONGEST_PREFIX + 1,
    MOST_SHORT_ENTRIES = 24, // that the nibbles take beside grams
    PROFILE_SAMPLE = 2048,
    SHORT_GRAM_CHOICES = 2, // the first of the choices below, which serve only at a stride of 1
    SHORTEST_SAMPLE = 4,
    BITS_A_SAMPLE = 14,
    LEAST_BITS = 10,
    MOST_BITS = 23
};

constexpr float BLOOM_COST = 2.5F; // for each candidate that the grams pass

// The grams to choose from. Half a byte at an edge lets an entry's gram reach past it at little cost.
static const gram_shape gram_choices[] = {
    {.mask = 0xff},         {.mask = 0xffff},         {.mask = 0x0fffff},
    {.mask = 0xffffff},     {.mask = 0x0fffffff},     {.mask = 0x0fffff0f, .lead = 1},
    {.mask = 0xffffffff},   {.mask = 0x0fffffffff},   {.mask = 0x0fffffff0f, .lead = 1},
    {.mask = 0xffffffffff}, {.mask = 0xffffffffffff}, {.mask = 0xffffffffffffffff},
};

typedef struct planner {
    const automaton *source;
    entry_profile profile;
    uint32_t from[LENGTH_END + 1]; // how many entries have at least each length
    float alike[2 * LENGTH_END];   // the chance that so many half bytes of text equal those of an entry
} planner;

typedef struct offset_loads {
    float at[GRAM_OFFSETS];
} offset_loads;

// For one shape, how many of the entries from each length on a position of text is expected to agree with.
typedef struct gram_loads {
    offset_loads foreign[LENGTH_END + 1]; // by a collision of hashes alone, as for text in another language
    offset_loads native[LENGTH_END + 1];  // by that or by equal grams
    float prefixes[LENGTH_END + 1];       // in every byte that the grams cover
} gram_loads;

// Entries from `length` up to the next group's length share `buckets` buckets.
typedef struct group {
    uint32_t length, buckets;
} group;

static void profile_entries(planner *self) {
    const automaton *source = self->source;
    float counts[256] = {}, total = 0;
    uint32_t sample_step = source->distinct_count / PROFILE_SAMPLE + 1;
    count_lengths(source, self->profile.counts);
    for (uint32_t place = 0; place < source->distinct_count; place += sample_step) {
        uint32_t entry = sorted_entry(source, place), length = MIN(automaton_links(source)[entry].length, 32);
        for (uint32_t i = 0; i < length; i++)
            counts[((const uint8_t *)entry_words(source, entry))[i]]++;
        total += (float)length;
    }
    // A few entries say little about the text, so some English is mixed in.
    static const char english[] = "   etaoinshrdlcum";
    for (const char *letter = english; *letter; letter++)
        counts[(uint8_t)*letter]++;
    total += sizeof english - 1;
    float same_byte = 0;
    for (size_t byte = 0; byte < 256; byte++) {
        self->profile.bytes[byte] = counts[byte] / total;
        same_byte += self->profile.bytes[byte] * self->profile.bytes[byte];
    }
    float same_half = powf(same_byte, 0.43F); // a little more than by chance, as letters come in patterns
    for (size_t i = 0; i < COUNT_OF(self->alike); i++)
        self->alike[i] = i ? self->alike[i - 1] * same_half : 1;
    for (uint32_t length = LONGEST_PREFIX; length > 0; length--)
        self->from[length] = self->from[length + 1] + self->profile.counts[length];
}

static void find_loads(const planner *self, const gram_shape *shape, gram_loads *made) {
    float one_word = 1.0F / (float)(1U << shape->bits);
    uint32_t gram_length = (uint32_t)(71 - __builtin_clzll(shape->mask)) / 8;
    uint32_t covered = GRAM_OFFSETS - shape->stride + gram_length;
    *made = (gram_loads){};
    for (uint32_t length = LONGEST_PREFIX; length >= MIN(self->source->shortest, LONGEST_PREFIX); length--) {
        float count = (float)self->profile.counts[length];
        made->prefixes[length] = made->prefixes[length + 1] + count * self->alike[(size_t)2 * MIN(length, covered)];
        for (uint32_t offset = 0; offset < GRAM_OFFSETS; offset++) {
            uint64_t unknown = unknown_bits(shape, length, offset);
            int unknown_count = __builtin_popcountll(unknown);
            float colliding = unknown_count > MOST_UNKNOWN_BITS ? 1000 : (float)(1U << unknown_count) * one_word;
            float equal = self->alike[__builtin_popcountll(shape->mask & ~unknown & 0x1111111111111111)];
            made->foreign[length].at[offset] = made->foreign[length + 1].at[offset] + count * colliding;
            made->native[length].at[offset] = made->native[length + 1].at[offset] + count * (colliding + equal);
        }
    }
}

// The candidates for each byte from a group. It adds up odds, not chances, so that full buckets still compare.
static float group_odds(const offset_loads *loads, uint32_t stride, group entries, uint32_t end) {
    float passing[GRAM_OFFSETS], buckets = (float)entries.buckets, odds = 0;
    for (uint32_t offset = 0; offset < GRAM_OFFSETS; offset++) {
        float load = loads[entries.length].at[offset] - loads[end].at[offset];
        passing[offset] = load / (buckets + load);
    }
    for (uint32_t offset = GRAM_OFFSETS - 1; offset >= stride; offset--)
        passing[offset - stride] *= passing[offset];
    for (uint32_t phase = 0; phase < stride; phase++)
        odds += passing[phase] / (1.0001F - passing[phase]);
    return odds * buckets / (float)stride;
}

// Puts one more bucket where it does most good: in a group as it is, or for its shorter entries alone.
// `groups` ends with one at LENGTH_END.
static void add_bucket(const planner *self, const offset_loads *loads, uint32_t stride, group *groups, size_t *count) {
    float most = -INFINITY;
    size_t best = 0;
    group parts[2] = {};
    for (size_t i = 0; i < *count; i++) {
        group whole = groups[i];
        uint32_t end = groups[i + 1].length;
        float before = group_odds(loads, stride, whole, end);
        for (uint32_t cut = whole.length; cut < end; cut++) {
            if (!self->profile.counts[cut])
                continue;
            group first = {whole.length, cut > whole.length}, rest = {cut, whole.buckets + 1 - first.buckets};
            float saved = before - group_odds(loads, stride, rest, end) -
                          (first.buckets ? group_odds(loads, stride, first, cut) : 0);
            if (saved <= most)
                continue;
            most = saved;
            best = i;
            parts[0] = first;
            parts[1] = rest;
        }
    }
    groups[best] = parts[1];
    if (parts[0].buckets) {
        memmove(groups + best + 1, groups + best, (++*count - best) * sizeof *groups);
        groups[best] = parts[0];
    }
}

// Shares the buckets among the entries from `shortest` on, and gives the candidates expected for each byte.
static float share_buckets(const planner *self, gram_shape *shape, uint32_t shortest) {
    gram_loads loads;
    find_loads(self, shape, &loads);
    group groups[FILTER_BUCKETS + 1] = {{shortest, 1}, {LENGTH_END, 0}};
    size_t count = 1;
    for (int added = 1; added < FILTER_BUCKETS; added++)
        add_bucket(self, loads.native, shape->stride, groups, &count);
    float native = loads.prefixes[shortest], foreign = 0;
    uint8_t *length = shape->bucket_lengths;
    for (size_t i = 0; i < count; i++) {
        native += group_odds(loads.native, shape->stride, groups[i], groups[i + 1].length);
        foreign += group_odds(loads.foreign, shape->stride, groups[i], groups[i + 1].length);
        memset(length, (int)groups[i].length, groups[i].buckets);
        length += groups[i].buckets;
    }
    // Where the text would match nearly everywhere, what counts is how the filter does on other text.
    return native / (1 + native) + foreign;
}

// Probes get slower as the table outgrows each cache.
static float probe_cost(const gram_shape *shape) {
    float growth = shape->bits > 11 ? (float)(shape->bits - 11) : 0;
    return (0.31F + 0.04F * growth + 0.004F * growth * growth + (shape->mask >> 32 ? 0.04F : 0)) / (float)shape->stride;
}

// Replaces `best` if this shape, beside the nibbles of `base`, costs less.
static void try_shape(const planner *self, const filter_plan *base, gram_shape shape, uint32_t shortest,
                      filter_plan *best) {
    float probes = probe_cost(&shape), cost = base->cost + probes;
    if (best->cost && cost >= best->cost)
        return;
    for (uint32_t offset = 0; offset < shape.stride; offset++) // each phase needs a gram
        if (__builtin_popcountll(unknown_bits(&shape, shortest, offset)) > MOST_UNKNOWN_BITS)
            return;
    cost += BLOOM_COST * share_buckets(self, &shape, shortest);
    if (best->cost && cost >= best->cost)
        return;
    *best = *base;
    best->cost = cost;
    best->least_cost += probes;
    best->build_cost = 50.0F * (float)self->source->distinct_count + 4.0F * (float)(1U << shape.bits);
    best->grams = shape;
}

static filter_plan plan_short_entries(const planner *self, uint32_t limit) {
    filter_plan plan = {.cost = 0.01F, .least_cost = 0.01F}; // to list the candidates
    if (self->from[limit] < self->from[1]) {
        float passing = plan_nibbles(self->source, &self->profile, limit, &plan.nibbles);
        plan.least_cost += nibble_cost(plan.nibbles.count);
        plan.cost = plan.least_cost + passing * LOOKUP_COST;
    }
    return plan;
}

// Whether a wider stride might do as well.
static bool is_promising(const filter_plan *plan) {
    return plan->cost && plan->cost < 2 * plan->least_cost;
}

static void try_grams(const planner *self, const filter_plan *base, uint32_t shortest, filter_plan *plans) {
    uint32_t bits = (uint32_t)(log2f((float)self->from[shortest]) * 0.6F + 7.5F);
    bits = MAX(bits, 30U - MIN((uint32_t)__builtin_clz(self->from[shortest]), 30));
    for (uint32_t kind = FIRST_GRAM_KIND;
         kind < FIRST_SAMPLE_KIND && (kind == FIRST_GRAM_KIND || is_promising(&plans[kind - 1])); kind++)
        for (size_t i = kind > FIRST_GRAM_KIND ? SHORT_GRAM_CHOICES : 0; i < COUNT_OF(gram_choices); i++) {
            gram_shape shape = gram_choices[i];
            shape.mask &= ~case_bits(self->source);
            shape.stride = 1U << (kind - FIRST_GRAM_KIND);
            shape.bits = MIN(MAX(bits, LEAST_BITS + 1), MOST_BITS - 1);
            try_shape(self, base, shape, shortest, &plans[kind]);
        }
}

// The length of the shortest entry that is not under `least`.
static uint32_t shortest_from(const automaton *source, uint32_t least) {
    uint32_t shortest = source->longest;
    for (uint32_t entry = 0; entry < source->entry_count && shortest > least; entry++)
        if (automaton_links(source)[entry].length >= least)
            shortest = MIN(shortest, automaton_links(source)[entry].length);
    return shortest;
}

static void try_samples(const planner *self, const filter_plan *base, uint32_t shortest, filter_plan *plans) {
    const uint64_t kept = ~case_bits(self->source);
    uint32_t room = shortest_from(self->source, shortest);
    for (uint32_t kind = FIRST_SAMPLE_KIND, stride = 4; kind < FILTER_KINDS; kind++, stride *= 2) {
        if (room + 1 < stride + SHORTEST_SAMPLE)
            return;
        uint32_t length = MIN(room + 1 - stride, LONGEST_PREFIX);
        float samples = (float)self->from[shortest] * (float)stride;
        filter_plan plan = *base;
        plan.grams = (gram_shape){.mask = low_bytes(kept, MIN(length, 8)),
                                  .later_mask = length > 8 ? low_bytes(kept, length - 8) : 0,
                                  .sampled = true,
                                  .stride = stride,
                                  .bits = (uint32_t)ceilf(log2f(samples * BITS_A_SAMPLE / 32))};
        plan.grams.bits = MIN(MAX(plan.grams.bits + (plan.grams.bits < 13), LEAST_BITS), MOST_BITS);
        memset(plan.grams.bucket_lengths, (int)shortest, FILTER_BUCKETS);
        float filled = 1 - expf(-3 * samples / (32 * (float)(1U << plan.grams.bits)));
        float equal = samples * self->alike[(size_t)2 * length];
        plan.least_cost += probe_cost(&plan.grams);
        plan.cost += probe_cost(&plan.grams) + BLOOM_COST * (equal / (1 + equal) + filled * filled * filled);
        plan.build_cost = 8 * samples + 2 * (float)(1U << plan.grams.bits);
        if (!plans[kind].cost || plan.cost < plans[kind].cost)
            plans[kind] = plan;
    }
}

static void try_sizes(const planner *self, filter_plan *plan) {
    gram_shape shape = plan->grams;
    filter_plan base = *plan;
    base.least_cost -= probe_cost(&shape);
    base.cost -= probe_cost(&shape) + BLOOM_COST * share_buckets(self, &shape, shape.bucket_lengths[0]);
    uint32_t last = MIN(shape.bits + 2, MOST_BITS);
    for (shape.bits--; shape.bits <= last; shape.bits++)
        try_shape(self, &base, shape, shape.bucket_lengths[0], plan);
}

kws_status build_filter_plans(automaton *source, kws_error *error) {
    filter_plan *plans = table_allocate(source, TABLE_FILTER_PLANS, FILTER_KINDS * sizeof *plans);
    if (!plans)
        return OUT_OF_MEMORY(error);
    if (!source->distinct_count)
        return KWS_OK;
    planner self = {.source = source};
    profile_entries(&self);
    if (source->distinct_count <= MOST_NIBBLE_ENTRIES)
        plans[0] = plan_short_entries(&self, LENGTH_END);
    for (uint32_t shortest = 1; shortest < LENGTH_END; shortest++) {
        uint32_t shorter = source->distinct_count - self.from[shortest];
        if (!self.profile.counts[shortest] || shorter > MIN(MOST_SHORT_ENTRIES, source->distinct_count / 4))
            continue;
        filter_plan base = plan_short_entries(&self, shortest);
        try_grams(&self, &base, shortest, plans);
        try_samples(&self, &base, shortest, plans);
    }
    for (uint32_t kind = FIRST_GRAM_KIND; kind < FIRST_SAMPLE_KIND; kind++)
        if (plans[kind].cost)
            try_sizes(&self, &plans[kind]);
    return KWS_OK;
}
