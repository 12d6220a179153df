// All that a scan reads from a dictionary.
//
// The automaton has an entry for each keyword, and after them one for each allowed phrase. In a plain dictionary the
// entries are the keywords, and every hit is a match. In any other they are skeletons (skeleton.h), and a hit is a
// candidate that is compared with the keyword's folded form (confirm.h).
//
// Most entries are the start of their keyword. A keyword that begins with a wildcard, or with something that its
// skeleton drops, floats: its entry is a literal from further in. Such a hit only marks where the keyword starts, in
// a first pass over the text. Matches are then found in order, by trying the floating keywords at each mark.
#pragma once

#include "automaton/automaton.h"
#include "automaton/skeleton.h"

enum {
    FORM_WILDCARD = 0xff, // in a folded form, stands for any one piece
    LONGEST_ENTRY = 128   // skeletons are cut here, which bounds how far an engine looks past its text
};

enum {
    FORM_RAW = 1 << 0,     // the form is the keyword's own bytes
    FORM_CERTAIN = 1 << 1, // the entry is the whole form, so a hit needs no comparison and the form is not kept
    FORM_BROKEN = 1 << 2,  // raw and not valid UTF-8, so it can match a part of a character
    FORM_FLOATING = 1 << 3,
    FORM_LITERAL = 1 << 4 // folding changes nothing in the keyword but ASCII case, so text that spells the form matches
};

// A keyword after folding: UTF-8, in which an invalid byte is encoded by its code from utf8_decode.
typedef struct __attribute__((aligned(16))) keyword_form {
    uint32_t text; // its first word in MATCHER_FORM_TEXT
    uint32_t length;
    uint32_t lead; // how many bytes of a floating form come before its entry
    uint16_t options, flags;
} keyword_form;

// The floating keywords are sorted by their forms, so that one mismatch rules out all with the same start.
typedef struct floating_keyword {
    uint32_t keyword;
    uint32_t shared; // how many bytes it has in common with the one before, if that folds in the same way
    uint32_t skip;   // the next one that shares fewer
} floating_keyword;

typedef enum matcher_table {
    MATCHER_FORMS,     // a keyword_form for each entry; a plain dictionary has none
    MATCHER_FORM_TEXT, // each form is padded with zeros to whole 64-bit words
    MATCHER_FLOATING,
    MATCHER_OWN_TABLES,
    MATCHER_LABELS = MATCHER_OWN_TABLES, // an int32_t for each keyword; this and the next are borrowed
    MATCHER_UNICODE,
    MATCHER_TABLES
} matcher_table;

typedef struct matcher_shape {
    uint32_t match;        // a kws_match
    uint32_t skeleton;     // a skeleton_kind
    uint32_t drops_spaces; // skeletons leave out white space
    uint32_t allowed_count, floating_count;
    uint32_t floats_anywhere; // a floating keyword has no entry, so every position is marked
    uint32_t any_options;     // that some keyword has; of an expression's, only KWS_REGEX
    uint32_t any_broken;
    uint32_t starts_words; // every keyword must start where a word or a row does
} matcher_shape;

typedef struct matcher {
    uint32_t keyword_count;
    automaton exact;
    matcher_shape shape;
    table tables[MATCHER_TABLES];
    uint32_t owns_tables;
} matcher;

// Keywords or allowed phrases, each with its options.
typedef struct phrase_list {
    string_list texts;
    const uint32_t *options;
} phrase_list;

BEGIN_C

// The options must be valid. `labels` has one for each keyword, and must outlive the matcher.
kws_status matcher_init(matcher *self, phrase_list keywords, const int32_t *labels, phrase_list allowed,
                        kws_match match, kws_error *error);
// Sets the tables that a matcher doesn't own.
void matcher_borrow(matcher *self, const int32_t *labels);
void matcher_free(matcher *self);

END_C

// Whether every hit's chain is its events. Counting characters rules out a match that splits one.
SHARED bool matcher_is_plain(const matcher *self, kws_offsets offsets) {
    const matcher_shape *shape = &self->shape;
    return !shape->any_options && !shape->allowed_count && shape->match == KWS_MATCH_ALL &&
           !(shape->any_broken && offsets == KWS_OFFSETS_CHARS);
}

SHARED const keyword_form *matcher_forms(const matcher *self) {
    return (const keyword_form *)self->tables[MATCHER_FORMS].data;
}

SHARED const uint64_t *form_words(const matcher *self, const keyword_form *form) {
    return (const uint64_t *)self->tables[MATCHER_FORM_TEXT].data + form->text;
}

SHARED const unicode_tables *matcher_unicode(const matcher *self) {
    return (const unicode_tables *)self->tables[MATCHER_UNICODE].data;
}
