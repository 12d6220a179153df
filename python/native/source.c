#include "python/native/source.h"

#include <dlpack/dlpack.h>
#include <stdlib.h>
#include <string.h>

#include "host/arrow_import.h"

#define ROWS_BETWEEN_SIGNALS 65536

static void release_source(void *object) {
    source *self = object;
    PyObject *type, *value, *traceback; // lenders may run Python code, which must not see an exception in flight
    PyErr_Fetch(&type, &value, &traceback);
    struct ArrowArray *arrays = self->arrays.data;
    for (size_t i = 0; i < self->arrays.size / sizeof *arrays; i++)
        arrays[i].release(&arrays[i]);
    for (size_t i = 0; i < COUNT_OF(self->views); i++)
        PyBuffer_Release(&self->views[i]);
    Py_XDECREF(self->lenders);
    PyErr_Restore(type, value, traceback);
    buffer_free(&self->chunks);
    buffer_free(&self->arrays);
    buffer_free(&self->bytes);
    buffer_free(&self->offsets);
    buffer_free(&self->validity);
    free(self);
}

// A filler that fails has either filled `error` or set a Python exception.
typedef kws_status (*source_filler)(source *self, PyObject *input, kws_error *error);

static PyObject *make_source(source_filler fill, PyObject *input) {
    source *self = calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    self->device = ON_HOST;
    self->lenders = Py_NewRef(input);
    kws_error error = {};
    if (fill(self, input, &error) != KWS_OK) {
        release_source(self);
        bool is_type = error.status == KWS_ERROR_ARGUMENT && !PyErr_Occurred();
        return is_type ? PyErr_Format(PyExc_TypeError, "%s", error.message) : raise_error(&error);
    }
    int is_text = self->is_text, device = self->device;
    return Py_BuildValue("Nii", wrap(self, SOURCE_CAPSULE, release_source), is_text, device);
}

static kws_status add_chunk(source *self, const kws_rows *rows, kws_error *error) {
    self->count += rows->count;
    self->has_nulls |= rows->validity != nullptr;
    return buffer_append(&self->chunks, rows, sizeof *rows, error);
}

// ---- Python objects ----

static kws_status add_own_rows(source *self, const void *bytes, int64_t size, kws_error *error) {
    const kws_rows rows = {.bytes = bytes,
                           .size = size,
                           .count = (int64_t)(self->offsets.size / sizeof(int64_t)) - 1,
                           .offsets = self->offsets.data,
                           .offset_bits = 64,
                           .validity = self->has_nulls ? self->validity.data : nullptr};
    return add_chunk(self, &rows, error);
}

static kws_status fill_from_value(source *self, PyObject *value, kws_error *error) {
    Py_ssize_t size = 0;
    const char *bytes = text_of(value, "row", 0, &size);
    if (!bytes)
        return KWS_ERROR_ARGUMENT;
    self->is_text = PyUnicode_Check(value);
    TRY(buffer_append(&self->offsets, (int64_t[]){0, size}, 2 * sizeof(int64_t), error));
    return add_own_rows(self, bytes, size, error);
}

typedef struct row_copier {
    source *to;
    PyObject *is_null; // asked about values that are neither text nor None
    int kinds;         // gains 1 for a str and 2 for bytes
} row_copier;

static bool stands_for_null(const row_copier *self, PyObject *value) {
    if (value == Py_None || PyUnicode_Check(value) || PyBytes_Check(value))
        return value == Py_None;
    PyObject *answer = PyObject_CallFunctionObjArgs(self->is_null, value, nullptr);
    bool is_null = answer == Py_True;
    Py_XDECREF(answer);
    PyErr_Clear(); // the value is then refused for its type
    return is_null;
}

