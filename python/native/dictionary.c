// Compiling, saving and reading dictionaries.
#include "python/native/result.h"

#include <stdlib.h>
#include <string.h>

#include "host/options.h"

static void release_dictionary(void *dictionary) {
    kws_dictionary_free(dictionary);
}

static PyObject *wrap_dictionary(kws_status status, kws_dictionary *dictionary, const kws_error *error) {
    return status == KWS_OK ? wrap(dictionary, DICTIONARY_CAPSULE, release_dictionary) : raise_error(error);
}

static kws_dictionary *unwrap(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, DICTIONARY_CAPSULE);
}

static PyObject *parse_options(PyObject *Py_UNUSED(module), PyObject *words) {
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(words, &length);
    uint32_t options = 0;
    kws_error error;
    if (!text || options_parse(text, length, &options, &error) != KWS_OK)
        return text ? raise_error(&error) : nullptr;
    return PyLong_FromUnsignedLong(options);
}

// `values` is one value for all keywords, or a list with one for each.
static PyObject *value_for(PyObject *values, Py_ssize_t index) {
    return PyList_Check(values) ? PyList_GetItem(values, index) : values;
}

static const char *label_for(PyObject *labels, Py_ssize_t index) {
    PyObject *value = value_for(labels, index);
    Py_ssize_t length = 0;
    const char *label = value ? text_of(value, "label", index, &length) : nullptr;
    if (!label || strlen(label) == (size_t)length)
        return label;
    PyErr_Format(PyExc_ValueError, "label %zd holds a NUL character", index);
    return nullptr;
}

// With `labels` null, the entries are allowed phrases.
static bool add_entries(kws_builder *builder, PyObject *entries, PyObject *labels, PyObject *options) {
    const char *what = labels ? "keyword" : "allowed phrase";
    for (Py_ssize_t i = 0; i < PyList_Size(entries); i++) {
        Py_ssize_t length = 0;
        const char *text = text_of(PyList_GetItem(entries, i), what, i, &length);
        const char *label = text && labels ? label_for(labels, i) : text;
        PyObject *own_options = label ? value_for(options, i) : nullptr;
        long flags = own_options ? PyLong_AsLong(own_options) : -1;
        if (flags < 0)
            return false;
        kws_error error;
        kws_status status = labels ? kws_builder_add(builder, text, length, label, flags, &error)
                                   : kws_builder_allow(builder, text, length, flags, &error);
        if (status == KWS_ERROR_KEYWORD)
            return PyErr_Format(PyExc_ValueError, "%s %zd: %s", what, i, error.message);
        if (status != KWS_OK)
            return raise_error(&error);
    }
    return true;
}

static PyObject *compile(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *keywords, *labels, *options, *allowed, *allowed_options;
    int match;
    if (!PyArg_ParseTuple(arguments, "O!OOO!Oi", &PyList_Type, &keywords, &labels, &options, &PyList_Type, &allowed,
                          &allowed_options, &match))
        return nullptr;
    kws_builder *builder = nullptr;
    kws_error error;
    if (kws_builder_new(&builder, &error) != KWS_OK)
        return raise_error(&error);
    PyObject *made = nullptr;
    if (add_entries(builder, keywords, labels, options) && add_entries(builder, allowed, nullptr, allowed_options)) {
        kws_dictionary *dictionary = nullptr;
        PyThreadState *thread = PyEval_SaveThread();
        kws_status status = kws_builder_compile(builder, match, &dictionary, &error);
        PyEval_RestoreThread(thread);
        made = wrap_dictionary(status, dictionary, &error);
    }
    kws_builder_free(builder);
    return made;
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return nullptr;
    kws_dictionary *dictionary = nullptr;
    kws_error error;
    PyThreadState *thread = PyEval_SaveThread();
    kws_status status = kws_dictionary_load(path, &dictionary, &error);
    PyEval_RestoreThread(thread);
    return wrap_dictionary(status, dictionary, &error);
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    const char *path;
    const kws_dictionary *dictionary = PyArg_ParseTuple(arguments, "Oy", &capsule, &path) ? unwrap(capsule) : nullptr;
    if (!dictionary)
        return nullptr;
    kws_error error;
    PyThreadState *thread = PyEval_SaveThread();
    kws_status status = kws_dictionary_save(dictionary, path, &error);
    PyEval_RestoreThread(thread);
    return status == KWS_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *from_bytes(PyObject *Py_UNUSED(module), PyObject *image) {
    char *bytes;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(image, &bytes, &size) < 0)
        return nullptr;
    kws_dictionary *dictionary = nullptr;
    kws_error error;
    PyThreadState *thread = PyEval_SaveThread();
    kws_status status = kws_dictionary_from_bytes(bytes, size, &dictionary, &error);
    PyEval_RestoreThread(thread);
    return wrap_dictionary(status, dictionary, &error);
}

