#include "host/arrow_import.h"

#include <string.h>

#include "automaton/rows.h"
#include "device/runtime.h"

kws_status check_arrow_type(const struct ArrowSchema *schema, kws_error *error) {
    static const char *const formats[] = {"u", "U", "vu", "z", "Z", "vz"};
    if (schema->dictionary)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the rows are dictionary-encoded (categorical): cast them to strings");
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(schema->format, formats[i]) == 0)
            return KWS_OK;
    if (strcmp(schema->format, "+s") == 0)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the rows are a table or a struct: give one of its columns");
    return FAIL(error, KWS_ERROR_ARGUMENT, "the rows must be strings or binary, but their Arrow format is \"%.40s\"",
                schema->format);
}

// Fills all of `rows` but `size`, without reading the array's buffers.
static kws_status describe(const struct ArrowSchema *schema, const struct ArrowArray *array, kws_memory memory,
                           kws_rows *rows, kws_error *error) {
    if (!schema || !array || !rows || !schema->release || !array->release || !schema->format)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the Arrow array or its schema is NULL or released");
    TRY(check_arrow_type(schema, error));
    bool has_views = schema->format[0] == 'v';
    int32_t bits = schema->format[0] == 'U' || schema->format[0] == 'Z' ? 64 : 32;
    *rows = (kws_rows){.offset_bits = bits, .memory = memory};
    if (!array->length)
        return KWS_OK;
    if (array->length < 0 || array->offset < 0 || array->offset > INT64_MAX / 32 - array->length ||
        (has_views ? array->n_buffers < 3 : array->n_buffers != 3) || !array->buffers || !array->buffers[1])
        return FAIL(error, KWS_ERROR_ROWS, "the Arrow array's length, offset or buffers don't fit its type");
    rows->count = array->length;
    rows->validity = array->null_count ? array->buffers[0] : nullptr;
    rows->validity_offset = array->offset;
    if (has_views) {
        rows->views = (kws_views){(const char *)array->buffers[1] + 16 * array->offset, array->buffers + 2,
                                  array->buffers[array->n_buffers - 1], array->n_buffers - 3};
    } else {
        rows->offsets = (const char *)array->buffers[1] + bits / 8 * array->offset;
        rows->bytes = array->buffers[2];
    }
    return KWS_OK;
}

static const void *last_offset(const kws_rows *rows) {
    return (const char *)rows->offsets + rows->offset_bits / 8 * rows->count;
}

// Arrow gives no size for the text: it is taken to reach the last offset, and the other offsets are held to that.
static void set_size(kws_rows *rows, const void *last) {
    int32_t narrow = 0;
    int64_t size = 0;
    memcpy(rows->offset_bits == 32 ? (void *)&narrow : &size, last, rows->offset_bits / 8);
    rows->size = rows->bytes ? MAX(size + narrow, 0) : 0;
}

kws_status kws_rows_from_arrow(const struct ArrowSchema *schema, const struct ArrowArray *array, kws_rows *rows,
                               kws_error *error) {
    TRY(describe(schema, array, KWS_MEMORY_HOST, rows, error));
    if (rows->offsets)
        set_size(rows, last_offset(rows));
    return KWS_OK;
}

static kws_status await_rows(const struct ArrowDeviceArray *array, void *stream, kws_rows *rows, kws_error *error) {
    int64_t last = 0;
    if (array->sync_event)
        TRY(gpu_stream_follow(stream, *(void **)array->sync_event, error));
    if (rows->offsets)
        TRY(gpu_copy(&last, last_offset(rows), rows->offset_bits / 8, stream, error));
    TRY(gpu_stream_wait(stream, error));
    set_size(rows, &last);
    return KWS_OK;
}

kws_status kws_rows_from_arrow_device(const struct ArrowSchema *schema, const struct ArrowDeviceArray *array,
                                      void *stream, kws_rows *rows, kws_error *error) {
    if (!array)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the Arrow array is NULL");
    int32_t type = array->device_type;
    if (type == ARROW_DEVICE_CPU || (type == ARROW_DEVICE_CUDA_HOST && !array->sync_event))
        return kws_rows_from_arrow(schema, &array->array, rows, error);
    if (type != ARROW_DEVICE_CUDA && type != ARROW_DEVICE_CUDA_HOST && type != ARROW_DEVICE_CUDA_MANAGED)
        return FAIL(error, KWS_ERROR_ARGUMENT, "the rows are on Arrow device type %d, not on the CPU or CUDA", type);
    TRY(describe(schema, &array->array, type == ARROW_DEVICE_CUDA_HOST ? KWS_MEMORY_HOST : KWS_MEMORY_DEVICE, rows,
                 error));
    gpu_caller previous = {};
    TRY(gpu_enter((int)MAX(array->device_id, 0), &previous, error));
    kws_status status = await_rows(array, stream, rows, error);
    gpu_leave(previous);
    return status;
}
