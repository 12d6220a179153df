// What the binding's files share. Python sees our objects as capsules, which only python/kwscan handles.
#pragma once

#include <Python.h>

#include "automaton/base.h"

#define DICTIONARY_CAPSULE "kwscan.dictionary"
#define ON_HOST (-1) // in place of a GPU's index

// Sets the Python exception that fits, unless one is set already, and gives null.
PyObject *raise_error(const kws_error *error);

// A capsule that owns `object`. If it cannot be made, or when it dies, `release` frees the object.
PyObject *wrap(void *object, const char *name, void (*release)(void *));

// The bytes of a str, as UTF-8, or of a bytes object. Otherwise it raises an error that names "`what` `index`".
const char *text_of(PyObject *value, const char *what, Py_ssize_t index, Py_ssize_t *length);

// Each file's part of the module. python/kwscan/_native.pyi gives the signatures.
extern PyMethodDef dictionary_functions[], source_functions[], scan_functions[], result_functions[], export_functions[];
