// Skeletons: what the engines search for when a dictionary folds.
//
// True folding depends on a character's neighbours, on its row's edges and on each keyword's options. A skeleton is
// coarser, and depends on the character alone: texts that any of the options make equal have equal skeletons. So one
// automaton of skeletons finds candidates for all keywords, in text that is cut anywhere, and confirm.h has the last
// word. ASCII is its own skeleton, in either case, so ASCII text is searched as it is.
#pragma once

#include "automaton/unicode.h"

typedef enum skeleton_kind {
    SKELETON_CASE, // for case folding
    SKELETON_FULL, // for every kind of folding
    SKELETON_NONE  // the text's own bytes
} skeleton_kind;

enum {
    LONGEST_SKELETON = 2 * LONGEST_SEQUENCE, // of one character
    // A packed skeleton has up to three bytes, first byte lowest, and above them its length or SKELETON_UNPACKED.
    SKELETON_LENGTH_SHIFT = 24,
    SKELETON_UNPACKED = 4
};

// A folded character becomes a hash with no ASCII in it: one byte in an alphabet, and two in a larger script.
SHARED uint32_t put_skeleton_hash(const unicode_tables *unicode, uint32_t code, uint8_t *bytes) {
    if (code < 0x80 || char_is(unicode, code, CHAR_SPACE)) {
        bytes[0] = code < 0x80 ? (uint8_t)code : ' ';
        return 1;
    }
    bytes[0] = (uint8_t)(0x80 | code);
    if (code < 0x2000)
        return 1;
    bytes[1] = (uint8_t)(0x80 | ((code >> 7) + (code >> 14) * 37));
    return 2;
}

// Writes a character's skeleton, and gives its length.
SHARED_RARE uint32_t write_skeleton(const unicode_tables *unicode, skeleton_kind kind, uint32_t code, uint8_t *bytes) {
    if (kind == SKELETON_CASE)
        return put_skeleton_hash(unicode, char_fold_case(unicode, code), bytes);
    uint32_t sequence = char_lookup(unicode, code)->normalized, length = 0;
    for (uint32_t i = 0; i < sequence_length(sequence); i++) {
        uint32_t part = sequence_at(unicode, sequence, code, i);
        const char_info *info = char_lookup(unicode, part);
        if (!(info->flags & CHAR_LOOSE))
            length += put_skeleton_hash(unicode, info->unstroked ? info->unstroked : part, bytes + length);
    }
    return length;
}

SHARED uint32_t packed_skeleton(const unicode_tables *unicode, skeleton_kind kind, uint32_t code) {
    return code < BMP_CODES ? unicode->skeletons[kind][code] : (uint32_t)SKELETON_UNPACKED << SKELETON_LENGTH_SHIFT;
}

// As write_skeleton, but faster. `bytes` has room for LONGEST_SKELETON, and may be overwritten past the length.
SHARED uint32_t put_skeleton(const unicode_tables *unicode, skeleton_kind kind, uint32_t code, uint8_t *bytes) {
    uint32_t packed = packed_skeleton(unicode, kind, code), length = packed >> SKELETON_LENGTH_SHIFT;
    if (length == SKELETON_UNPACKED)
        return write_skeleton(unicode, kind, code, bytes);
    for (uint32_t i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(packed >> 8 * i);
    return length;
}
