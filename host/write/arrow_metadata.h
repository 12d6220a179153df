// The FlatBuffers that describe Arrow's IPC messages and files. Each function replaces the contents of `to`.
#pragma once

#include "automaton/buffer.h"
#include "host/write/layout.h"

// These three are the format's own structs: FieldNode, Buffer and Block.
typedef struct arrow_node {
    int64_t length, null_count;
} arrow_node;

typedef struct arrow_span {
    int64_t offset, length;
} arrow_span;

typedef struct arrow_block {
    int64_t offset;
    int32_t metadata_length, padding;
    int64_t body_length;
} arrow_block;

typedef struct arrow_batch_shape {
    int64_t rows, body_length;
    int node_count, span_count;
    arrow_node nodes[MAX_COLUMNS];
    arrow_span spans[3 * MAX_COLUMNS];
} arrow_batch_shape;

// Messages come framed and padded, ready for their bodies to follow.
kws_status arrow_schema_message(buffer *to, const table_layout *layout, kws_error *error);
kws_status arrow_batch_message(buffer *to, const arrow_batch_shape *shape, kws_error *error);
// `blocks` holds an arrow_block for each record batch.
kws_status arrow_footer(buffer *to, const table_layout *layout, const buffer *blocks, kws_error *error);
