// FlatBuffers refer only forwards, so these are written from the root down: a table leaves a hole for each reference,
// which is filled when what it refers to is written.
#include "host/write/arrow_metadata.h"

#include <string.h>

// Values from the format's Schema.fbs and Message.fbs.
enum {
    METADATA_V5 = 4,
    HEADER_SCHEMA = 1,
    HEADER_RECORD_BATCH = 3,
    TYPE_INT = 2,
    TYPE_BINARY = 4,
    TYPE_UTF8 = 5,
    TYPE_BOOL = 6
};

enum {
    FIXED_ROOM = 16384, // holds any schema or batch of MAX_COLUMNS columns with short names
    SLOT_BYTES = 8,     // every field of a table gets this much, which keeps them all aligned
    FRAME_BYTES = 8
};

#define ABSENT INT64_MIN
#define HOLE 0

static size_t put(buffer *to, const void *bytes, size_t size) {
    size_t at = to->size;
    if (size)
        memcpy((char *)to->data + at, bytes, size);
    to->size += size;
    return at;
}

static size_t put_word(buffer *to, uint32_t word) {
    return put(to, &word, sizeof word);
}

// Pads until the size is `skew` past a multiple of 8.
static void align(buffer *to, size_t skew) {
    while (to->size % 8 != skew)
        put(to, "", 1);
}

// Makes the reference at `hole` point at what is written next.
static void fill(buffer *to, size_t hole) {
    uint32_t distance = to->size - hole;
    memcpy((char *)to->data + hole, &distance, sizeof distance);
}

// Gives the place of the first field. A narrow field is the low bytes of its slot.
static size_t put_table(buffer *to, size_t hole, const int64_t *fields, int count) {
    align(to, 0);
    size_t vtable = put(to, (uint16_t[]){4 + 2 * count, 4 + SLOT_BYTES * count}, 4);
    for (int i = 0; i < count; i++)
        put(to, &(uint16_t){fields[i] == ABSENT ? 0 : 4 + SLOT_BYTES * i}, 2);
    align(to, 4);
    fill(to, hole);
    put_word(to, to->size - vtable);
    return put(to, fields, count * sizeof *fields);
}

static size_t slot(size_t table, int field) {
    return table + field * SLOT_BYTES;
}

static size_t put_vector(buffer *to, size_t hole, const void *items, size_t count, size_t item_size) {
    align(to, 4);
    fill(to, hole);
    put_word(to, count);
    return put(to, items, count * item_size);
}

static void put_string(buffer *to, size_t hole, const char *string) {
    put_vector(to, hole, string, strlen(string), 1);
    put(to, "", 1);
}

// Gives the first of `count` holes, which are four bytes apart.
static size_t put_references(buffer *to, size_t hole, int count) {
    return put_vector(to, hole, (uint32_t[MAX_COLUMNS]){}, count, sizeof(uint32_t));
}

static void put_field(buffer *to, size_t hole, const table_column *column) {
    static const int type_codes[] = {[COLUMN_INT32] = TYPE_INT,
                                     [COLUMN_INT64] = TYPE_INT,
                                     [COLUMN_BOOL] = TYPE_BOOL,
                                     [COLUMN_TEXT] = TYPE_UTF8,
                                     [COLUMN_BINARY] = TYPE_BINARY};
    int code = type_codes[column->type];
    // name, nullable, the type's code, type, dictionary, children
    size_t field = put_table(to, hole, (int64_t[]){HOLE, true, code, HOLE, ABSENT, HOLE}, 6);
    put_string(to, slot(field, 0), column->name);
    // An Int has its width and whether it is signed. The other types have no fields.
    put_table(to, slot(field, 3), (int64_t[]){column->type == COLUMN_INT32 ? 32 : 64, true}, code == TYPE_INT ? 2 : 0);
    put_references(to, slot(field, 5), 0);
}

static void put_schema(buffer *to, size_t hole, const table_layout *layout) {
    // endianness, fields, metadata
    size_t schema = put_table(to, hole, (int64_t[]){ABSENT, HOLE, layout->offset_unit ? HOLE : ABSENT}, 3);
    size_t fields = put_references(to, slot(schema, 1), layout->count);
    for (int i = 0; i < layout->count; i++)
        put_field(to, fields + i * sizeof(uint32_t), &layout->columns[i]);
    if (!layout->offset_unit)
        return;
    size_t pair = put_table(to, put_references(to, slot(schema, 2), 1), (int64_t[]){HOLE, HOLE}, 2);
    put_string(to, slot(pair, 0), "offsets");
    put_string(to, slot(pair, 1), layout->offset_unit);
}

// Gives the hole for the message's header.
static size_t begin_message(buffer *to, int header_code, int64_t body_length) {
    put(to, (uint32_t[]){UINT32_MAX, 0}, FRAME_BYTES);
    return slot(put_table(to, put_word(to, HOLE), (int64_t[]){METADATA_V5, header_code, HOLE, body_length}, 4), 2);
}

static void end_message(buffer *to) {
    align(to, 0);
    ((uint32_t *)to->data)[1] = to->size - FRAME_BYTES;
}

kws_status arrow_schema_message(buffer *to, const table_layout *layout, kws_error *error) {
    to->size = 0;
    TRY(buffer_reserve(to, FIXED_ROOM, error));
    put_schema(to, begin_message(to, HEADER_SCHEMA, 0), layout);
    end_message(to);
    return KWS_OK;
}

kws_status arrow_batch_message(buffer *to, const arrow_batch_shape *shape, kws_error *error) {
    to->size = 0;
    TRY(buffer_reserve(to, FIXED_ROOM, error));
    size_t header = begin_message(to, HEADER_RECORD_BATCH, shape->body_length);
    size_t batch = put_table(to, header, (int64_t[]){shape->rows, HOLE, HOLE}, 3);
    put_vector(to, slot(batch, 1), shape->nodes, shape->node_count, sizeof(arrow_node));
    put_vector(to, slot(batch, 2), shape->spans, shape->span_count, sizeof(arrow_span));
    end_message(to);
    return KWS_OK;
}

kws_status arrow_footer(buffer *to, const table_layout *layout, const buffer *blocks, kws_error *error) {
    to->size = 0;
    TRY(buffer_reserve(to, FIXED_ROOM + blocks->size, error));
    // version, schema, dictionaries, record batches
    size_t footer = put_table(to, put_word(to, HOLE), (int64_t[]){METADATA_V5, HOLE, HOLE, HOLE}, 4);
    put_schema(to, slot(footer, 1), layout);
    put_vector(to, slot(footer, 2), nullptr, 0, sizeof(arrow_block));
    put_vector(to, slot(footer, 3), blocks->data, blocks->size / sizeof(arrow_block), sizeof(arrow_block));
    put_word(to, to->size);
    put(to, "ARROW1", 6);
    return KWS_OK;
}
