// A thread marks each 64-byte chunk and works out its map from CSV state to CSV state. A scan composes the maps, which
// tells each chunk which of its line ends are outside quotes. A thread then walks each record to count its rows and,
// if it has several, again after another scan to place them. Last, a few lanes copy and unescape each row.
#include "device/records.h"

#include <cub/device/device_scan.cuh>
#include <cuda/std/functional>
#include <initializer_list>
#include <stdlib.h>

#include "automaton/csv.h"
#include "automaton/unescape.h"
#include "device/kernel.cuh"

enum {
    MOST_RECORD_BYTES = 1 << 20,
    MOST_DEPTH = 32,
    THICK_RUN = 4, // a row is thick with escapes if decoding drops a byte for this many that it keeps
    THICK_LANES = 2
};

// What a stretch of text holds. A stretch is a record or a blank line.
struct alignas(16) tally {
    int32_t records, rows, bytes, newlines;
};

DEVICE tally operator+(tally a, tally b) {
    return {a.records + b.records, a.rows + b.rows, a.bytes + b.bytes, a.newlines + b.newlines};
}

struct compose_maps {
    __device__ uint8_t operator()(uint8_t first, uint8_t then) const {
        return (uint8_t)csv_compose(first, then);
    }
};

// What the host waits for. Kernels write it straight into pinned memory.
struct report {
    tally total;
    int32_t stretches;
    bool declined, open_line; // the text's last line has no line end
};

struct gpu_indexer {
    gpu_buffer by_chunk, by_stretch, by_row, scan_memory, result;
};

// One call's arguments and arrays, as every kernel takes them.
struct indexing {
    record_format format;
    marked_text text;
    int32_t chunks, stretches;
    uint64_t *marks, *ends;
    uint8_t *maps, *seen, *row_text;
    int32_t *end_counts, *starts, *offsets;
    tally *tallies;
    record_span *spans;
    field *last_fields, *fields; // by stretch, and by row
    report *result;
};

// ---- Finding the records ----

// Runs all four states over a chunk at once. Gives its map, and the record ends that it has if entered in `state`.
DEVICE uint32_t run_chunk(const indexing &job, int32_t chunk, uint64_t marks, uint32_t state, uint64_t *ends) {
    const uint8_t *bytes = job.text.bytes + 64 * (int64_t)chunk;
    uint32_t map = CSV_NOTHING;
    int32_t after = 0;
    *ends = 0;
    for (; marks; marks &= marks - 1) {
        int32_t at = lowest_mark(marks);
        if (64 * chunk + at == job.text.size)
            break;
        if (job.format.quoted) {
            map = csv_compose(at > after ? csv_compose(map, CSV_TEXT) : map, csv_byte_map(&job.format, bytes[at]));
            after = at + 1;
        }
        if (bytes[at] == job.format.newline && csv_apply(map, state) == CSV_START)
            *ends |= 1ULL << at;
    }
    return after < 64 ? csv_compose(map, CSV_TEXT) : map;
}

static __global__ void mark_chunks(indexing job) {
    int64_t chunk = thread_id();
    if (chunk >= job.chunks)
        return;
    mark_rule rule = format_marks(&job.format);
    uint64_t marks = 0, ends;
    for (int i = 0; i < 4; i++) {
        uint4 bytes = __ldg((const uint4 *)job.text.bytes + 4 * chunk + i);
        uint32_t bits = mark_four(rule, bytes.x) | mark_four(rule, bytes.y) << 4 | mark_four(rule, bytes.z) << 8 |
                        mark_four(rule, bytes.w) << 12;
        marks |= (uint64_t)bits << 16 * i;
    }
    if (chunk == job.chunks - 1)
        marks = mark_end(marks, job.text.size);
    job.marks[chunk] = marks;
    if (job.format.quoted)
        job.maps[chunk] = (uint8_t)run_chunk(job, chunk, marks, CSV_START, &ends);
}

// The text's last byte always ends a stretch, even without a line end or inside quotes.
static __global__ void find_ends(indexing job) {
    int64_t chunk = thread_id();
    if (chunk >= job.chunks)
        return;
    uint32_t state = job.format.quoted && chunk ? csv_apply(job.maps[chunk - 1], CSV_START) : (uint32_t)CSV_START;
    uint64_t ends;
    (void)run_chunk(job, chunk, job.marks[chunk], state, &ends);
    int32_t last = job.text.size - 1;
    if (chunk == last / 64)
        ends |= 1ULL << last % 64;
    job.ends[chunk] = ends;
    job.end_counts[chunk] = __popcll(ends);
}

static __global__ void list_starts(indexing job) {
    int64_t chunk = thread_id();
    if (chunk >= job.chunks)
        return;
    int32_t stretch = chunk ? job.end_counts[chunk - 1] : 0;
    if (!chunk)
        job.starts[0] = 0;
    for (uint64_t ends = job.ends[chunk]; ends; ends &= ends - 1)
        job.starts[++stretch] = 64 * (int32_t)chunk + lowest_mark(ends) + 1;
}

