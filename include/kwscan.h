/* kwscan: find which of many keywords occur where in a dataset of rows, on a GPU or the CPU.
 *
 * Compile keywords into a dictionary, make a scanner for each thread, and give it rows. Every device, engine and
 * thread count gives the same results. The library keeps no global state, prints nothing and never exits. */
#ifndef KWSCAN_H
#define KWSCAN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KWS_API __attribute__((visibility("default")))

/* The library's version, such as "0.1.0". */
KWS_API const char *kws_version(void);

/* ---- Limits: the largest values that are accepted ---- */

#define KWS_MAX_KEYWORD_BYTES 65536
#define KWS_MAX_KEYWORDS 50000000
#define KWS_MAX_ROW_BYTES 1073741824

/* ---- Errors ---- */

typedef enum kws_status {
    KWS_OK = 0,
    KWS_ERROR_ARGUMENT,      /* a call or a combination of options that cannot work */
    KWS_ERROR_KEYWORD,       /* a bad keyword */
    KWS_ERROR_RULE,          /* a rule that does not parse, or names an unknown label */
    KWS_ERROR_ROWS,          /* offsets that descend or leave the buffer */
    KWS_ERROR_LIMIT,         /* past one of the limits above */
    KWS_ERROR_MEMORY,        /* host memory ran out */
    KWS_ERROR_NO_DEVICE,     /* no usable GPU, or a build without CUDA */
    KWS_ERROR_DEVICE_MEMORY, /* GPU memory ran out */
    KWS_ERROR_DEVICE,        /* any other CUDA failure */
    KWS_ERROR_IO,            /* a file could not be read or written */
    KWS_ERROR_FORMAT,        /* a file's contents are malformed or damaged */
    KWS_ERROR_STOPPED        /* the caller's callback asked to stop */
} kws_status;

/* Every call that can fail takes one of these last, or NULL, and fills it only on failure. */
typedef struct kws_error {
    kws_status status;
    char message[508]; /* one line that names the cause */
} kws_error;

/* ---- Dictionaries: immutable, and shared by any number of threads ---- */

/* A keyword's options: any of the flags, and at most one boundary. 0 matches exact bytes anywhere. */
enum {
    KWS_IGNORE_CASE = 1 << 0,
    KWS_NORMALIZE = 1 << 1,
    KWS_STRIP_ACCENTS = 1 << 2,
    KWS_COLLAPSE_SPACE = 1 << 3,
    KWS_WILDCARD = 1 << 4,
    KWS_REGEX = 1 << 5, /* a POSIX extended regular expression; of the flags above, only KWS_IGNORE_CASE goes with it */
    KWS_BOUNDARY_WORD = 1 << 8,
    KWS_BOUNDARY_WORD_START = 1 << 9,
    KWS_BOUNDARY_ROW = 1 << 10,
    KWS_BOUNDARY_DOMAIN = 1 << 11
};

typedef enum kws_match {
    KWS_MATCH_ALL = 0,
    KWS_MATCH_LEFTMOST_LONGEST,
    KWS_MATCH_LEFTMOST_FIRST
} kws_match;

typedef struct kws_builder kws_builder;
typedef struct kws_dictionary kws_dictionary;

/* Compiles keywords that share their options. With `lengths` NULL, they are C strings. */
KWS_API kws_status kws_compile(const char *const *keywords, const size_t *lengths, size_t count, uint32_t options,
                               kws_dictionary **dictionary, kws_error *error);

/* A builder takes keywords one at a time, each with its own label and options, and copies what it is given.
 * Ids run from 0 in the order added. A NULL label is "keyword". An empty keyword never matches. */
KWS_API kws_status kws_builder_new(kws_builder **builder, kws_error *error);
KWS_API kws_status kws_builder_add(kws_builder *builder, const char *keyword, size_t length, const char *label,
                                   uint32_t options, kws_error *error);
/* A match that lies wholly inside a match of this phrase is dropped. */
KWS_API kws_status kws_builder_allow(kws_builder *builder, const char *phrase, size_t length, uint32_t options,
                                     kws_error *error);
/* Moves the keywords into a new dictionary, and leaves the builder empty. */
KWS_API kws_status kws_builder_compile(kws_builder *builder, kws_match match, kws_dictionary **dictionary,
                                       kws_error *error);
KWS_API void kws_builder_free(kws_builder *builder);

/* Free a dictionary after its scanners and rules. Every free function accepts NULL. */
KWS_API void kws_dictionary_free(kws_dictionary *dictionary);

/* A keyword as it was added. The pointers live as long as the dictionary. */
typedef struct kws_keyword {
    const char *bytes; /* with no NUL after them */
    size_t length;
    const char *label;
    int32_t label_id; /* labels are numbered from 0 in order of first use */
    uint32_t options;
} kws_keyword;

KWS_API int32_t kws_keyword_count(const kws_dictionary *dictionary);
KWS_API kws_keyword kws_keyword_at(const kws_dictionary *dictionary, int32_t keyword_id);
KWS_API int32_t kws_label_count(const kws_dictionary *dictionary);
KWS_API const char *kws_label_at(const kws_dictionary *dictionary, int32_t label_id);

