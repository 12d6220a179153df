// Records and fields in the text of a batch.
#pragma once

#include "automaton/base.h"

typedef struct record_span {
    int32_t start, end; // with the line end
    int32_t line;       // where it starts in the batch, from 0
    int32_t first_row;
} record_span;

typedef enum field_kind {
    FIELD_PLAIN,  // a line, a file or an unquoted CSV field
    FIELD_QUOTED, // a quoted CSV field
    FIELD_STRING, // a JSON string
    FIELD_NUMBER  // a JSON number
} field_kind;

typedef struct field {
    int32_t start, end;
    int32_t size; // once decoded: less than end - start if it has escapes
    field_kind kind;
} field;
