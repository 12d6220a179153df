// The inside of a dictionary.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "automaton/regex/regex.h"
#include "host/keywords.h"

struct kws_dictionary {
    keyword_list keywords, allowed; // as they were added
    matcher matcher;
    regex_set regex;
    kws_dictionary *literals;         // holds only the automaton of the expressions' literal factors
    table image;                      // a mapped dictionary file, which the lists and tables may point into
    pthread_mutex_t lock;             // held while a table is built
    atomic_uint ready;                // the tables that may be read without the lock, as bits by table_id
    _Atomic(struct gpu_tables *) gpu; // see host/gpu/tables.h
};

// An empty dictionary, for kws_dictionary_free.
kws_status dictionary_new(kws_dictionary **made, kws_error *error);
// The keywords' labels must outlive the matcher.
kws_status compile_lists(matcher *compiled, const keyword_list *keywords, const keyword_list *allowed, kws_match match,
                         kws_error *error);
// Follows the making of the matcher. Expressions are compiled from their text, even when it comes from a file.
kws_status compile_expressions(kws_dictionary *self, const keyword_list *keywords, const keyword_list *allowed,
                               kws_error *error);

// A copy that is compiled anew, with no table that is built on first use. It must not outlive `dictionary`.
kws_status dictionary_recompile(const kws_dictionary *dictionary, kws_dictionary **copy, kws_error *error);
// The size of the tables that are built so far.
size_t dictionary_table_bytes(const kws_dictionary *dictionary);

// Builds those of `tables` (bits by table_id) that are missing. A table is built on first use, so that no scan pays
// for an engine that it doesn't run. Any thread may call this, and it costs one load when nothing is missing.
kws_status dictionary_need(const kws_dictionary *dictionary, uint32_t tables, kws_error *error);

// Lets rules and counts name a label that no keyword may have.
kws_status builder_add_label(kws_builder *builder, const char *label, kws_error *error);
