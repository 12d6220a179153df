// An input, cut into batches of whole records as UTF-8 text.
//
// Each thread has a batch. It claims the next part of the input under a lock of the caller's, then loads it and
// indexes it (records.h) without the lock. Only pipes and compressed or recoded inputs are read while the lock is held.
#pragma once

#include "automaton/buffer.h"

typedef enum input_format {
    INPUT_AUTO, // by the extension; an input that looks like something other than lines is refused
    INPUT_LINES,
    INPUT_CSV,
    INPUT_JSONL,
    INPUT_FILE
} input_format;

typedef enum header_choice {
    HEADER_AUTO, // as HEADER_YES, but input_facts says that it was assumed
    HEADER_YES,
    HEADER_NO
} header_choice;

// All zeros gives the defaults. The strings must outlive the input.
typedef struct input_options {
    input_format format;
    const char *encoding;       // an iconv name
    const char *const *columns; // names, numbers from 1 or JSON paths; none means all
    size_t column_count;
    const char *key; // a column to give with each record
    char delimiter;
    bool quote; // tab-separated fields may be quoted
    header_choice header;
    bool unchecked; // `invalid_start` is not wanted; finding it out takes longer than scanning a small file
} input_options;

typedef struct text_span {
    const char *bytes;
    int64_t size;
} text_span;

#define NO_DELIMITER '\n'

// What is known once an input is open. The pointers last until it is closed.
typedef struct input_facts {
    const char *name;    // the path, or "(standard input)"
    input_format format; // never INPUT_AUTO
    int64_t file_size;   // as stored, or -1 for a pipe
    bool had_mark;       // it began with a byte-order mark, which is in no batch
    bool wide_start;     // its first bytes look like UTF-16 that has no mark
    bool invalid_start;  // its first bytes are not valid UTF-8

    // The rest is for CSV. `title` and `header` are all the text before the first batch.
    char delimiter;
    char rival_delimiter;     // one that the first records fit too, NO_DELIMITER for a single column, or 0
    bool quoted;              // fields may be quoted
    text_span title;          // blank lines and titles above the header
    text_span header;         // with its line end; empty if there is none
    kws_rows header_rows;     // the header's fields, decoded
    bool header_assumed;      // neither an option nor a column's name says that the header is one
    bool titles_doubtful;     // they may as well be the records of a single column
    bool title_may_be_header; // so HEADER_YES may mean that line
    int64_t header_lines;     // the lines in `title` and `header`

    kws_rows title_rows;               // the titles' fields that are not blank, decoded
    const struct field *title_sources; // where each is in `title`
} input_facts;

#define BATCH_PADDING 64

// All zeros is an empty batch. Reuse it, for any input, to reuse its memory.
typedef struct input_batch {
    // Once loaded. The text may be empty, is under 2 GiB, and has BATCH_PADDING readable bytes after it.
    const char *text;
    int64_t size;
    int64_t stored_bytes; // of the file as stored, for a progress bar
    // If its status is not KWS_OK, the input breaks off at the line after this text, and later batches are void. The
    // message has neither the name nor the line.
    kws_error failure;

    // The reader's own.
    buffer memory;
    int64_t number, from, to;
} input_batch;

typedef struct input input;

// Opens a file, or standard input for "-", and reads as far as it takes to know the format and the header.
// Errors start with the name.
kws_status input_open(const char *path, const input_options *options, input **opened, kws_error *error);
const input_facts *input_describe(const input *self);

// A field of the header, from 0.
text_span header_field(const input_facts *facts, int64_t column);

// Claims about `size` bytes, or what a slow pipe has delivered. False at the end. One thread at a time.
bool input_claim(input *self, int64_t size, input_batch *batch);
// Must follow each claim at once, as the load of the next batch may wait for this one. Any number of threads.
void input_load(input *self, input_batch *batch);

// Whether a claim only sets a range, and so never reads or waits.
bool input_claims_at_once(const input *self);
// If all has been claimed, closes the file early and says so. Only once every batch is loaded. The facts stay.
bool input_release(input *self);

// From any thread: makes a claim that is waiting for a pipe, and all later ones, give false.
void input_stop(input *self);

// Fails if no JSON record that is indexed so far has one of the columns. The error starts with the name. Any thread.
kws_status input_check_columns(input *self, kws_error *error);

void input_close(input *self);
void input_batch_free(input_batch *batch);
