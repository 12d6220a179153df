#include "host/read/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REFILL_BYTES = 128 << 10,
    MAGIC_BYTES = 4,
    PEEK_BYTES = 16 << 10, // one read then does for a small file
    STOP_CHECK_MS = 50,
    PIPE_BYTES = 1 << 20
};

typedef kws_status (*stage)(text_stream *self, char *to, size_t room, int patience, size_t *got, kws_error *error);

static kws_status system_failure(kws_error *error) {
    char text[128];
    return FAIL(error, KWS_ERROR_IO, "%s", strerror_r(errno, text, sizeof text));
}

size_t backlog_take(backlog *self, char *to, size_t room) {
    size_t size = MIN(room, self->bytes.size - self->at);
    if (size)
        memcpy(to, (char *)self->bytes.data + self->at, size);
    self->at += size;
    return size;
}

static kws_status refill(text_stream *self, backlog *log, stage source, size_t size, int patience, size_t *got,
                         kws_error *error) {
    size_t kept = log->bytes.size - log->at;
    TRY(buffer_reserve(&log->bytes, kept + size, error));
    char *data = log->bytes.data;
    memmove(data, data + log->at, kept);
    log->at = 0;
    log->bytes.size = kept;
    TRY(source(self, data + kept, size, patience, got, error));
    log->bytes.size += *got;
    return KWS_OK;
}

static flow flow_from(const backlog *log, char *to, size_t room) {
    return (flow){(char *)log->bytes.data + log->at, to, log->bytes.size - log->at, room};
}

