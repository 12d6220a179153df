// A matcher's view of a character's skeleton, and a search for skeletons that needs no table but the sorted entries.
#pragma once

#include "automaton/matcher.h"

// As put_skeleton, but without the white space if the matcher drops that.
SHARED uint32_t kept_skeleton(const matcher *self, uint32_t code, uint8_t *bytes) {
    uint32_t length = put_skeleton(matcher_unicode(self), (skeleton_kind)self->shape.skeleton, code, bytes), kept = 0;
    for (uint32_t i = 0; i < length; i++)
        if (!(self->shape.drops_spaces && is_ascii_space(bytes[i])))
            bytes[kept++] = bytes[i];
    return kept;
}

// The byte classes of a character's skeleton. One that can be within no match gives a single 0.
SHARED uint32_t skeleton_classes(const matcher *self, uint32_t code, uint8_t *classes) {
    uint32_t length = kept_skeleton(self, code, classes), unknown = 0;
    for (uint32_t i = 0; i < length; i++) {
        classes[i] = self->exact.classes[classes[i]];
        unknown += !classes[i];
    }
    // A match holds the whole of each character, but an entry that was cut may end within one.
    if (!unknown || (self->exact.longest == LONGEST_ENTRY && classes[0]))
        return length;
    classes[0] = 0;
    return 1;
}

// Whether a character that is not ASCII can be within a hit. Text with no such character is searched as it is.
SHARED bool skeleton_matters(const matcher *self, uint32_t code) {
    uint8_t classes[LONGEST_SKELETON];
    return !skeleton_classes(self, code, classes) || classes[0];
}

// The first of the sorted entries from `low` up to `high` that has `byte` or a higher one at `depth`.
SHARED uint32_t first_with_byte(const automaton *entries, uint32_t low, uint32_t high, uint32_t depth, uint32_t byte) {
    while (low < high) {
        uint32_t middle = low + (high - low) / 2, entry = sorted_entry(entries, middle);
        if (automaton_links(entries)[entry].length > depth &&
            ((const uint8_t *)entry_words(entries, entry))[depth] >= byte)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// The longest entry that the skeleton of the text from `at` on starts with, or NO_ENTRY.
SHARED uint32_t search_skeleton(const matcher *self, const uint8_t *at, const uint8_t *end) {
    const automaton *entries = &self->exact;
    uint32_t best = NO_ENTRY, low = 0, high = entries->distinct_count, depth = 0, code;
    while (at < end && low < high) {
        uint8_t bytes[LONGEST_SKELETON];
        at += utf8_decode(at, end, &code);
        uint32_t length = kept_skeleton(self, code, bytes);
        if (!depth && (!length || code >= UTF8_INVALID))
            return NO_ENTRY;
        for (uint32_t i = 0; i < length && low < high; i++, depth++) {
            low = first_with_byte(entries, low, high, depth, bytes[i]);
            high = first_with_byte(entries, low, high, depth, bytes[i] + 1U);
            if (low < high && automaton_links(entries)[sorted_entry(entries, low)].length == depth + 1)
                best = sorted_entry(entries, low);
        }
    }
    return best;
}
