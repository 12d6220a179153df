// The bytes of dictionary files.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Places in the header, as docs/dictionary-file.md gives them.
enum {
    AT_CHECKSUM = 8,
    AT_SIZE = 16,
    AT_FORMAT = 24,
    AT_UNICODE = 28,
    AT_LAYOUT = 32,
    AT_SECTIONS = 48
};

// Puts the size and the checksum right after a change.
void sign_dictionary(uint8_t *bytes, size_t size);