static kws_status read_stored(text_stream *self, char *to, size_t room, int patience, size_t *got, kws_error *error) {
    *got = 0;
    while (!self->stored_ended) {
        if (self->stopped)
            return FAIL(error, KWS_ERROR_STOPPED, "stopped");
        struct pollfd watch = {.fd = self->descriptor, .events = POLLIN};
        if (self->file_size < 0 && poll(&watch, 1, patience == WAIT_FOREVER ? STOP_CHECK_MS : patience) <= 0) {
            if (patience != WAIT_FOREVER)
                break;
            continue;
        }
        ssize_t size = read(self->descriptor, to, room);
        if (size < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (size < 0)
            return system_failure(error);
        self->stored_bytes += size;
        bool at_known_end = (size_t)size < room && self->file_start + self->stored_bytes == self->file_size;
        self->stored_ended = size == 0 || at_known_end;
        *got = (size_t)size;
        break;
    }
    return KWS_OK;
}

static kws_status read_plain(text_stream *self, char *to, size_t room, int patience, size_t *got, kws_error *error) {
    if (!self->decompressor) {
        *got = backlog_take(&self->stored, to, room);
        if (!*got)
            TRY(read_stored(self, to, room, patience, got, error));
        self->plain_ended = !*got && self->stored_ended;
        return KWS_OK;
    }
    for (;;) {
        flow bytes = flow_from(&self->stored, to, room);
        TRY(decompress(self->decompressor, &bytes, error));
        self->stored.at = self->stored.bytes.size - bytes.available;
        *got = room - bytes.room;
        if (*got)
            return KWS_OK;
        if (bytes.available)
            continue;
        if (self->stored_ended) {
            self->plain_ended = true;
            return decompressor_finish(self->decompressor, error);
        }
        size_t fresh;
        TRY(refill(self, &self->stored, read_stored, REFILL_BYTES, patience, &fresh, error));
        if (!fresh && !self->stored_ended)
            return KWS_OK;
    }
}

static kws_status read_recoded(text_stream *self, char *to, size_t room, int patience, size_t *got, kws_error *error) {
    for (;;) {
        flow bytes = flow_from(&self->plain, to, room);
        bool invalid = iconv(self->recoder, &bytes.from, &bytes.available, &bytes.to, &bytes.room) == (size_t)-1 &&
                       errno == EILSEQ;
        self->plain.at = self->plain.bytes.size - bytes.available;
        if (self->plain_ended && !bytes.available) // some encodings hold a letter back, in case an accent follows
            (void)iconv(self->recoder, nullptr, nullptr, &bytes.to, &bytes.room);
        *got = room - bytes.room;
        if (*got)
            return KWS_OK;
        if (invalid || (self->plain_ended && bytes.available))
            return FAIL(error, KWS_ERROR_FORMAT, "the text is not valid %s", self->encoding);
        if (self->plain_ended)
            return KWS_OK;
        size_t fresh;
        TRY(refill(self, &self->plain, read_plain, REFILL_BYTES, patience, &fresh, error));
        if (!fresh && !self->plain_ended)
            return KWS_OK;
    }
}

kws_status stream_read(text_stream *self, char *to, size_t room, int patience, size_t *got, kws_error *error) {
    if (self->recodes) {
        TRY(read_recoded(self, to, room, patience, got, error));
    } else {
        *got = backlog_take(&self->plain, to, room);
        if (!*got)
            TRY(read_plain(self, to, room, patience, got, error));
    }
    self->ended = !*got && self->plain_ended;
    return KWS_OK;
}

// Reads enough to see a magic number. None holds a line feed, so a short first line from a pipe isn't kept waiting.
static kws_status peek(text_stream *self, backlog *log, stage source, size_t size, kws_error *error) {
    size_t got;
    do
        TRY(refill(self, log, source, size, WAIT_FOREVER, &got, error));
    while (got && log->bytes.size < MAGIC_BYTES && !memchr(log->bytes.data, '\n', log->bytes.size));
    return KWS_OK;
}

static void take_mark(text_stream *self) {
    static const struct {
        const char *bytes, *encoding;
        int size;
    } marks[] = {{"\xef\xbb\xbf", "UTF-8", 3},
                 {"\xff\xfe\0\0", "UTF-32LE", 4},
                 {"\0\0\xfe\xff", "UTF-32BE", 4},
                 {"\xff\xfe", "UTF-16LE", 2},
                 {"\xfe\xff", "UTF-16BE", 2}};
    for (size_t i = 0; i < COUNT_OF(marks) && !self->mark_size; i++) {
        size_t size = (size_t)marks[i].size;
        if (self->plain.bytes.size >= size && memcmp(self->plain.bytes.data, marks[i].bytes, size) == 0) {
            self->encoding = marks[i].encoding;
            self->mark_size = marks[i].size;
            self->plain.at = size;
        }
    }
}

static kws_status open_recoder(text_stream *self, kws_error *error) {
    if (!self->encoding || strcasecmp(self->encoding, "UTF-8") == 0 || strcasecmp(self->encoding, "UTF8") == 0)
        return KWS_OK;
    self->recoder = iconv_open("UTF-8", self->encoding);
    self->recodes = self->recoder != (iconv_t)-1;
    if (!self->recodes)
        return FAIL(error, KWS_ERROR_ARGUMENT, "unknown encoding '%s' (iconv -l lists them)", self->encoding);
    return KWS_OK;
}

static kws_status open_descriptor(text_stream *self, const char *path, kws_error *error) {
    bool named = strcmp(path, "-") != 0;
    self->descriptor = named ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    self->owns_descriptor = named && self->descriptor >= 0;
    struct stat file;
    if (self->descriptor < 0 || fstat(self->descriptor, &file) != 0)
        return system_failure(error);
    if (S_ISREG(file.st_mode)) {
        self->file_start = named ? 0 : lseek(self->descriptor, 0, SEEK_CUR);
        self->file_size = self->file_start < 0 ? -1 : file.st_size;
    } else if (S_ISFIFO(file.st_mode)) {
        (void)fcntl(self->descriptor, F_SETPIPE_SZ, PIPE_BYTES); // a fast writer then fills whole batches
    }
    return KWS_OK;
}

kws_status stream_open(text_stream *self, const char *path, const char *encoding, bool verbatim, kws_error *error) {
    *self = (text_stream){.file_size = -1, .encoding = encoding};
    TRY(open_descriptor(self, path, error));
    TRY(peek(self, &self->stored, read_stored, PEEK_BYTES, error));
    compression kind = verbatim ? COMPRESSION_NONE : compression_in(self->stored.bytes.data, self->stored.bytes.size);
    if (kind != COMPRESSION_NONE)
        TRY(decompressor_new(kind, &self->decompressor, error));
    TRY(peek(self, &self->plain, read_plain, MAGIC_BYTES, error));
    if (!verbatim)
        take_mark(self);
    return open_recoder(self, error);
}

bool stream_is_seekable(const text_stream *self) {
    return self->file_size >= 0 && !self->decompressor && !self->recodes;
}

kws_status stream_read_at(const text_stream *self, char *to, int64_t size, int64_t offset, kws_error *error) {
    for (int64_t done = 0; done < size;) {
        ssize_t got = pread(self->descriptor, to + done, (size_t)(size - done), offset + done);
        if (got == 0)
            return FAIL(error, KWS_ERROR_IO, "the file shrank while it was being read");
        if (got < 0 && errno != EINTR)
            return system_failure(error);
        done += MAX(got, 0);
    }
    return KWS_OK;
}

void stream_close(text_stream *self) {
    if (self->owns_descriptor)
        (void)close(self->descriptor);
    if (self->recodes)
        (void)iconv_close(self->recoder);
    decompressor_free(self->decompressor);
    buffer_free(&self->stored.bytes);
    buffer_free(&self->plain.bytes);
}
