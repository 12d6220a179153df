// What the fuzz targets share. A target takes its choices from the first bytes of its input, and aborts on a fault.
#pragma once

#include "host/read/input.h"
#include "tests/support/must.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Takes one byte off the input, and gives a number below `count`. '0' gives 0, so that seeds can be typed.
uint32_t choose(text_span *input, uint32_t count);
// Takes a line off the input, and gives it without its line feed.
text_span take_line(text_span *input);
// Valid options for a keyword, from two bytes.
uint32_t choose_options(text_span *input);

// The input must read the same whatever the batch size and the CPU's level, and whether or not it is compressed.
void check_reading_agrees(const input_options *options, text_span input, uint32_t variation);
// Scans the dictionary's own keywords with each engine, which must agree, and frees it.
void exercise_dictionary(kws_dictionary *dictionary);

#define REQUIRE_THAT(condition)                                                                                        \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            FAIL_TEST("%s:%d: %s", __FILE__, __LINE__, #condition);                                                    \
    } while (0)
