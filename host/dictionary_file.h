// What the command needs to know about dictionary files, beyond kwscan.h. docs/dictionary-file.md has their layout.
#pragma once

#include "automaton/base.h"

enum {
    DICTIONARY_MAGIC_BYTES = 8,
    DICTIONARY_FORMAT_VERSION = 1
};

// Whether a file that starts with these bytes is meant to be a dictionary. It may yet be cut or damaged.
bool is_dictionary_file(const void *start, size_t size);
