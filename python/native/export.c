// Lending results out through Arrow's C interfaces and DLPack. Every structure lent keeps its result alive.
#include "python/native/result.h"

#include <dlpack/dlpack.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/arrow_abi.h"

#define DLPACK_BOOL 6 // the type code, which older headers lack
#define UNIT_KEY "offsets"

// A place in the tree of Arrow types: the table, a column, or the values of a column of lists.
typedef struct node {
    result *of;
    int index; // of the column, or -1 for the table
    bool is_item;
} node;

static bool is_list(node at) {
    return at.index >= 0 && at.of->columns[at.index].is_list && !at.is_item;
}

static int child_count(node at) {
    return at.index < 0 ? at.of->column_count : is_list(at);
}

static node child_of(node at, int child) {
    return at.index < 0 ? (node){at.of, child, false} : (node){at.of, at.index, true};
}

// ---- Schemas ----

typedef struct schema_memory {
    char format[32], metadata[32];
    struct ArrowSchema children[MOST_COLUMNS], *pointers[MOST_COLUMNS];
} schema_memory;

static void release_schema(struct ArrowSchema *schema) {
    schema_memory *memory = schema->private_data;
    for (int i = 0; i < MOST_COLUMNS; i++)
        if (memory->children[i].release)
            memory->children[i].release(&memory->children[i]);
    free(memory);
    schema->release = nullptr;
}

static char *put_counted(char *at, int32_t count, const char *text) {
    memcpy(at, &count, sizeof count);
    return stpcpy(at + sizeof count, text);
}

static const char *write_metadata(char *metadata, const char *unit) {
    put_counted(put_counted(put_counted(metadata, 1, ""), (int32_t)strlen(UNIT_KEY), UNIT_KEY), (int32_t)strlen(unit),
                unit);
    return metadata;
}

static bool fill_schema(struct ArrowSchema *schema, node at) {
    schema_memory *memory = calloc(1, sizeof *memory);
    if (!memory)
        return false;
    *schema = (struct ArrowSchema){.format = memory->format,
                                   .name = "",
                                   .flags = at.index < 0 ? 0 : ARROW_FLAG_NULLABLE,
                                   .n_children = child_count(at),
                                   .children = memory->pointers,
                                   .release = release_schema,
                                   .private_data = memory};
    if (at.index < 0) {
        schema->format = "+s";
        schema->metadata = at.of->unit ? write_metadata(memory->metadata, at.of->unit) : nullptr;
    } else {
        schema->name = at.is_item ? "item" : at.of->columns[at.index].name;
        memory->format[0] = (char)at.of->columns[at.index].type;
    }
    if (is_list(at))
        (void)snprintf(memory->format, sizeof memory->format, "+w:%" PRId64, at.of->capacity);
    bool filled = true;
    for (int i = 0; i < schema->n_children; i++) {
        memory->pointers[i] = &memory->children[i];
        filled &= fill_schema(&memory->children[i], child_of(at, i));
    }
    if (!filled)
        release_schema(schema);
    return filled;
}

// ---- Arrays ----

typedef struct array_memory {
    result *of;
    const void *buffers[3];
    struct ArrowArray children[MOST_COLUMNS], *pointers[MOST_COLUMNS];
} array_memory;

static void release_array(struct ArrowArray *array) {
    array_memory *memory = array->private_data;
    for (int i = 0; i < MOST_COLUMNS; i++)
        if (memory->children[i].release)
            memory->children[i].release(&memory->children[i]);
    result_release(memory->of);
    free(memory);
    array->release = nullptr;
}

static bool fill_array(struct ArrowArray *array, node at) {
    array_memory *memory = calloc(1, sizeof *memory);
    if (!memory)
        return false;
    memory->of = result_keep(at.of);
    *array = (struct ArrowArray){.length = at.of->length * (at.is_item ? at.of->capacity : 1),
                                 .n_buffers = 1,
                                 .n_children = child_count(at),
                                 .buffers = memory->buffers,
                                 .children = memory->pointers,
                                 .release = release_array,
                                 .private_data = memory};
    if (!child_count(at)) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): only the whole table has a negative index
        const column *leaf = &at.of->columns[at.index];
        array->null_count = at.of->null_count;
        memory->buffers[0] = at.of->validity;
        if (leaf->offsets)
            memory->buffers[array->n_buffers++] = leaf->offsets;
        memory->buffers[array->n_buffers++] = leaf->values;
    }
    bool filled = true;
    for (int i = 0; i < array->n_children; i++) {
        memory->pointers[i] = &memory->children[i];
        filled &= fill_array(&memory->children[i], child_of(at, i));
    }
    if (!filled)
        release_array(array);
    return filled;
}

// ---- Streams, of one array ----

typedef struct stream_memory {
    node at;
    bool ended;
} stream_memory;

static int stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    return fill_schema(schema, ((stream_memory *)stream->private_data)->at) ? 0 : ENOMEM;
}

static int stream_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    stream_memory *memory = stream->private_data;
    *array = (struct ArrowArray){};
    if (!memory->ended && !fill_array(array, memory->at))
        return ENOMEM;
    memory->ended = true;
    return 0;
}

