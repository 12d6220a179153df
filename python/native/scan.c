// Scanners, and scans that run without the GIL but still answer Ctrl-C.
#include "python/native/jobs.h"

#include <stdlib.h>

#include "host/scanner.h"
#include "host/system.h"

#define SCANNER_CAPSULE "kwscan.scanner"
// Looking for signals takes the GIL, which may mean waiting for another thread.
constexpr double SECONDS_BETWEEN_SIGNALS = 0.05;

typedef struct scanner {
    kws_scanner *inner;
    PyObject *dictionary;
    PyThreadState *thread; // while a scan runs
    double next_look;      // 0 at a scan's start, so that a short one never reads the clock
} scanner;

static int was_interrupted(void *context) {
    scanner *self = context;
    double now = clock_seconds();
    if (self->next_look == 0)
        self->next_look = now + SECONDS_BETWEEN_SIGNALS;
    if (now < self->next_look)
        return false;
    PyEval_RestoreThread(self->thread);
    bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    self->thread = PyEval_SaveThread();
    self->next_look = clock_seconds() + SECONDS_BETWEEN_SIGNALS;
    return raised;
}

static void release_scanner(void *object) {
    scanner *self = object;
    kws_scanner_free(self->inner);
    Py_DECREF(self->dictionary);
    free(self);
}

static PyObject *new_scanner(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    int device, index, engine, threads;
    if (!PyArg_ParseTuple(arguments, "Oiiii", &capsule, &device, &index, &engine, &threads))
        return nullptr;
    const kws_dictionary *dictionary = PyCapsule_GetPointer(capsule, DICTIONARY_CAPSULE);
    if (!dictionary)
        return nullptr;
    scanner *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    self->dictionary = Py_NewRef(capsule);
    const kws_scanner_options options = {.device = device,
                                         .device_index = index,
                                         .engine = engine,
                                         .threads = threads,
                                         .should_stop = was_interrupted,
                                         .stop_context = self};
    kws_error error;
    PyThreadState *thread = PyEval_SaveThread();
    kws_status status = kws_scanner_new(dictionary, &options, &self->inner, &error);
    PyEval_RestoreThread(thread);
    if (status == KWS_OK)
        return wrap(self, SCANNER_CAPSULE, release_scanner);
    release_scanner(self);
    return raise_error(&error);
}

static PyObject *run_without_gil(scanner *self, job_function job, const request *asked) {
    result *made = result_new(asked->rows->device, asked->rows->count);
    if (!made)
        return PyErr_NoMemory();
    kws_error error;
    self->next_look = 0;
    self->thread = PyEval_SaveThread();
    kws_status status = run_request(job, asked, made, &error);
    PyEval_RestoreThread(self->thread);
    if (status != KWS_OK || PyErr_Occurred()) {
        result_release(made);
        return raise_error(&error);
    }
    long long length = made->length;
    return Py_BuildValue("NLi", wrap(made, RESULT_CAPSULE, result_release), length, asked->rows->device);
}

static PyObject *scan(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *scanner_capsule, *source_capsule;
    const char *job_name, *text;
    int in_characters;
    long long capacity;
    if (!PyArg_ParseTuple(arguments, "OOspLz", &scanner_capsule, &source_capsule, &job_name, &in_characters, &capacity,
                          &text))
        return nullptr;
    scanner *self = PyCapsule_GetPointer(scanner_capsule, SCANNER_CAPSULE);
    const source *rows = self ? PyCapsule_GetPointer(source_capsule, SOURCE_CAPSULE) : nullptr;
    job_function job = find_job(job_name);
    if (!rows || !job)
        return rows ? PyErr_Format(PyExc_ValueError, "unknown job %s", job_name) : nullptr;
    scanner_set_offsets(self->inner, in_characters ? KWS_OFFSETS_CHARS : KWS_OFFSETS_BYTES);
    const request asked = {.scanner = self->inner,
                           .dictionary = PyCapsule_GetPointer(self->dictionary, DICTIONARY_CAPSULE),
                           .rows = rows,
                           .should_stop = was_interrupted,
                           .stop_context = self,
                           .capacity = capacity,
                           .text = text};
    return run_without_gil(self, job, &asked);
}

PyMethodDef scan_functions[] = {
    {"new_scanner", new_scanner, METH_VARARGS, nullptr},
    {"scan", scan, METH_VARARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};
