#include "tests/support/reading.h"

#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "automaton/rows.h"
#include "tests/support/memory.h"

static void check(bool holds, const char *condition) {
    if (!holds)
        FAIL_TEST("%s", condition);
}

#define CHECK(condition) check(condition, #condition)

void append_format(buffer *self, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    append(self, text, (size_t)size);
}

void append_gzip(buffer *self, const void *bytes, size_t size) {
    MUST(buffer_reserve(self, self->size + 2 * size + 1024, &error));
    struct isal_zstream *state = allocate(sizeof *state);
    isal_deflate_init(state);
    state->next_in = (uint8_t *)bytes;
    state->avail_in = (uint32_t)size;
    state->next_out = (uint8_t *)self->data + self->size;
    state->avail_out = (uint32_t)(2 * size + 1024);
    state->end_of_stream = 1;
    state->gzip_flag = IGZIP_GZIP_NO_HDR;
    struct isal_gzip_header header;
    isal_gzip_header_init(&header);
    header.name = "name";
    header.name_buf_len = 5;
    header.extra = (uint8_t *)"BC\2\0\0\0";
    header.extra_buf_len = header.extra_len = 6;
    CHECK(isal_write_gzip_header(state, &header) == 0 && isal_deflate(state) == COMP_OK);
    self->size = (size_t)(state->next_out - (uint8_t *)self->data);
    free(state);
}

void append_zstd(buffer *self, const void *bytes, size_t size) {
    size_t room = ZSTD_compressBound(size);
    MUST(buffer_reserve(self, self->size + room, &error));
    self->size += ZSTD_compress((char *)self->data + self->size, room, bytes, size, 1);
}

static char scratch_folder[] = P_tmpdir "/kwscan-test-XXXXXX";

static void remove_scratch_folder(void) {
    (void)rmdir(scratch_folder);
}

void enter_scratch_folder(void) {
    if (strstr(scratch_folder, "XXXXXX"))
        CHECK(mkdtemp(scratch_folder) && chdir(scratch_folder) == 0 && atexit(remove_scratch_folder) == 0);
}

void write_file(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    CHECK(file && (!size || fwrite(bytes, size, 1, file) == 1) && fclose(file) == 0);
}

typedef struct session {
    const reading *how;
    const char *bytes;
    size_t size;
    input *source;
    pthread_mutex_t claiming;
    int64_t claimed, line;
    _Atomic int64_t written; // batches
    _Atomic bool over;
    bool failed;
    buffer transcript;
} session;

// Waits until each piece is taken, so that the reader sees them one by one.
static void *drip(void *context) {
    const session *self = context;
    int pipe = open(self->how->name, O_WRONLY);
    for (size_t at = 0; at < self->size; at += (size_t)self->how->drip) {
        if (write(pipe, self->bytes + at, MIN(self->size - at, (size_t)self->how->drip)) < 0)
            break;
        for (int waiting; !self->over && ioctl(pipe, FIONREAD, &waiting) == 0 && waiting;)
            sched_yield();
    }
    close(pipe);
    return nullptr;
}

// Each character of the row must come from a stretch of the source that is itself or one escape, with no gaps.
static void check_source(const char *text, const field_view *view) {
    source_cursor cursor = {.text = text, .source = view->source};
    int64_t from = view->source.start, decoded = 0;
    CHECK(source_offset(&cursor, 0, false) == from);
    for (int64_t at = 1; at <= view->text.size; at++) {
        int64_t low = source_offset(&cursor, at, false), high = source_offset(&cursor, at, true);
        if (low != high) {
            CHECK(low == from && text[low] == '\\' && (view->text.bytes[at] & 0xc0) == 0x80);
            continue;
        }
        if (low - from == 1)
            CHECK(at - decoded == 1 && text[from] == view->text.bytes[decoded]);
        else
            CHECK(low > from && text[from] == (view->source.kind == FIELD_STRING ? '\\' : '"'));
        from = low;
        decoded = at;
    }
    CHECK(from == view->source.end);
}

