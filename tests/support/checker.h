// Checks a problem through the public API: every engine, CPU level, place for the rows and kind of result.
#pragma once

#include "tests/support/layout.h"
#include "tests/support/results.h"

// Defines the tests cpu/NAME and gpu/NAME, whose body follows and has the parameter `device`.
#define TEST_ON_EACH_DEVICE(name)                                                                                      \
    static void name(kws_device device);                                                                               \
    Test(cpu, name) {                                                                                                  \
        name(KWS_DEVICE_CPU);                                                                                          \
    }                                                                                                                  \
    Test(gpu, name) {                                                                                                  \
        require_gpu();                                                                                                 \
        name(KWS_DEVICE_CUDA);                                                                                         \
    }                                                                                                                  \
    static void name(kws_device device)

// One scanner, and the words for it in a failure's message.
typedef struct subject {
    kws_scanner *scanner;
    kws_scanner_options options;
    int32_t keyword_count;
    char name[96];
} subject;

subject subject_new(const kws_dictionary *dictionary, const kws_scanner_options *options);
void subject_free(subject *self);

// The last kind of memory that a device takes rows in: loop from KWS_MEMORY_HOST up to it.
static inline kws_memory last_memory(kws_device device) {
#ifndef KWS_HAVE_CUDA
    device = KWS_DEVICE_CPU; // a simulated GPU takes only host rows
#endif
    return device == KWS_DEVICE_CUDA ? KWS_MEMORY_DEVICE : KWS_MEMORY_HOST;
}

// Every kind of result from one scanner, for rows that are laid out already.
void check_rows(const subject *self, const problem *source, const kws_rows *rows, rng *random);
// The same, for a random layout in each memory that the scanner takes.
void check_subject(const subject *self, const problem *source, rng *random);
// The same, for each engine and CPU level, with random batch sizes and thread counts.
void check_problem(const problem *source, kws_device device, rng *random);
