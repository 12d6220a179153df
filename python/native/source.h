// A column of rows from Python, held for as long as a scan needs it.
#pragma once

#include "python/native/binding.h"

#include "automaton/buffer.h"

#define SOURCE_CAPSULE "kwscan.source"

typedef struct source {
    buffer chunks; // kws_rows, at least one. Rows on a GPU are one chunk.
    int64_t count; // of rows
    bool is_text, has_nulls;
    int device; // ON_HOST, or the GPU that holds the rows

    // What keeps the rows' memory alive.
    PyObject *lenders;
    Py_buffer views[2];
    buffer arrays;                   // struct ArrowArray, taken from a stream
    buffer bytes, offsets, validity; // rows that were copied from Python objects
} source;

static inline int64_t chunk_count(const source *self) {
    return (int64_t)(self->chunks.size / sizeof(kws_rows));
}

static inline const kws_rows *chunk_at(const source *self, int64_t index) {
    return (const kws_rows *)self->chunks.data + index;
}