/* 0 for a keyword that is empty or folds to nothing, and so never matches. */
KWS_API int kws_keyword_can_match(const kws_dictionary *dictionary, int32_t keyword_id);

/* ---- Dictionary files: keywords, labels, options and tables, which any later release can load ---- */

/* The file appears only once it is complete. */
KWS_API kws_status kws_dictionary_save(const kws_dictionary *dictionary, const char *path, kws_error *error);
/* Maps the file into memory. Replace the file, as kws_dictionary_save does, but don't write into it while in use. */
KWS_API kws_status kws_dictionary_load(const char *path, kws_dictionary **dictionary, kws_error *error);

/* The same bytes as the file's, in memory that the caller releases with free(). */
KWS_API kws_status kws_dictionary_to_bytes(const kws_dictionary *dictionary, void **bytes, size_t *size,
                                           kws_error *error);
/* Copies the bytes. */
KWS_API kws_status kws_dictionary_from_bytes(const void *bytes, size_t size, kws_dictionary **dictionary,
                                             kws_error *error);

/* ---- Rules: conditions on a row's events, such as "payment and count(urgency) > 1" ---- */

typedef struct kws_rule kws_rule;

KWS_API kws_status kws_rule_parse(const kws_dictionary *dictionary, const char *text, kws_rule **rule,
                                  kws_error *error);
KWS_API void kws_rule_free(kws_rule *rule);

/* ---- Rows ---- */

typedef enum kws_memory {
    KWS_MEMORY_HOST = 0,
    KWS_MEMORY_DEVICE
} kws_memory;

/* Arrow's string-view layout: 16 bytes for each row, which hold its text or point into one of the buffers. */
typedef struct kws_views {
    const void *views;
    const void *const *buffers;
    const int64_t *buffer_sizes;
    int64_t buffer_count;
} kws_views;

/* Borrowed rows in Arrow's layout: row i is bytes[offsets[i]] up to bytes[offsets[i + 1]]. Bitmaps have the lowest
 * bit first. `bytes` needs no alignment or padding. Zero the fields you don't use. */
typedef struct kws_rows {
    const void *bytes;
    int64_t size; /* of `bytes`: no row ends past it */
    int64_t count;
    const void *offsets;     /* count + 1 ascending values */
    const void *ends;        /* optional, for rows with gaps: row i ends at ends[i], and `offsets` has count values */
    int32_t offset_bits;     /* 32 or 64, for signed `offsets` and `ends` */
    kws_memory memory;       /* where all of these arrays are, and where results go */
    const uint8_t *validity; /* optional: a row whose bit is 0 is null, and is skipped */
    int64_t validity_offset; /* the bit of row 0 */
    const uint8_t *skip;     /* optional: a row whose bit is 1 is skipped */
    kws_views views;         /* optional, for host rows: takes the place of `bytes`, `size` and the offsets */
} kws_rows;

struct ArrowSchema;
struct ArrowArray;
struct ArrowDeviceArray;

/* Borrows an array of Arrow's C data interface: strings or binary, with 32- or 64-bit offsets or as views. */
KWS_API kws_status kws_rows_from_arrow(const struct ArrowSchema *schema, const struct ArrowArray *array, kws_rows *rows,
                                       kws_error *error);
/* The same for the device interface. For rows on a GPU, it waits on `stream` for the array's sync event and last
 * offset. Scan them with that stream, and with the array's device_id as `device_index`. */
KWS_API kws_status kws_rows_from_arrow_device(const struct ArrowSchema *schema, const struct ArrowDeviceArray *array,
                                              void *stream, kws_rows *rows, kws_error *error);

/* ---- Scanners: reusable working memory, for one thread at a time ---- */

typedef enum kws_device {
    KWS_DEVICE_AUTO = 0,
    KWS_DEVICE_CPU,
    KWS_DEVICE_CUDA
} kws_device;

typedef enum kws_engine {
    KWS_ENGINE_AUTO = 0,
    KWS_ENGINE_AC,
    KWS_ENGINE_PFAC,
    KWS_ENGINE_FILTER
} kws_engine;

typedef enum kws_offsets {
    KWS_OFFSETS_BYTES = 0,
    KWS_OFFSETS_CHARS /* a character is a code point, or one invalid byte */
} kws_offsets;

/* All zeros, or NULL, gives the defaults. */
typedef struct kws_scanner_options {
    kws_device device;
    int32_t device_index; /* which GPU */
    void *stream;         /* the cudaStream_t that work on device rows is queued on */
    kws_engine engine;
    kws_offsets offsets;
    int32_t threads;     /* for host rows; 0 is as many as the process may use */
    int32_t count_work;  /* nonzero to fill the work counters of kws_stats */
    int64_t batch_bytes; /* the most text that is worked on at once; 0 lets the library choose */
    /* Optional. It is asked on the calling thread between batches of host rows, and nonzero ends the scan with
     * KWS_ERROR_STOPPED. */
    int (*should_stop)(void *stop_context);
    void *stop_context;
} kws_scanner_options;

