// Records and fields in the text of a batch: what the CSV and JSON rules share.
#pragma once

#include <string.h>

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

// What a column is wanted for.
enum {
    ROLE_ROW = 1,
    ROLE_KEY = 2
};

// How an input's records are written, and which of their fields are wanted.
typedef struct record_format {
    bool json;
    uint8_t newline;
    uint8_t common_role; // of every field
    int32_t role_count;
    const uint8_t *roles; // more roles, by CSV column or by state of `paths`

    uint8_t delimiter;
    bool quoted;
    int32_t fewest_fields, most_fields;

    const uint16_t *paths; // recognises ".key.key" for the wanted JSON paths: 256 next states for each state
} record_format;

enum {
    PATH_NONE = 0,
    PATH_ROOT = 1
};

typedef enum record_fault {
    FAULT_NONE,
    FAULT_BLANK, // not a record, and not an error
    FAULT_OPEN_QUOTE,
    FAULT_AFTER_QUOTE,
    FAULT_FIELD_COUNT,
    FAULT_NO_VALUE,
    FAULT_NO_KEY,
    FAULT_NO_COLON,
    FAULT_NO_COMMA,
    FAULT_AFTER_VALUE,
    FAULT_OPEN_STRING,
    FAULT_CONTROL,
    FAULT_ESCAPE,
    FAULT_DEPTH
} record_fault;

// ---- Marks: one bit for each byte that the rules must look at, so that a walk can jump over the rest ----

// A byte is marked if it equals `first` or `second`, or equals `third` in the bits of `third_mask`.
typedef struct mark_rule {
    uint8_t first, second, third, third_mask;
} mark_rule;

SHARED mark_rule format_marks(const record_format *format) {
    mark_rule json = {'"', '\\', 0, 0xe0};
    mark_rule csv = {format->quoted ? (uint8_t)'"' : format->delimiter, format->delimiter, format->newline, 0xff};
    return format->json ? json : csv;
}

// The marks of four bytes, as four bits.
SHARED uint32_t mark_four(mark_rule rule, uint32_t bytes) {
    const uint32_t ones = 0x01010101, low = 0x7f7f7f7f;
    uint32_t a = bytes ^ rule.first * ones, b = bytes ^ rule.second * ones;
    uint32_t c = (bytes & rule.third_mask * ones) ^ rule.third * ones;
    uint32_t differs = (((a & low) + low) | a) & (((b & low) + low) | b) & (((c & low) + low) | c);
    return (~differs & ~low) * 0x00204081 >> 28;
}

// How many words the marks of `size` bytes take. The place just past the text is marked too, to end every search.
SHARED int64_t mark_words(int64_t size) {
    return size / 64 + 1;
}

// The last word of marks, from those of the 64 bytes where the text ends.
SHARED uint64_t mark_end(uint64_t marks, int64_t size) {
    uint64_t end = (uint64_t)1 << (size & 63);
    return (marks & (end - 1)) | end;
}

typedef struct marked_text {
    const uint8_t *bytes;
    const uint64_t *marks;
    int32_t size;
} marked_text;

// Gives a text's marks in order, from a window that starts at `base`.
typedef struct mark_cursor {
    uint64_t bits;
    int32_t base;
} mark_cursor;

// A CPU can load the window at any byte. Whether one window is enough then depends on a field's length and not on
// where it lies, which the processor predicts far better.
SHARED mark_cursor marks_from(const marked_text *text, int32_t at) {
#ifdef __CUDA_ARCH__
    mark_cursor cursor = {text->marks[at >> 6] >> (at & 63), at};
#else
    mark_cursor cursor = {0, at};
    memcpy(&cursor.bits, (const uint8_t *)text->marks + (at >> 3), sizeof cursor.bits);
    cursor.bits >>= at & 7;
#endif
    return cursor;
}

#ifdef __CUDA_ARCH__
#define MARK_ALIGNMENT 64
#else
#define MARK_ALIGNMENT 8
#endif

SHARED int32_t lowest_mark(uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __clzll((long long)__brevll(bits));
#else
    return __builtin_ctzll(bits);
#endif
}

SHARED int32_t next_mark(const marked_text *text, mark_cursor *cursor) {
    while (!cursor->bits)
        *cursor = marks_from(text, (cursor->base & -MARK_ALIGNMENT) + 64);
    int32_t at = cursor->base + lowest_mark(cursor->bits);
    cursor->bits &= cursor->bits - 1;
    return at;
}

SHARED int32_t first_mark(const marked_text *text, int32_t from) {
    mark_cursor cursor = marks_from(text, from);
    return next_mark(text, &cursor);
}

// ---- Writing rows ----
//
// A CPU copies in blocks, so it reads and writes up to COPY_BLOCK bytes too many. On a GPU, the threads that differ
// only in threadIdx.x work on one row: they all take the same steps, and share out the copying.

#define COPY_BLOCK 64

SHARED void copy_run(uint8_t *to, const uint8_t *from, int32_t size) {
#ifdef __CUDA_ARCH__
    for (int32_t at = threadIdx.x; at < size; at += blockDim.x)
        to[at] = __ldg(from + at);
#else
    int32_t at = 0;
    do {
        memcpy(to + at, from + at, COPY_BLOCK);
        at += COPY_BLOCK;
    } while (at < size);
#endif
}

// Writes the low `size` bytes of a word.
SHARED void put_bytes(uint8_t *to, uint32_t bytes, [[maybe_unused]] int32_t size) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
    for (int32_t at = threadIdx.x; at < size; at += blockDim.x)
        to[at] = (uint8_t)(bytes >> 8 * at);
#else
    memcpy(to, &bytes, sizeof bytes);
#endif
}

// ---- Walks: one pass over one record ----

// A JSON object or array that the walk is inside.
typedef struct json_frame {
    int32_t key;   // where the key of the object's current member starts, after its quote
    uint16_t path; // the state of the container's own path
    uint8_t role;
    uint8_t closer;
} json_frame;

typedef struct record_walk {
    marked_text text;
    int32_t at;       // the record's start; afterwards its end, with the line end
    int32_t newlines; // counted up
    int32_t detail;   // for a fault: how many fields a CSV record has, or the place in JSON

    json_frame *frames;
    int32_t most_depth;
    uint8_t *seen; // gets a 1 for each state of `paths` that has a role and was met

    // Optional: a JSON string that is a row is decoded to `next_row` as it is checked, before it is taken.
    bool decodes;
    uint8_t *next_row;
} record_walk;

// Receives a wanted field, even if the record later proves malformed. `place` is a CSV column, or the depth in
// `frames`. Walks are inlined into their callers, and so is this.
typedef void (*field_taker)(void *context, field value, uint32_t role, int32_t place);

#ifdef __CUDACC__
#define WALK SHARED
#else
#define WALK static inline __attribute__((always_inline))
#endif
