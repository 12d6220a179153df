#include "python/native/result.h"

#include <stdlib.h>

#include "automaton/buffer.h"
#include "automaton/rows.h"
#include "device/bits.h"

result *result_new(int device, int64_t length) {
    result *self = calloc(1, sizeof *self);
    if (self) {
        self->references = 1;
        self->device = device;
        self->length = length;
    }
    return self;
}

result *result_keep(result *self) {
    self->references++;
    return self;
}

void result_release(void *object) {
    result *self = object;
    if (!self || --self->references)
        return;
    gpu_caller previous = {};
    bool entered = self->device != ON_HOST && gpu_enter(self->device, &previous, nullptr) == KWS_OK;
    for (int i = 0; i < self->block_count; i++)
        if (self->device == ON_HOST)
            free(self->blocks[i].data);
        else
            gpu_release(&self->blocks[i]);
    if (entered)
        gpu_leave(previous);
    free(self);
}

kws_status result_allocate(result *self, int64_t size, void **memory, kws_error *error) {
    gpu_buffer *block = &self->blocks[self->block_count++];
    size = round_up(size + 1, 8); // never null, and Arrow's readers may load bitmaps by the word
    if (self->device != ON_HOST)
        TRY(gpu_reserve(block, size, error));
    else if (!(block->data = reallocate(nullptr, size)))
        return OUT_OF_MEMORY(error);
    *memory = block->data;
    return KWS_OK;
}

int value_bits(value_type type) {
    return type == TYPE_BIT ? 1 : type == TYPE_UINT8 || type == TYPE_BOOL ? 8 : type == TYPE_INT32 ? 32 : 64;
}

static int64_t values_size(const result *self, const column *of) {
    return divide_up(self->length * (of->is_list ? self->capacity : 1) * value_bits(of->type), 8);
}

kws_status result_add(result *self, const char *name, value_type type, bool is_list, void **values, kws_error *error) {
    column *added = &self->columns[self->column_count++];
    *added = (column){.name = name, .type = type, .is_list = is_list};
    TRY(result_allocate(self, values_size(self, added), &added->values, error));
    *values = added->values;
    return KWS_OK;
}

void result_adopt(result *self, const char *name, value_type type, void *values) {
    self->blocks[self->block_count++].data = values;
    self->columns[self->column_count++] = (column){.name = name, .type = type, .values = values};
}

result *parse_column(PyObject *arguments, int *index, bool whole) {
    PyObject *capsule;
    result *self =
        PyArg_ParseTuple(arguments, "Oi", &capsule, index) ? PyCapsule_GetPointer(capsule, RESULT_CAPSULE) : nullptr;
    if (!self || (*index >= (whole ? -1 : 0) && *index < self->column_count))
        return self;
    PyErr_SetString(PyExc_IndexError, "the result has no such column");
    return nullptr;
}

// ---- Values as Python objects ----

static PyObject *value_at(const column *of, int64_t index) {
    const char *text = of->offsets ? (const char *)of->values + of->offsets[index] : nullptr;
    int64_t length = of->offsets ? of->offsets[index + 1] - of->offsets[index] : 0;
    switch (of->type) {
    case TYPE_BIT:
        return PyBool_FromLong(bit_at(of->values, index));
    case TYPE_UINT8:
        return PyLong_FromLong(((const uint8_t *)of->values)[index]);
    case TYPE_TEXT:
        return PyUnicode_FromStringAndSize(text, length);
    case TYPE_BINARY:
        return PyBytes_FromStringAndSize(text, length);
    default:
        return PyLong_FromLongLong(offset_at(of->values, value_bits(of->type), index));
    }
}