// ---- Walking them ----

struct placing {
    tally sum;
    field *fields; // null while counting
    int32_t *offsets;
    field last;
};

WALK void place_field(void *context, field value, uint32_t role, int32_t) {
    placing *self = (placing *)context;
    if (!(role & ROLE_ROW))
        return;
    self->sum.bytes += value.size;
    self->last = value;
    if (self->fields) {
        self->fields[self->sum.rows] = value;
        self->offsets[self->sum.rows + 1] = self->sum.bytes;
    }
    self->sum.rows++;
}

template <bool JSON>
DEVICE record_fault walk_stretch(const indexing &job, int32_t start, placing *rows) {
    json_frame frames[JSON ? MOST_DEPTH : 1];
    record_walk walk = {job.text, start, 0, 0, frames, MOST_DEPTH, job.seen};
    record_fault fault =
        JSON ? json_walk(&job.format, &walk, place_field, rows) : csv_walk(&job.format, &walk, place_field, rows);
    rows->sum.newlines += walk.newlines;
    return fault;
}

template <bool JSON>
static __global__ void count_rows(const __grid_constant__ indexing job) {
    int64_t stretch = thread_id();
    if (stretch >= job.stretches)
        return;
    int32_t start = job.starts[stretch];
    placing rows = {};
    bool too_long = job.starts[stretch + 1] - start > MOST_RECORD_BYTES;
    record_fault fault = too_long ? FAULT_NONE : walk_stretch<JSON>(job, start, &rows);
    if (too_long || (fault && fault != FAULT_BLANK))
        job.result->declined = true;
    rows.sum.records = !fault;
    job.tallies[stretch] = rows.sum;
    job.last_fields[stretch] = rows.last;
    if (!stretch)
        job.result->open_line = job.text.bytes[job.text.size - 1] != job.format.newline;
}

template <bool JSON>
static __global__ void place_rows(const __grid_constant__ indexing job) {
    int64_t stretch = thread_id();
    if (stretch >= job.stretches)
        return;
    tally before = stretch ? job.tallies[stretch - 1] : tally{}, after = job.tallies[stretch];
    int32_t start = job.starts[stretch];
    if (!stretch)
        job.offsets[0] = 0;
    if (after.records > before.records)
        job.spans[before.records] = {start, job.starts[stretch + 1], before.newlines, before.rows};
    placing rows = {before, job.fields, job.offsets};
    if (after.rows == before.rows + 1)
        place_field(&rows, job.last_fields[stretch], ROLE_ROW, 0);
    else if (after.rows > before.rows)
        (void)walk_stretch<JSON>(job, start, &rows);
}

// ---- Gathering the rows ----

// All of a row's lanes decode each of its escapes, so rows that are thick with them get fewer, in a launch of their
// own.
static __global__ void gather_rows(indexing job, int32_t rows, bool thick) {
    int64_t row = (int64_t)blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows)
        return;
    field value = job.fields[row];
    if ((value.end - value.start - value.size > value.size / THICK_RUN) == thick)
        unescape(&job.text, value, job.row_text + job.offsets[row]);
}

// ---- The host's side ----

template <class T, class Operation = cuda::std::plus<>>
static kws_status scan(gpu_indexer *self, T *items, int32_t count, cudaStream_t stream, kws_error *error,
                       Operation operation = {}) {
    size_t size = 0;
    auto run = [&](void *memory) {
        return gpu_check(cub::DeviceScan::InclusiveScan(memory, size, items, items, operation, count, stream),
                         "index records", error);
    };
    TRY(run(nullptr));
    TRY(gpu_reserve(&self->scan_memory, size, error));
    return run(self->scan_memory.data);
}

static kws_status prepare(gpu_indexer *self, const record_format *format, indexing *job, cudaStream_t stream,
                          kws_error *error) {
    size_t roles = format->role_count, edges = format->paths ? roles * 256 : 0;
    uint8_t *role_table = nullptr;
    uint16_t *path_table = nullptr;
    auto carve = [&](carver &memory) {
        memory.take(&role_table, roles);
        memory.take(&path_table, edges);
        memory.take(&job->seen, roles);
        memory.take(&job->marks, job->chunks);
        memory.take(&job->maps, job->chunks);
        memory.take(&job->ends, job->chunks);
        memory.take(&job->end_counts, job->chunks);
    };
    TRY(reserve_pieces(&self->by_chunk, carve, error));
    TRY(gpu_reserve(&self->result, sizeof(report), error));
    job->result = (report *)self->result.data;
    *job->result = {};
    job->text.marks = job->marks;
    job->format.roles = role_table;
    job->format.paths = edges ? path_table : nullptr;
    if (edges) {
        TRY(gpu_copy(path_table, format->paths, edges * sizeof(uint16_t), stream, error));
        TRY(gpu_fill(job->seen, 0, roles, stream, error));
    }
    return roles ? gpu_copy(role_table, format->roles, roles, stream, error) : KWS_OK;
}