static const char *stream_error(struct ArrowArrayStream *Py_UNUSED(stream)) {
    return "out of memory";
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream_memory *memory = stream->private_data;
    result_release(memory->at.of);
    free(memory);
    stream->release = nullptr;
}

// ---- Capsules. A consumer that takes a structure over clears its `release`. ----

static void drop_schema(void *object) {
    struct ArrowSchema *schema = object;
    if (schema->release)
        schema->release(schema);
    free(schema);
}

static void drop_array(void *object) {
    struct ArrowArray *array = object;
    if (array->release)
        array->release(array);
    free(array);
}

static void drop_stream(void *object) {
    struct ArrowArrayStream *stream = object;
    if (stream->release)
        stream->release(stream);
    free(stream);
}

static bool parse_node(PyObject *arguments, node *at) {
    *at = (node){};
    at->of = parse_column(arguments, &at->index, true);
    return at->of;
}

static PyObject *export_schema(PyObject *Py_UNUSED(module), PyObject *arguments) {
    node at;
    if (!parse_node(arguments, &at))
        return nullptr;
    struct ArrowSchema *schema = malloc(sizeof *schema);
    if (schema && fill_schema(schema, at))
        return wrap(schema, "arrow_schema", drop_schema);
    free(schema);
    return PyErr_NoMemory();
}

// A device array begins with a plain one, so one structure serves under either name. Results are complete when they
// are made, and so need no sync event.
static PyObject *lend_array(PyObject *arguments, const char *name) {
    node at;
    if (!parse_node(arguments, &at))
        return nullptr;
    struct ArrowDeviceArray *array = calloc(1, sizeof *array);
    if (!array || !fill_array(&array->array, at)) {
        free(array);
        return PyErr_NoMemory();
    }
    array->device_id = at.of->device;
    array->device_type = at.of->device == ON_HOST ? ARROW_DEVICE_CPU : ARROW_DEVICE_CUDA;
    return wrap(array, name, drop_array);
}

static PyObject *export_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return lend_array(arguments, "arrow_array");
}

static PyObject *export_device_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return lend_array(arguments, "arrow_device_array");
}

static PyObject *export_stream(PyObject *Py_UNUSED(module), PyObject *arguments) {
    node at;
    if (!parse_node(arguments, &at))
        return nullptr;
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    stream_memory *memory = malloc(sizeof *memory);
    if (!stream || !memory) {
        free(stream);
        free(memory);
        return PyErr_NoMemory();
    }
    result_keep(at.of);
    *memory = (stream_memory){.at = at};
    *stream = (struct ArrowArrayStream){stream_schema, stream_next, stream_error, release_stream, memory};
    return wrap(stream, "arrow_array_stream", drop_stream);
}

// ---- DLPack ----

typedef struct tensor_memory {
    DLManagedTensor managed;
    int64_t shape[2], strides[2];
} tensor_memory;

static void delete_tensor(DLManagedTensor *managed) {
    result_release(managed->manager_ctx);
    free(managed);
}

// A consumer that takes the tensor over renames the capsule.
static void drop_tensor(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        delete_tensor(PyCapsule_GetPointer(capsule, "dltensor"));
}

static DLDataType tensor_type(const column *of) {
    uint8_t code = of->type == TYPE_BOOL ? DLPACK_BOOL : of->type == TYPE_UINT8 ? kDLUInt : kDLInt;
    return (DLDataType){code, (uint8_t)value_bits(of->type), 1};
}

static PyObject *export_tensor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int index;
    result *self = parse_column(arguments, &index, false);
    if (!self)
        return nullptr;
    const column *of = &self->columns[index];
    if (of->offsets || of->type == TYPE_BIT)
        return PyErr_Format(PyExc_BufferError, "DLPack has no type for these values");
    tensor_memory *memory = malloc(sizeof *memory);
    if (!memory)
        return PyErr_NoMemory();
    *memory =
        (tensor_memory){.shape = {self->length, self->capacity}, .strides = {of->is_list ? self->capacity : 1, 1}};
    const DLTensor tensor = {.data = of->values,
                             .device = {self->device == ON_HOST ? kDLCPU : kDLCUDA, MAX(self->device, 0)},
                             .ndim = of->is_list ? 2 : 1,
                             .dtype = tensor_type(of),
                             .shape = memory->shape,
                             .strides = memory->strides};
    memory->managed = (DLManagedTensor){tensor, result_keep(self), delete_tensor};
    PyObject *capsule = PyCapsule_New(&memory->managed, "dltensor", drop_tensor);
    if (!capsule)
        delete_tensor(&memory->managed);
    return capsule;
}

PyMethodDef export_functions[] = {
    {"export_schema", export_schema, METH_VARARGS, nullptr},
    {"export_array", export_array, METH_VARARGS, nullptr},
    {"export_device_array", export_device_array, METH_VARARGS, nullptr},
    {"export_stream", export_stream, METH_VARARGS, nullptr},
    {"export_tensor", export_tensor, METH_VARARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};