// The row's offset and its byte of the bitmap have room already.
static kws_status copy_row(row_copier *self, PyObject *value, Py_ssize_t row, kws_error *error) {
    source *to = self->to;
    bool is_str = PyUnicode_CheckExact(value);
    if (!is_str && stands_for_null(self, value)) {
        to->has_nulls = true;
        ((uint8_t *)to->validity.data)[row / 8] &= ~(1 << row % 8);
    } else {
        Py_ssize_t size = 0;
        const char *bytes = text_of(value, "row", row, &size);
        if (!bytes)
            return KWS_ERROR_ARGUMENT;
        self->kinds |= is_str || PyUnicode_Check(value) ? 1 : 2;
        if (self->kinds == 3)
            return FAIL(error, KWS_ERROR_ARGUMENT, "row %zd mixes str and bytes with the rows before it", row);
        TRY(buffer_append(&to->bytes, bytes, size, error));
    }
    ((int64_t *)to->offsets.data)[row + 1] = (int64_t)to->bytes.size;
    return KWS_OK;
}

// Makes room for the rows from `first`, which is a multiple of 8, up to `end`, and marks them valid.
static kws_status make_room(source *self, Py_ssize_t first, Py_ssize_t end, kws_error *error) {
    if (PyErr_CheckSignals() < 0)
        return KWS_ERROR_STOPPED;
    TRY(buffer_reserve(&self->offsets, (end + 1) * sizeof(int64_t), error));
    TRY(buffer_reserve(&self->validity, end / 8, error));
    memset((uint8_t *)self->validity.data + first / 8, 0xff, (end - first) / 8);
    return KWS_OK;
}

// Waiting for each object to come from memory would take longer than scanning its text.
static void prefetch_item(PyObject *list, Py_ssize_t index) {
    const char *object = index < PyList_Size(list) ? (const char *)PyList_GetItem(list, index) : nullptr;
    if (object) {
        __builtin_prefetch(object);
        __builtin_prefetch(object + 64);
    }
}

static kws_status copy_rows(row_copier *copier, PyObject *rows, PyObject *iterator, kws_error *error) {
    source *self = copier->to;
    PyObject *value;
    TRY(buffer_append(&self->offsets, &(int64_t){0}, sizeof(int64_t), error));
    Py_ssize_t row = 0;
    for (Py_ssize_t room = 0; (value = PyIter_Next(iterator)); row++) {
        kws_status status = KWS_OK;
        if (PyList_CheckExact(rows))
            prefetch_item(rows, row + 16);
        if (row == room) {
            room += MIN(room + 8, ROWS_BETWEEN_SIGNALS);
            status = make_room(self, row, room, error);
        }
        if (status == KWS_OK)
            status = copy_row(copier, value, row, error);
        Py_DECREF(value);
        TRY(status);
    }
    self->offsets.size = (row + 1) * sizeof(int64_t);
    self->is_text = copier->kinds != 2;
    return PyErr_Occurred() ? KWS_ERROR_STOPPED
                            : add_own_rows(self, self->bytes.data, (int64_t)self->bytes.size, error);
}

// The rows are copied, since other threads may change the objects' container during the scan.
static kws_status fill_from_iterable(source *self, PyObject *arguments, kws_error *error) {
    PyObject *rows, *iterator;
    row_copier copier = {.to = self};
    if (!PyArg_UnpackTuple(arguments, "rows", 2, 2, &rows, &copier.is_null) || !(iterator = PyObject_GetIter(rows)))
        return KWS_ERROR_ARGUMENT;
    kws_status status = copy_rows(&copier, rows, iterator, error);
    Py_DECREF(iterator);
    return status;
}

// ---- Arrow ----

static bool has_null_type(const struct ArrowSchema *schema) {
    return schema->release && strcmp(schema->format, "n") == 0;
}

// Libraries give the null type to a column with no values. Zeros serve as its offsets and as its validity.
static kws_status add_null_rows(source *self, int64_t count, kws_error *error) {
    self->offsets.data = calloc(MAX(count, 0) + 1, sizeof(int64_t));
    if (!self->offsets.data)
        return OUT_OF_MEMORY(error);
    const void *zeros = self->offsets.data;
    return add_chunk(self, &(kws_rows){.count = count, .offsets = zeros, .offset_bits = 64, .validity = zeros}, error);
}

