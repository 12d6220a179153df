#include "automaton/regex/shapes.h"

#include <string.h>

enum {
    SMALL_KINDS = 1 << KIND_BLANK | 1 << KIND_LINE_BREAK | 1 << KIND_CONTROL,
    LAST_OF_SMALL_KINDS = 0x3000,
    MOST_SPELLED = 512 // characters beyond ASCII in a set; with more, it is taken to hold them all
};

float code_chance(uint32_t code) {
    if (code >= 0x80)
        return 0.03F;
    if (code == ' ')
        return 0.15F;
    if (code < ' ')
        return 0.001F;
    if (code >= 'a' && code <= 'z')
        return strchr("etaoinsr", (int)code) ? 0.05F : strchr("jqxz", (int)code) ? 0.003F : 0.015F;
    if (code >= '0' && code <= '9')
        return 0.02F;
    return strchr(".,/-:\"", (int)code) ? 0.015F : 0.003F;
}

float bytes_chance(const byte_set *bytes) {
    float ascii = 0, others = 0;
    for (uint32_t word = 0; word < COUNT_OF(bytes->bits); word++) {
        for (uint64_t left = bytes->bits[word]; left; left &= left - 1) {
            uint32_t byte = word * 64 + (uint32_t)__builtin_ctzll(left);
            *(byte < 0x80 ? &ascii : &others) += byte < 0xc0 ? code_chance(byte) : 0.2F;
        }
    }
    return MIN(MAX(ascii, others), 1);
}

float code_chance_after(uint32_t code, uint32_t before) {
    static const char common_pairs[] =
        "th he in er an re on at en nd ti es or te of ed is it al ar st to nt ng se ha as ou "
        "io le ve co me de hi ri ro ic ne ea ra ce li ch ll be ma si ur .c om et ht tt tp ww";
    for (size_t i = 0; i < sizeof common_pairs; i += 3)
        if (before == (uint8_t)common_pairs[i] && code == (uint8_t)common_pairs[i + 1])
            return 0.2F;
    return code_chance(code);
}

// Digits, or what joins them in dates, times and versions.
static bool is_numeric(const char_shape *shape) {
    const uint64_t digits = 0x3ffULL << '0', joiners = 0xfULL << ',' | 1ULL << ':';
    return shape->bytes[0].bits[0] & (shape->member_count <= FEW_MEMBERS ? digits | joiners : digits);
}

// Runs of one class are common, and so are numbers.
float chance_after(const char_shape *shape, const char_shape *before) {
    bool is_class = shape->member_count > 3;
    if (before && shape->member_count == 1 && before->member_count == 1)
        return code_chance_after(shape->members[0], before->members[0]);
    if (before && is_numeric(shape) && is_numeric(before) && (is_class || before->member_count > 3))
        return MAX(shape->chance, is_class ? 0.6F : 0.15F);
    return shape == before && is_class ? MAX(shape->chance, 0.6F) : shape->chance;
}

static void add_member(char_shape *shape, uint32_t code) {
    uint32_t bytes, size = code_bytes(code, &bytes);
    for (uint32_t i = 0; i < size; i++)
        add_byte(&shape->bytes[i], bytes >> 8 * i & 255);
    shape->size = !shape->member_count || shape->size == size ? size : 0;
    if (shape->member_count < FEW_MEMBERS)
        shape->members[shape->member_count] = code;
    shape->member_count++;
}

static uint32_t count_beyond_ascii(const set_store *sets, const char_set *set) {
    uint32_t count = set->negated || set->kinds & ~SMALL_KINDS ? CHAR_CODES : 0;
    for (uint32_t i = 0; i < set->range_count; i++) {
        code_range range = set_range(sets, set, i);
        count += range.last < 0x80 ? 0 : range.last + 1 - MAX(range.first, 0x80);
    }
    return count;
}

char_shape shape_of(const set_store *sets, uint32_t id) {
    const char_set *set = set_at(sets, id);
    char_shape shape = {};
    for (uint32_t code = 0; code < 0x80; code++)
        if (set_holds(sets, set, code, KIND_NONE))
            add_member(&shape, code);
    uint32_t others = count_beyond_ascii(sets, set);
    // A set with ASCII in it is mostly met in text that has little else.
    shape.chance = shape.member_count ? bytes_chance(&shape.bytes[0]) : MIN(others * code_chance(0x80), 0.7F);
    byte_set lacking = {{~shape.bytes[0].bits[0], ~shape.bytes[0].bits[1]}};
    shape.chance = shape.chance > 0.5F ? MAX(1 - bytes_chance(&lacking), 0.5F) : shape.chance;
    if (others > MOST_SPELLED) {
        shape.bytes[0].bits[2] = set->negated || set_range(sets, set, set->range_count - 1).last >= UTF8_INVALID
                                     ? UINT64_MAX
                                     : 0; // an invalid byte is a character
        shape.bytes[0].bits[3] = UINT64_MAX;
        shape.size = 0;
        shape.member_count += others;
        return shape;
    }
    for (uint32_t i = 0; i < set->range_count; i++) {
        code_range range = set_range(sets, set, i);
        for (uint32_t code = MAX(range.first, 0x80); code <= range.last; code++)
            add_member(&shape, code);
    }
    for (uint32_t code = 0x80; set->kinds && code <= LAST_OF_SMALL_KINDS; code++)
        if (set->kinds >> char_lookup(&unicode_data, code)->kind & 1)
            add_member(&shape, code);
    return shape;
}
