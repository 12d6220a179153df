// The properties of characters. tools/unicode generates their tables from utf8proc when the library is built.
#pragma once

#include "automaton/utf8.h"

enum {
    CHAR_WORD = 1 << 0,       // part of a word, in a script that puts spaces between words
    CHAR_MARK = 1 << 1,       // a combining mark, other than a variation selector
    CHAR_NONSPACING = 1 << 2, // of category Mn
    CHAR_INVISIBLE = 1 << 3,  // default ignorable
    CHAR_SPACE = 1 << 4,
    CHAR_BARE = 1 << 5,     // is the same letter without its accents
    CHAR_MAY_JOIN = 1 << 6, // once decomposed, it can be part of the character before it
    CHAR_LOOSE = 1 << 7     // folding can drop it or move it: a mark, or a letter that a mark turns into
};

enum {
    CHAR_BLOCK = 128,
    CHAR_CODES = UTF8_INVALID + 256,
    SEQUENCE_SHIFT = 5, // a sequence is start << SEQUENCE_SHIFT | length; 0 is the character itself
    LONGEST_SEQUENCE = 18,
    BMP_CODES = 0x10000
};

// What the named classes of regular expressions are made of, beyond ASCII.
typedef enum char_kind {
    KIND_NONE, // not assigned, or an invalid byte
    KIND_UPPER,
    KIND_LOWER,
    KIND_LETTER, // any other letter, a mark or a digit
    KIND_SYMBOL,
    KIND_BLANK,
    KIND_LINE_BREAK,
    KIND_CONTROL,
    CHAR_KINDS
} char_kind;

enum {
    LETTER_KINDS = 1 << KIND_UPPER | 1 << KIND_LOWER | 1 << KIND_LETTER
};

typedef struct __attribute__((aligned(16))) char_info {
    uint8_t flags;
    uint8_t combining_class;
    uint8_t unstroked;   // the ASCII letter under a stroke, or 0
    uint8_t kind;        // a char_kind
    int32_t fold_offset; // from the character to its simple case folding
    uint32_t canonical;  // its NFD
    uint32_t normalized; // the NFD of its NFKC_Casefold
} char_info;

// One block of memory with no pointers, so that it is copied to a GPU as it is. The sizes leave room to grow.
typedef struct unicode_tables {
    uint32_t version; // major << 16 | minor << 8 | patch
    uint16_t blocks[CHAR_CODES / CHAR_BLOCK];
    uint16_t places[480][CHAR_BLOCK];
    char_info infos[20480];
    uint32_t sequences[49152];
    uint32_t skeletons[2][BMP_CODES]; // see skeleton.h
} unicode_tables;

BEGIN_C
extern const unicode_tables unicode_data;
END_C

SHARED const char_info *char_lookup(const unicode_tables *unicode, uint32_t code) {
    return &unicode->infos[unicode->places[unicode->blocks[code / CHAR_BLOCK]][code % CHAR_BLOCK]];
}

SHARED bool char_is(const unicode_tables *unicode, uint32_t code, uint32_t flags) {
    return char_lookup(unicode, code)->flags & flags;
}

SHARED uint32_t char_fold_case(const unicode_tables *unicode, uint32_t code) {
    return code + char_lookup(unicode, code)->fold_offset;
}

SHARED uint32_t sequence_length(uint32_t sequence) {
    return sequence ? sequence & ((1 << SEQUENCE_SHIFT) - 1) : 1;
}

// One of the characters in a sequence of `code`.
SHARED uint32_t sequence_at(const unicode_tables *unicode, uint32_t sequence, uint32_t code, uint32_t index) {
    return sequence ? unicode->sequences[(sequence >> SEQUENCE_SHIFT) + index] : code;
}

SHARED bool is_ascii_space(uint32_t code) {
    return code == ' ' || code - '\t' <= '\r' - '\t';
}

SHARED bool is_ascii_word(uint32_t code) {
    return (code | 0x20) - 'a' < 26 || code - '0' < 10 || code == '_';
}

SHARED bool is_jamo_lead(uint32_t code) {
    return code >= 0x1100 && code <= 0x1112;
}

SHARED bool is_jamo_vowel(uint32_t code) {
    return code >= 0x1161 && code <= 0x1175;
}

SHARED bool is_jamo_tail(uint32_t code) {
    return code >= 0x11a8 && code <= 0x11c2;
}