static kws_status find_stretches(gpu_indexer *self, indexing *job, cudaStream_t stream, kws_error *error) {
    launch_shape chunks = thread_each(job->chunks, stream);
    TRY(launch(mark_chunks, chunks, error, *job));
    if (job->format.quoted)
        TRY(scan(self, job->maps, job->chunks, stream, error, compose_maps{}));
    TRY(launch(find_ends, chunks, error, *job));
    TRY(scan(self, job->end_counts, job->chunks, stream, error));
    TRY(gpu_copy(&job->result->stretches, job->end_counts + job->chunks - 1, sizeof(int32_t), stream, error));
    TRY(gpu_stream_wait(stream, error));
    job->stretches = job->result->stretches;
    auto carve = [&](carver &memory) {
        memory.take(&job->starts, job->stretches + 1LL);
        memory.take(&job->tallies, job->stretches);
        memory.take(&job->last_fields, job->stretches);
    };
    TRY(reserve_pieces(&self->by_stretch, carve, error));
    return launch(list_starts, chunks, error, *job);
}

static kws_status count_stretches(gpu_indexer *self, indexing *job, cudaStream_t stream, kws_error *error) {
    TRY(launch(job->format.json ? count_rows<true> : count_rows<false>, thread_each(job->stretches, stream), error,
               *job));
    TRY(scan(self, job->tallies, job->stretches, stream, error));
    TRY(gpu_copy(&job->result->total, job->tallies + job->stretches - 1, sizeof(tally), stream, error));
    return gpu_stream_wait(stream, error);
}

// Blocks of 256 threads, of which `lanes` share a row.
static launch_shape lanes_each(int32_t rows, uint32_t lanes, cudaStream_t stream) {
    dim3 block(lanes, 256 / lanes);
    return {MAX(divide_up(rows, block.y), 1), block, 0, stream};
}

static kws_status fill_rows(gpu_indexer *self, indexing *job, tally total, cudaStream_t stream, kws_error *error) {
    auto carve = [&](carver &memory) {
        memory.take(&job->spans, total.records);
        memory.take(&job->fields, total.rows);
        memory.take(&job->offsets, total.rows + 1LL);
        memory.take(&job->row_text, total.bytes);
    };
    TRY(reserve_pieces(&self->by_row, carve, error));
    if (!job->stretches)
        return gpu_fill(job->offsets, 0, sizeof(int32_t), stream, error);
    TRY(launch(job->format.json ? place_rows<true> : place_rows<false>, thread_each(job->stretches, stream), error,
               *job));
    uint32_t lanes = 4;
    while (lanes < WARP && total.bytes / (int32_t)(32 * lanes) > total.rows)
        lanes *= 2;
    TRY(launch(gather_rows, lanes_each(total.rows, THICK_LANES, stream), error, *job, total.rows, true));
    return launch(gather_rows, lanes_each(total.rows, lanes, stream), error, *job, total.rows, false);
}

kws_status gpu_index_records(gpu_indexer *self, const record_format *format, const void *text, int64_t size,
                             void *stream, gpu_index *index, kws_error *error) {
    cudaStream_t queue = (cudaStream_t)stream;
    indexing job = {*format, {(const uint8_t *)text, nullptr, (int32_t)size}, (int32_t)mark_words(size)};
    TRY(prepare(self, format, &job, queue, error));
    if (size) {
        TRY(find_stretches(self, &job, queue, error));
        TRY(count_stretches(self, &job, queue, error));
    }
    report result = *job.result;
    *index = {result.declined};
    if (result.declined)
        return KWS_OK;
    TRY(fill_rows(self, &job, result.total, queue, error));
    index->rows = {job.row_text, result.total.bytes, result.total.rows, job.offsets, nullptr, 32, KWS_MEMORY_DEVICE};
    index->spans = job.spans;
    index->count = result.total.records;
    index->lines = result.total.newlines + result.open_line;
    index->seen = job.seen;
    return KWS_OK;
}

kws_status gpu_indexer_new(gpu_indexer **made, kws_error *error) {
    *made = (gpu_indexer *)calloc(1, sizeof **made);
    if (!*made)
        return OUT_OF_MEMORY(error);
    (*made)->result.pinned = true;
    return KWS_OK;
}

void gpu_indexer_free(gpu_indexer *self) {
    if (!self)
        return;
    for (gpu_buffer *memory : {&self->by_chunk, &self->by_stretch, &self->by_row, &self->scan_memory, &self->result})
        gpu_release(memory);
    free(self);
}