static bool holds_text(const struct ArrowSchema *schema) {
    return strpbrk(schema->format, "uUn");
}

static kws_status fill_from_array(source *self, PyObject *capsules, kws_error *error) {
    PyObject *schema_capsule, *array_capsule;
    if (!PyArg_Parse(capsules, "(OO)", &schema_capsule, &array_capsule))
        return KWS_ERROR_ARGUMENT;
    bool names_device = PyCapsule_IsValid(array_capsule, "arrow_device_array");
    const struct ArrowSchema *schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    void *array =
        schema ? PyCapsule_GetPointer(array_capsule, names_device ? "arrow_device_array" : "arrow_array") : nullptr;
    if (!array)
        return KWS_ERROR_ARGUMENT;
    const struct ArrowArray *plain = array; // which a device array begins with
    if (has_null_type(schema) && plain->release) {
        self->is_text = true;
        return add_null_rows(self, plain->length, error);
    }
    kws_rows rows;
    if (names_device) {
        PyThreadState *thread = PyEval_SaveThread();
        kws_status status = kws_rows_from_arrow_device(schema, array, nullptr, &rows, error);
        PyEval_RestoreThread(thread);
        TRY(status);
        if (rows.memory == KWS_MEMORY_DEVICE)
            self->device = (int)MAX(((const struct ArrowDeviceArray *)array)->device_id, 0);
    } else {
        TRY(kws_rows_from_arrow(schema, array, &rows, error));
    }
    self->is_text = holds_text(schema);
    return add_chunk(self, &rows, error);
}

static kws_status stream_failure(struct ArrowArrayStream *stream, kws_error *error) {
    const char *reason = stream->get_last_error(stream);
    return FAIL(error, KWS_ERROR_IO, "the Arrow stream failed: %s", reason ? reason : "it gave no reason");
}

static kws_status read_stream(source *self, struct ArrowArrayStream *stream, const struct ArrowSchema *schema,
                              kws_error *error) {
    kws_rows rows;
    if (!has_null_type(schema))
        TRY(check_arrow_type(schema, error));
    self->is_text = holds_text(schema);
    for (int64_t count = 0;;) {
        TRY(buffer_reserve(&self->arrays, self->arrays.size + sizeof(struct ArrowArray), error));
        struct ArrowArray *array = (struct ArrowArray *)((char *)self->arrays.data + self->arrays.size);
        if (stream->get_next(stream, array))
            return stream_failure(stream, error);
        if (!array->release)
            return chunk_count(self) ? KWS_OK : add_null_rows(self, count, error);
        self->arrays.size += sizeof *array;
        count += array->length;
        if (!has_null_type(schema)) {
            TRY(kws_rows_from_arrow(schema, array, &rows, error));
            TRY(add_chunk(self, &rows, error));
        }
    }
}

static kws_status fill_from_stream(source *self, PyObject *capsule, kws_error *error) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!stream || !stream->release)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the Arrow stream has been consumed");
    struct ArrowSchema schema;
    if (stream->get_schema(stream, &schema))
        return stream_failure(stream, error);
    kws_status status = read_stream(self, stream, &schema, error);
    schema.release(&schema);
    return status;
}

// ---- A pair of arrays, each a DLPack capsule or an object with the buffer protocol ----

typedef struct flat_array {
    const void *data;
    int64_t length;
    int item_bits;
    bool is_flat, is_signed_integer;
    int device;
} flat_array;