typedef struct kws_scanner kws_scanner;

KWS_API kws_status kws_scanner_new(const kws_dictionary *dictionary, const kws_scanner_options *options,
                                   kws_scanner **scanner, kws_error *error);
KWS_API void kws_scanner_free(kws_scanner *scanner);

/* Waits for the calls queued on device rows, and reports what they found wrong, such as bad offsets. */
KWS_API kws_status kws_scanner_wait(kws_scanner *scanner, kws_error *error);

/* Totals since the scanner was made. For device rows, they are current after kws_scanner_wait. */
typedef struct kws_stats {
    int64_t bytes, rows;
    int64_t gpu_bytes;       /* the part of `bytes` that a GPU scanned */
    int64_t engine_bytes[4]; /* by kws_engine: what each engine scanned */
    /* Work counters and times, filled only with `count_work`. */
    int64_t tiles, transitions, halo_bytes, candidates, accepted, overflowed_rows;
    double copy_seconds, kernel_seconds;
} kws_stats;

KWS_API kws_stats kws_scanner_stats(const kws_scanner *scanner);

/* ---- Scanning ----
 *
 * Results are in the same memory as the rows. On device rows, the calls that fill the caller's buffers only queue
 * work on the stream. Once the scanner has seen rows as large, they neither allocate nor synchronise, so a CUDA graph
 * can capture them. */

/* Events as columns, ordered by row, start, end, keyword_id. Offsets are half-open, and count from the row's start. */
typedef struct kws_events {
    int64_t count;
    int64_t *row;
    int32_t *keyword_id, *start, *end;
} kws_events;

/* Every event. The columns belong to the scanner, and last until its next call. Waits for the GPU. */
KWS_API kws_status kws_find(kws_scanner *scanner, const kws_rows *rows, kws_events *events, kws_error *error);

/* The first `room->count` events, in the caller's columns. `*total` gets the true number, however large. */
KWS_API kws_status kws_find_into(kws_scanner *scanner, const kws_rows *rows, const kws_events *room, int64_t *total,
                                 kws_error *error);

/* Every event of host rows, in order and in bounded memory, a batch at a time on the calling thread.
 * A nonzero return from `receive` ends the scan with KWS_ERROR_STOPPED. */
typedef int (*kws_receiver)(void *context, const kws_events *events);
KWS_API kws_status kws_find_each(kws_scanner *scanner, const kws_rows *rows, kws_receiver receive, void *context,
                                 kws_error *error);

enum {
    KWS_ROW_OK = 0,
    KWS_ROW_OVERFLOW = 1,
    KWS_ROW_SKIPPED = 2
};

/* The caller's buffers for `capacity` events a row. Row i's first events, in order, start at slot i * capacity.
 * Slots past a row's events are left as they were. */
typedef struct kws_bounded {
    int64_t capacity;
    int32_t *keyword_id, *start, *end; /* rows * capacity each */
    int64_t *count;                    /* for each row, its true number of events */
    uint8_t *code;                     /* for each row, a KWS_ROW_ value */
} kws_bounded;

KWS_API kws_status kws_find_bounded(kws_scanner *scanner, const kws_rows *rows, const kws_bounded *bounded,
                                    kws_error *error);

/* One bit a row, in (count + 7) / 8 bytes: whether `rule` holds or, if it is NULL, whether anything matches.
 * Skipped rows and the last byte's spare bits get 0. */
KWS_API kws_status kws_contains(kws_scanner *scanner, const kws_rows *rows, const kws_rule *rule, uint8_t *bits,
                                kws_error *error);

/* The number of events of each row, and of each keyword. Both overwrite `counts`. */
KWS_API kws_status kws_count_by_row(kws_scanner *scanner, const kws_rows *rows, int64_t *counts, kws_error *error);
KWS_API kws_status kws_count_by_keyword(kws_scanner *scanner, const kws_rows *rows, int64_t *counts, kws_error *error);

/* Copies host rows, with each run of overlapping matches replaced. In `replacement`, "{label}" stands for the label of
 * the run's longest match. Null rows come out empty, and rows marked in `skip` unchanged. The result shares the rows'
 * validity. Its bytes and 64-bit offsets belong to the scanner, and last until it next redacts. */
KWS_API kws_status kws_redact(kws_scanner *scanner, const kws_rows *rows, const char *replacement, kws_rows *redacted,
                              kws_error *error);

/* Makes a row of each line in a buffer, without its LF or CRLF. A last line needs no line end. The offsets belong to
 * the scanner, and last until it next splits lines. Waits for the GPU. */
KWS_API kws_status kws_split_lines(kws_scanner *scanner, const void *bytes, int64_t size, kws_memory memory,
                                   kws_rows *rows, kws_error *error);

#ifdef __cplusplus
}
#endif
#endif