static void write_record(session *self, record_index *index, const kws_rows *rows, const char *text, int64_t number) {
    record_span span = record_at(index, number);
    record_view view;
    MUST(record_open(index, number, &view, &error));
    CHECK(span.first_row + view.count ==
          (number + 1 < index->count ? record_at(index, number + 1).first_row : rows->count));
    append_format(&self->transcript, "%lld:", (long long)self->line + span.line);
    for (int64_t i = 0, row = span.first_row; i < view.count; i++, row++) {
        const field_view *cell = &view.fields[i];
        const char *scanned = (const char *)rows->bytes + row_start(rows, row);
        CHECK(row_end(rows, row) - row_start(rows, row) == cell->text.size);
        CHECK(memcmp(scanned, cell->text.bytes, (size_t)cell->text.size) == 0);
        CHECK(record_of_row(index, row, number / 3) == number);
        CHECK(span.start <= cell->source.start && cell->source.end <= span.end);
        check_source(text, cell);
        append_format(&self->transcript, " %.*s=[", (int)cell->column.size, cell->column.bytes);
        append(&self->transcript, scanned, (size_t)cell->text.size);
        append(&self->transcript, "]", 1);
    }
    if (view.key.bytes) {
        append(&self->transcript, " key=[", 6);
        append(&self->transcript, view.key.bytes, (size_t)view.key.size);
        append(&self->transcript, "]", 1);
    }
    append(&self->transcript, "\n", 1);
}

static void *fetch(const void *device, int64_t size) {
    void *copy = allocate((size_t)size + 1);
    transfer(KWS_MEMORY_DEVICE, copy, device, (size_t)size);
    return copy;
}

static void write_batch(session *self, record_index *index, const input_batch *batch) {
    kws_rows rows = index->rows;
    if (rows.memory == KWS_MEMORY_DEVICE) {
        rows.bytes = fetch(rows.bytes, rows.size);
        rows.offsets = fetch(rows.offsets, (rows.count + 1) * 4);
    }
    for (int64_t good = 0, bad = 0; good < index->count || bad < index->bad_count;) {
        kws_error why;
        record_span span = bad < index->bad_count ? bad_record_at(index, bad, &why) : (record_span){.start = INT32_MAX};
        if (good < index->count && record_at(index, good).start < span.start) {
            write_record(self, index, &rows, batch->text, good++);
        } else {
            append_format(&self->transcript, "%lld! %s\n", (long long)self->line + span.line, why.message);
            bad++;
        }
    }
    self->line += index->lines;
    self->failed = batch->failure.status != KWS_OK;
    if (self->failed)
        append_format(&self->transcript, "error: line %lld: %s\n", (long long)self->line, batch->failure.message);
    if (rows.memory == KWS_MEMORY_DEVICE) {
        free((void *)rows.bytes);
        free((void *)rows.offsets);
    }
}

static void *work(void *context) {
    session *self = context;
    bool on_gpu = self->how->device == KWS_DEVICE_CUDA;
    input_batch batch = {};
    record_index index = {};
    for (;;) {
        pthread_mutex_lock(&self->claiming);
        bool claimed = input_claim(self->source, self->how->batch_size, &batch);
        int64_t number = self->claimed++;
        pthread_mutex_unlock(&self->claiming);
        if (!claimed)
            break;
        input_load(self->source, &batch);
        MUST(on_gpu ? records_index_on_gpu(&index, self->source, &batch, 0, &error)
                    : records_index(&index, self->source, &batch, &error));
        if (on_gpu && self->how->gpu_must_index)
            CHECK(index.rows.memory == KWS_MEMORY_DEVICE);
        while (self->written != number)
            sched_yield();
        if (!self->failed)
            write_batch(self, &index, &batch);
        self->written++;
    }
    records_free(&index);
    input_batch_free(&batch);
    return nullptr;
}

static kws_status read_all(session *self, kws_error *error) {
    TRY(input_open(self->how->name, &self->how->options, &self->source, error));
    self->line = input_describe(self->source)->header_lines + 1;
    pthread_t helpers[8] = {};
    for (int i = 1; i < self->how->threads; i++)
        CHECK(pthread_create(&helpers[i], nullptr, work, self) == 0);
    work(self);
    for (int i = 1; i < self->how->threads; i++)
        pthread_join(helpers[i], nullptr);
    return self->failed ? KWS_OK : input_check_columns(self->source, error);
}

buffer read_transcript(const reading *how, const void *bytes, size_t size) {
    session self = {.how = how, .bytes = bytes, .size = size, .claiming = PTHREAD_MUTEX_INITIALIZER};
    enter_scratch_folder();
    pthread_t writer = 0;
    bool piped = how->drip;
    if (piped) {
        CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR && mkfifo(how->name, 0600) == 0);
        CHECK(pthread_create(&writer, nullptr, drip, &self) == 0);
    } else {
        write_file(how->name, bytes, size);
    }
    kws_error error;
    if (read_all(&self, &error))
        append_format(&self.transcript, "error: %s\n", error.message);
    input_close(self.source);
    self.over = true;
    if (piped)
        pthread_join(writer, nullptr);
    CHECK(unlink(how->name) == 0);
    append(&self.transcript, "", 1);
    self.transcript.size--;
    return self.transcript;
}