static kws_status read_tensor(const DLTensor *tensor, flat_array *array, kws_error *error) {
    DLDeviceType type = tensor->device.device_type;
    bool on_gpu = type == kDLCUDA || type == kDLCUDAManaged;
    if (!on_gpu && type != kDLCPU && type != kDLCUDAHost)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the rows are on DLPack device type %d, not on the CPU or CUDA", type);
    int64_t length = tensor->ndim == 1 ? tensor->shape[0] : 0;
    *array = (flat_array){.data = tensor->data ? (const char *)tensor->data + tensor->byte_offset : nullptr,
                          .length = length,
                          .item_bits = tensor->dtype.bits * tensor->dtype.lanes,
                          .is_flat = tensor->ndim == 1 && (length < 2 || !tensor->strides || tensor->strides[0] == 1),
                          .is_signed_integer = tensor->dtype.code == kDLInt,
                          .device = on_gpu ? tensor->device.device_id : ON_HOST};
    return KWS_OK;
}

static kws_status read_array(PyObject *object, Py_buffer *view, flat_array *array, kws_error *error) {
    if (PyCapsule_IsValid(object, "dltensor"))
        return read_tensor(&((const DLManagedTensor *)PyCapsule_GetPointer(object, "dltensor"))->dl_tensor, array,
                           error);
    if (PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO) < 0)
        return KWS_ERROR_ARGUMENT;
    const char *format = view->format + strspn(view->format, "@=<");
    *array = (flat_array){.data = view->buf,
                          .length = view->len / MAX(view->itemsize, 1),
                          .item_bits = (int)view->itemsize * 8,
                          .is_flat = view->ndim == 1 && PyBuffer_IsContiguous(view, 'C'),
                          .is_signed_integer = strlen(format) == 1 && strchr("ilq", *format),
                          .device = ON_HOST};
    return KWS_OK;
}

static kws_status fill_from_pair(source *self, PyObject *pair, kws_error *error) {
    PyObject *first, *second;
    if (!PyArg_Parse(pair, "(OO)", &first, &second))
        return KWS_ERROR_ARGUMENT;
    flat_array bytes, offsets;
    TRY(read_array(first, &self->views[0], &bytes, error));
    TRY(read_array(second, &self->views[1], &offsets, error));
    if (!bytes.is_flat || bytes.item_bits != 8)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the bytes must be a contiguous one-dimensional array of uint8");
    if (!offsets.is_flat || !offsets.is_signed_integer || (offsets.item_bits != 32 && offsets.item_bits != 64))
        return FAIL(error, KWS_ERROR_ARGUMENT,
                    "the offsets must be a contiguous one-dimensional array of int32 or int64");
    if (bytes.device != offsets.device)
        return FAIL(error, KWS_ERROR_ROWS, "the bytes and the offsets are on different devices");
    self->device = bytes.device;
    const kws_rows rows = {.bytes = bytes.data,
                           .size = bytes.length,
                           .count = MAX(offsets.length - 1, 0),
                           .offsets = offsets.data,
                           .offset_bits = offsets.item_bits,
                           .memory = bytes.device == ON_HOST ? KWS_MEMORY_HOST : KWS_MEMORY_DEVICE};
    return add_chunk(self, &rows, error);
}

static PyObject *rows_from_value(PyObject *Py_UNUSED(module), PyObject *value) {
    return make_source(fill_from_value, value);
}

static PyObject *rows_from_iterable(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return make_source(fill_from_iterable, arguments);
}

static PyObject *rows_from_array(PyObject *Py_UNUSED(module), PyObject *capsules) {
    return make_source(fill_from_array, capsules);
}

static PyObject *rows_from_stream(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return make_source(fill_from_stream, capsule);
}

static PyObject *rows_from_pair(PyObject *Py_UNUSED(module), PyObject *pair) {
    return make_source(fill_from_pair, pair);
}

PyMethodDef source_functions[] = {
    {"rows_from_value", rows_from_value, METH_O, nullptr},
    {"rows_from_iterable", rows_from_iterable, METH_VARARGS, nullptr},
    {"rows_from_array", rows_from_array, METH_O, nullptr},
    {"rows_from_stream", rows_from_stream, METH_O, nullptr},
    {"rows_from_pair", rows_from_pair, METH_O, nullptr},
    {nullptr, nullptr, 0, nullptr},
};