static PyObject *to_bytes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const kws_dictionary *dictionary = unwrap(capsule);
    if (!dictionary)
        return nullptr;
    void *bytes = nullptr;
    size_t size = 0;
    kws_error error;
    PyThreadState *thread = PyEval_SaveThread();
    kws_status status = kws_dictionary_to_bytes(dictionary, &bytes, &size, &error);
    PyEval_RestoreThread(thread);
    PyObject *image = status == KWS_OK ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size) : raise_error(&error);
    free(bytes);
    return image;
}

static PyObject *keyword_count(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const kws_dictionary *dictionary = unwrap(capsule);
    return dictionary ? PyLong_FromLong(kws_keyword_count(dictionary)) : nullptr;
}

static PyObject *keyword_at(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    int id;
    const kws_dictionary *dictionary = PyArg_ParseTuple(arguments, "Oi", &capsule, &id) ? unwrap(capsule) : nullptr;
    if (!dictionary)
        return nullptr;
    kws_keyword keyword = kws_keyword_at(dictionary, id);
    return Py_BuildValue("y#y", keyword.length ? keyword.bytes : "", (Py_ssize_t)keyword.length, keyword.label);
}

static PyObject *idle_keywords(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const kws_dictionary *dictionary = unwrap(capsule);
    if (!dictionary)
        return nullptr;
    int32_t count = 0, first = 0;
    for (int32_t id = 0; id < kws_keyword_count(dictionary); id++)
        if (!kws_keyword_can_match(dictionary, id) && !count++)
            first = id;
    return Py_BuildValue("ii", count, first);
}

static PyObject *sum_by_label(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *counted;
    const kws_dictionary *dictionary =
        PyArg_ParseTuple(arguments, "OO", &capsule, &counted) ? unwrap(capsule) : nullptr;
    const result *by_keyword = dictionary ? PyCapsule_GetPointer(counted, RESULT_CAPSULE) : nullptr;
    if (!by_keyword)
        return nullptr;
    column sums = {.type = TYPE_INT64, .values = calloc(kws_label_count(dictionary) + 1, sizeof(int64_t))};
    if (!sums.values)
        return PyErr_NoMemory();
    const int64_t *counts = by_keyword->columns[0].values;
    for (int32_t id = 0; id < by_keyword->length; id++)
        if (counts[id])
            ((int64_t *)sums.values)[kws_keyword_at(dictionary, id).label_id] += counts[id];
    PyObject *list = list_values(&sums, nullptr, 0, kws_label_count(dictionary));
    free(sums.values);
    return list;
}

PyMethodDef dictionary_functions[] = {
    {"parse_options", parse_options, METH_O, nullptr},
    {"compile", compile, METH_VARARGS, nullptr},
    {"load", load, METH_VARARGS, nullptr},
    {"save", save, METH_VARARGS, nullptr},
    {"from_bytes", from_bytes, METH_O, nullptr},
    {"to_bytes", to_bytes, METH_O, nullptr},
    {"keyword_count", keyword_count, METH_O, nullptr},
    {"keyword_at", keyword_at, METH_VARARGS, nullptr},
    {"idle_keywords", idle_keywords, METH_O, nullptr},
    {"sum_by_label", sum_by_label, METH_VARARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};
