#include "python/native/binding.h"

static PyObject *exception_for(kws_status status) {
    switch (status) {
    case KWS_ERROR_MEMORY:
    case KWS_ERROR_DEVICE_MEMORY:
        return PyExc_MemoryError;
    case KWS_ERROR_NO_DEVICE:
    case KWS_ERROR_DEVICE:
        return PyExc_RuntimeError;
    case KWS_ERROR_IO:
        return PyExc_OSError;
    default:
        return PyExc_ValueError;
    }
}

PyObject *raise_error(const kws_error *error) {
    return PyErr_Occurred() ? nullptr : PyErr_Format(exception_for(error->status), "%s", error->message);
}

static void release_wrapped(PyObject *capsule) {
    void (*release)(void *) = (void (*)(void *))PyCapsule_GetContext(capsule);
    release(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

PyObject *wrap(void *object, const char *name, void (*release)(void *)) {
    PyObject *capsule = PyCapsule_New(object, name, release_wrapped);
    if (capsule)
        PyCapsule_SetContext(capsule, (void *)release);
    else
        release(object);
    return capsule;
}

const char *text_of(PyObject *value, const char *what, Py_ssize_t index, Py_ssize_t *length) {
    if (PyUnicode_CheckExact(value) || PyUnicode_Check(value)) { // the first needs no call
        const char *text = PyUnicode_AsUTF8AndSize(value, length);
        if (!text && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
            PyErr_Format(PyExc_ValueError, "%s %zd holds a lone surrogate, which UTF-8 cannot encode", what, index);
        return text;
    }
    char *bytes = nullptr;
    if (PyBytes_Check(value))
        PyBytes_AsStringAndSize(value, &bytes, length);
    else
        PyErr_Format(PyExc_TypeError, "%s %zd must be str or bytes, not %R", what, index, Py_TYPE(value));
    return bytes;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "kwscan._native", .m_size = -1};
    PyMethodDef *parts[] = {dictionary_functions, source_functions, scan_functions, result_functions, export_functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", kws_version()) < 0)
        Py_CLEAR(module);
    for (size_t i = 0; module && i < COUNT_OF(parts); i++)
        if (PyModule_AddFunctions(module, parts[i]) < 0)
            Py_CLEAR(module);
    return module;
}
