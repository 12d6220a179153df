// Keywords as they were added, with their labels and options. All zeros is an empty list.
#pragma once

#include "automaton/automaton.h"
#include "automaton/buffer.h"

// Strings that are added one at a time.
typedef struct string_store {
    buffer bytes;
    buffer offsets; // uint64_t, one more than there are strings
    uint32_t count;
} string_store;

typedef struct keyword_list {
    string_store texts;
    buffer options;      // uint32_t for each keyword
    buffer label_ids;    // int32_t for each keyword
    string_store labels; // each ends in a NUL
    buffer label_slots;  // a hash table of label ids plus one
    bool borrowed;       // it owns only `label_slots`, and can take no more keywords
} keyword_list;

enum {
    LIST_PARTS = 6 // the arrays that a list is saved as
};

string_list store_strings(const string_store *self);

// On failure the list has no more keywords than before.
kws_status keyword_list_add(keyword_list *self, const char *keyword, size_t length, const char *label, uint32_t options,
                            kws_error *error);
kws_keyword keyword_list_at(const keyword_list *self, int32_t id);
kws_status keyword_list_add_label(keyword_list *self, const char *label, kws_error *error);
const char *keyword_list_label(const keyword_list *self, int32_t label_id);
// The id of a label, or -1.
int32_t keyword_list_find_label(const keyword_list *self, const char *label);

void keyword_list_parts(const keyword_list *self, table parts[LIST_PARTS]);
// Makes a list of saved parts, if they are sound. Index its labels before looking any up.
bool keyword_list_borrow(keyword_list *self, const table parts[LIST_PARTS]);
kws_status keyword_list_index_labels(keyword_list *self, kws_error *error);

void keyword_list_free(keyword_list *self);
