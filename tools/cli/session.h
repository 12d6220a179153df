// What the commands that read inputs share: the files, the outputs, CSV headers, warnings, progress and --stats.
#pragma once

#include "host/pipeline/pipeline.h"
#include "host/write/table.h"
#include "tools/cli/options.h"

typedef struct session session;

// A command's part in a session. All but `scan` may be null, and they are called as those of pipeline_task are.
typedef struct session_hooks {
    size_t scratch_size;
    kws_status (*prepare)(session *self, input_source *source, kws_scanner *scanner, kws_error *error);
    kws_status (*scan)(const session *self, record_chunk *chunk, kws_error *error);
    kws_status (*skim)(const session *self, record_chunk *chunk, bool *done, kws_error *error);
    kws_status (*begin)(session *self, const input_source *source, kws_error *error);
    kws_status (*write)(session *self, text_span bytes, kws_error *error);          // in place of the main output
    kws_status (*end)(session *self, const input_source *source, kws_error *error); // unless the source failed
    kws_status (*conclude)(session *self, kws_error *error); // before each main output is finished
    void (*retire)(void *scratch);
} session_hooks;

struct session {
    // From main.
    const options *options;
    const kws_dictionary *dictionary;
    double began, compile_seconds;

    // From the command.
    const session_hooks *hooks;
    void *state;
    const table_layout *layout; // if it writes a table
    const char *extension;      // of its files under --out-dir, or null for the input's own

    // Fixed while the pipeline runs.
    file_list files;
    int64_t stored_bytes;
    bool to_terminal[STREAM_COUNT];
    table_writer *table;

    // These change in the order of the input.
    const input_source *source; // the last to begin, which lasts until its `end`
    bool output_begun, saw_csv;
    input_format copied_format; // of the records that share an output, or INPUT_AUTO before the first
    buffer header;              // the delimiter and the fields of the last CSV that was copied
    const char *header_file;    // which had them
    tally total;
    bool input_failed; // and has been reported
};

// The commands.
kws_status run_find(session *self, kws_error *error);
kws_status run_grep(session *self, kws_error *error);
kws_status run_count(session *self, kws_error *error);
kws_status run_redact(session *self, kws_error *error);
kws_status run_compile(session *self, kws_error *error);
kws_status run_inspect(session *self, kws_error *error);
kws_status run_bench(session *self, kws_error *error);

// Gives the session a command's part. `layout` is null unless it writes a table.
void session_use(session *self, const session_hooks *hooks, void *state, const table_layout *layout);
// Runs the hooks over the inputs, and publishes the outputs if all went well. A hook may end that early and well with
// KWS_ERROR_STOPPED.
kws_status session_run(session *self, kws_error *error);

kws_scanner_options scanner_options(const options *given);

// For the hooks that run in order.
kws_status write_bytes(stream_id stream, const void *bytes, size_t size, kws_error *error);
// These write users' text as it is, but to a terminal with its control characters escaped. The first is for `scan`.
kws_status chunk_write_text(const session *self, record_chunk *chunk, stream_id stream, const char *text, size_t size,
                            kws_error *error);
kws_status write_text(stream_id stream, const char *text, size_t size, kws_error *error);

// Starts an empty output with a byte-order mark, if the input had one.
kws_status copy_mark(stream_id stream, const input_facts *facts, kws_error *error);
// Fails if a source's records cannot join those before them in an output, or if its `path` promises another format.
kws_status check_kind_of_records(session *self, const input_source *source, const char *path, kws_error *error);
// Says whether a source's header should be copied to an output of records: it has one, and that is not there yet.
// Unless `may_differ`, it fails if another header is.
kws_status header_is_due(session *self, const input_source *source, bool may_differ, bool *due, kws_error *error);
