// A scan's result: columns of one length, in host or GPU memory. It doesn't change once made, and is counted
// without the GIL, since Arrow's and DLPack's consumers may let go of it on any thread.
#pragma once

#include "python/native/binding.h"

#include <stdatomic.h>

#include "device/runtime.h"

#define RESULT_CAPSULE "kwscan.result"
#define MOST_COLUMNS 5

// The values are Arrow's format characters.
typedef enum value_type {
    TYPE_BIT = 'b',
    TYPE_BOOL = '?', // a byte; only DLPack has it
    TYPE_UINT8 = 'C',
    TYPE_INT32 = 'i',
    TYPE_INT64 = 'l',
    TYPE_TEXT = 'U',
    TYPE_BINARY = 'Z'
} value_type;

typedef struct column {
    const char *name;
    value_type type;
    bool is_list; // each row has the result's `capacity` values
    void *values;
    int64_t *offsets; // for text and binary
} column;

typedef struct result {
    atomic_int references;
    int device; // ON_HOST, or a GPU
    int64_t length, capacity;
    uint8_t *validity;  // of every column, or null
    int64_t null_count; // -1 if unknown
    const char *unit;   // of the offsets of events, or null
    int column_count, block_count;
    column columns[MOST_COLUMNS];
    gpu_buffer blocks[MOST_COLUMNS + 1]; // the memory that it owns; on the host, from malloc
} result;

// Null if memory has run out.
result *result_new(int device, int64_t length);
result *result_keep(result *self);
void result_release(void *object);

// Adds a column, with memory for its values. A result's GPU must be current.
kws_status result_add(result *self, const char *name, value_type type, bool is_list, void **values, kws_error *error);
// Adds a column whose values are from malloc, and takes them over.
void result_adopt(result *self, const char *name, value_type type, void *values);
kws_status result_allocate(result *self, int64_t size, void **memory, kws_error *error);

// The bits in a value that is not text or binary.
int value_bits(value_type type);

// A list of `count` values of a column on the host, from number `first` on. `validity` may be null.
PyObject *list_values(const column *of, const uint8_t *validity, int64_t first, int64_t count);

// Parses the arguments (result, column index). Where `whole` allows it, the index may be -1, for all the columns.
result *parse_column(PyObject *arguments, int *index, bool whole);