PyObject *list_values(const column *of, const uint8_t *validity, int64_t first, int64_t count) {
    PyObject *list = PyList_New(count);
    for (int64_t i = 0; list && i < count; i++) {
        PyObject *value = validity && !bit_at(validity, first + i) ? Py_NewRef(Py_None) : value_at(of, first + i);
        if (!value || PyList_SetItem(list, i, value) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *read_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    int index;
    long long first, end;
    if (!PyArg_ParseTuple(arguments, "OiLL", &capsule, &index, &first, &end))
        return nullptr;
    const result *self = PyCapsule_GetPointer(capsule, RESULT_CAPSULE);
    if (!self)
        return nullptr;
    if (self->device != ON_HOST || index < 0 || index >= self->column_count || first < 0 || end < first ||
        end > self->length)
        return PyErr_Format(PyExc_IndexError, "the result has no such values on the host");
    const column *of = &self->columns[index];
    if (!of->is_list)
        return list_values(of, self->validity, first, end - first);
    PyObject *lists = PyList_New(end - first);
    for (int64_t row = first; lists && row < end; row++) {
        PyObject *list = list_values(of, nullptr, row * self->capacity, self->capacity);
        if (!list || PyList_SetItem(lists, row - first, list) < 0)
            Py_CLEAR(lists);
    }
    return lists;
}

// ---- Results that are made from others ----

typedef kws_status (*result_converter)(const result *from, result *to, kws_error *error);

static kws_status download(const result *from, result *to, kws_error *error) {
    to->capacity = from->capacity;
    to->null_count = from->null_count;
    to->unit = from->unit;
    for (int i = 0; i < from->column_count; i++) {
        const column *each = &from->columns[i];
        void *values = nullptr;
        TRY(result_add(to, each->name, each->type, each->is_list, &values, error));
        TRY(gpu_copy(values, each->values, values_size(from, each), nullptr, error));
    }
    if (from->validity) {
        TRY(result_allocate(to, divide_up(from->length, 8), (void **)&to->validity, error));
        TRY(gpu_copy(to->validity, from->validity, divide_up(from->length, 8), nullptr, error));
    }
    return KWS_OK;
}

static kws_status widen(const result *from, result *to, kws_error *error) {
    const uint8_t *bits = from->columns[0].values;
    uint8_t *bytes = nullptr;
    TRY(result_add(to, from->columns[0].name, TYPE_BOOL, false, (void **)&bytes, error));
    if (from->device != ON_HOST)
        return gpu_widen_bits(bytes, bits, from->length, nullptr, error);
    for (int64_t i = 0; i < from->length; i++)
        bytes[i] = bit_at(bits, i);
    return KWS_OK;
}

static kws_status convert_on_its_device(result_converter convert, const result *from, result *to, kws_error *error) {
    if (from->device == ON_HOST)
        return convert(from, to, error);
    gpu_caller previous = {};
    TRY(gpu_enter(from->device, &previous, error));
    kws_status status = convert(from, to, error);
    if (status == KWS_OK)
        status = gpu_stream_wait(nullptr, error);
    gpu_leave(previous);
    return status;
}

static PyObject *convert_result(result_converter convert, const result *from, int device) {
    result *made = result_new(device, from->length);
    PyObject *capsule = made ? wrap(made, RESULT_CAPSULE, result_release) : PyErr_NoMemory();
    if (!capsule)
        return nullptr;
    kws_error error;
    PyThreadState *thread = PyEval_SaveThread();
    kws_status status = convert_on_its_device(convert, from, made, &error);
    PyEval_RestoreThread(thread);
    if (status == KWS_OK)
        return capsule;
    Py_DECREF(capsule);
    return raise_error(&error);
}

static PyObject *to_host(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const result *self = PyCapsule_GetPointer(capsule, RESULT_CAPSULE);
    if (!self)
        return nullptr;
    return self->device == ON_HOST ? Py_NewRef(capsule) : convert_result(download, self, ON_HOST);
}

static PyObject *widen_bits(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const result *self = PyCapsule_GetPointer(capsule, RESULT_CAPSULE);
    return self ? convert_result(widen, self, self->device) : nullptr;
}

static PyObject *describe_column(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int index;
    const result *self = parse_column(arguments, &index, false);
    return self ? Py_BuildValue("Ci", self->columns[index].type, self->validity != nullptr) : nullptr;
}

PyMethodDef result_functions[] = {
    {"read_values", read_values, METH_VARARGS, nullptr},
    {"to_host", to_host, METH_O, nullptr},
    {"widen_bits", widen_bits, METH_O, nullptr},
    {"describe_column", describe_column, METH_VARARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};
