#include <string.h>

#include "automaton/regex/screens.h"

enum {
    MOST_FACTORS = 512 // more would fill the buckets
};

// The nibbles that pass at each place, as bits.
typedef struct window {
    uint16_t low[SKIP_WINDOW], high[SKIP_WINDOW];
} window;

static float place_chance(const window *self, size_t place) {
    byte_set bytes = {};
    uint32_t highs = self->high[place] & 0xff ? self->high[place] & 0xff : self->high[place]; // see shape_of
    for (uint32_t high = 0; high < 16; high++)
        bytes.bits[high / 4] |= highs >> high & 1 ? (uint64_t)self->low[place] << high % 4 * 16 : 0;
    return bytes_chance(&bytes);
}

static float window_chance(const window *self) {
    float chance = 1;
    for (size_t place = 0; place < SKIP_WINDOW; place++)
        chance *= place_chance(self, place);
    return chance;
}

static void set_place(window *self, size_t place, const byte_set *bytes) {
    self->low[place] = self->high[place] = 0;
    for (uint32_t high = 0; high < 16; high++) {
        uint16_t lows = (uint16_t)(bytes->bits[high / 4] >> high % 4 * 16);
        self->low[place] |= lows;
        self->high[place] |= (uint16_t)((lows != 0) << high);
    }
}

// A window ends after a set whose characters differ in length.
static window window_at(const factor *source, const char_shape *shapes, uint32_t first, uint32_t width) {
    window made;
    memset(&made, 0xff, sizeof made);
    for (uint32_t item = first, place = 0; item < source->length; item++) {
        const char_shape *shape = &shapes[source->items[item]];
        for (uint32_t i = 0; i < MAX(shape->size, 1) && place < width; i++)
            set_place(&made, place++, &shape->bytes[i]);
        if (!shape->size)
            break;
    }
    return made;
}

static window rarest_window(const factor *source, const char_shape *shapes, uint32_t width) {
    window best = window_at(source, shapes, 0, width);
    float least = window_chance(&best);
    for (uint32_t first = 1; first < source->length; first++) {
        window other = window_at(source, shapes, first, width);
        float chance = window_chance(&other);
        best = chance < least ? other : best;
        least = MIN(least, chance);
    }
    return best;
}

typedef struct bucket {
    window passed;
    uint32_t expression_count, last_expression;
    float cost;
} bucket;

static bucket with_window(bucket self, const window *added, uint32_t owner) {
    for (size_t place = 0; place < SKIP_WINDOW; place++) {
        self.passed.low[place] |= added->low[place];
        self.passed.high[place] |= added->high[place];
    }
    self.expression_count += !self.expression_count || self.last_expression != owner;
    self.last_expression = owner;
    self.cost = window_chance(&self.passed) * (float)self.expression_count;
    return self;
}

// Puts a window where it costs least, and gives that bucket.
static uint32_t place_window(bucket *buckets, const window *added, uint32_t owner) {
    uint32_t best = 0;
    bucket filled = with_window(buckets[0], added, owner);
    for (uint32_t i = 1; i < SKIP_BUCKETS; i++) {
        bucket other = with_window(buckets[i], added, owner);
        if (other.cost - buckets[i].cost < filled.cost - buckets[best].cost) {
            best = i;
            filled = other;
        }
    }
    buckets[best] = filled;
    return best;
}

static kws_status write_list(factor_list list, const uint32_t *places, uint32_t wanted, buffer *words,
                             kws_error *error) {
    uint32_t last = LIST_END;
    for (size_t i = 0; i < list.count; i++) {
        if (places[i] != wanted || list.factors[i].expression == last)
            continue;
        last = list.factors[i].expression;
        TRY(buffer_append(words, &last, sizeof last, error));
    }
    return buffer_append(words, &(uint32_t){LIST_END}, sizeof last, error);
}

kws_status build_skipper(factor_list list, uint32_t width, regex_skipper *made, buffer *words, kws_error *error) {
    *made = (regex_skipper){.width = width, .chance = list.count > MOST_FACTORS};
    if (list.count > MOST_FACTORS)
        return KWS_OK;
    bucket buckets[SKIP_BUCKETS] = {};
    uint32_t places[MOST_FACTORS];
    for (size_t i = 0; i < list.count; i++) {
        window rarest = rarest_window(&list.factors[i].own, list.shapes, width);
        places[i] = place_window(buckets, &rarest, list.factors[i].expression);
    }
    for (uint32_t i = 0; i < SKIP_BUCKETS; i++) {
        for (size_t place = 0; place < SKIP_WINDOW; place++) {
            uint32_t lows = buckets[i].passed.low[place], highs = buckets[i].passed.high[place];
            for (uint32_t nibble = 0; nibble < 16; nibble++) {
                made->low[place][nibble] |= (uint8_t)((lows >> nibble & 1) << i);
                made->high[place][nibble] |= (uint8_t)((highs >> nibble & 1) << i);
            }
        }
        made->chance += buckets[i].cost;
        made->lists[i] = (uint32_t)ITEMS_IN(words, uint32_t);
        TRY(write_list(list, places, i, words, error));
    }
    return KWS_OK;
}
