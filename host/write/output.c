#include "host/write/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COMPRESS_STEP = 1 << 20, // bounds the compressed bytes that wait in memory
    GATHERED_BYTES = 1 << 15,
    DRAFT_ATTEMPTS = 100
};

static kws_status system_failure(const output *self, kws_error *error) {
    return FAIL(error, KWS_ERROR_IO, "%s: %s", self->name, strerror(errno));
}

// The draft is a hidden file beside the target, as a rename cannot leave its file system.
static kws_status open_draft(output *self, const struct stat *replaced, kws_error *error) {
    if (!replaced)
        memcpy(self->target, self->name, sizeof self->target);
    else if (!realpath(self->name, self->target) || access(self->target, W_OK) != 0)
        return system_failure(self, error);
    const char *slash = strrchr(self->target, '/');
    int folder = slash ? (int)(slash + 1 - self->target) : 0;
    for (int attempt = 0; attempt < DRAFT_ATTEMPTS; attempt++) {
        if (snprintf(self->draft, sizeof self->draft, "%.*s.kwscan-%d-%d.part", folder, self->target, getpid(),
                     attempt) >= (int)sizeof self->draft) {
            errno = ENAMETOOLONG;
            return system_failure(self, error);
        }
        mode_t mode = replaced ? replaced->st_mode & 0777 : 0666;
        self->descriptor = open(self->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (self->descriptor >= 0 || errno != EEXIST)
            break;
    }
    if (self->descriptor < 0)
        return system_failure(self, error);
    self->has_draft = true;
    if (replaced)
        (void)fchmod(self->descriptor, replaced->st_mode & 0777); // gives back what the umask took, where it can
    return KWS_OK;
}

static kws_status open_path(output *self, kws_error *error) {
    struct stat facts, standard;
    if (stat(self->name, &facts) != 0)
        return errno == ENOENT ? open_draft(self, nullptr, error) : system_failure(self, error);
    if (fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == facts.st_dev && standard.st_ino == facts.st_ino)
        self->descriptor = dup(STDOUT_FILENO);
    else if (S_ISREG(facts.st_mode))
        return open_draft(self, &facts, error);
    else
        self->descriptor = open(self->name, O_WRONLY | O_CLOEXEC);
    return self->descriptor < 0 ? system_failure(self, error) : KWS_OK;
}

kws_status output_open(output *self, const char *path, int threads, kws_error *error) {
    bool standard = !path || strcmp(path, "-") == 0;
    if (snprintf(self->name, sizeof self->name, "%s", standard ? "standard output" : path) >= (int)sizeof self->name)
        return FAIL(error, KWS_ERROR_IO, "%.200s...: %s", path, strerror(ENAMETOOLONG));
    self->descriptor = STDOUT_FILENO;
    if (!standard)
        TRY(open_path(self, error));
    self->is_open = true;
    self->size = self->stored = 0;
    self->mid_line = self->wants_new_line = false;
    struct stat facts;
    self->is_file = fstat(self->descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
    self->is_terminal = !self->is_file && isatty(self->descriptor);
    compression kind = standard ? COMPRESSION_NONE : compression_of(path, nullptr);
    if (kind == COMPRESSION_NONE)
        return KWS_OK;
    return compressor_new(kind, threads, &self->compressor, error);
}

static kws_status write_all(output *self, const char *bytes, size_t size, kws_error *error) {
    while (size > 0) {
        ssize_t written = write(self->descriptor, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return FAIL(error, KWS_ERROR_IO, "%s: cannot write past byte %" PRId64 ": %s", self->name, self->stored,
                        strerror(errno));
        bytes += written;
        size -= written;
        self->stored += written;
    }
    return KWS_OK;
}

kws_status output_flush(output *self, kws_error *error) {
    size_t size = self->waiting.size;
    self->waiting.size = 0;
    return write_all(self, self->waiting.data, size, error);
}

static kws_status store(output *self, const char *bytes, size_t size, kws_error *error) {
    if (self->waiting.size + size > GATHERED_BYTES)
        TRY(output_flush(self, error));
    if (size < GATHERED_BYTES && (self->gathers || self->has_draft))
        return buffer_append(&self->waiting, bytes, size, error);
    return write_all(self, bytes, size, error);
}

static kws_status store_packed(output *self, const char *bytes, size_t size, bool last, kws_error *error) {
    self->packed.size = 0;
    TRY(compressor_add(self->compressor, bytes, size, last, &self->packed, error));
    return store(self, self->packed.data, self->packed.size, error);
}

static kws_status put(output *self, const char *bytes, size_t size, kws_error *error) {
    self->size += size;
    self->mid_line = bytes[size - 1] != '\n';
    if (!self->compressor)
        return store(self, bytes, size, error);
    for (size_t done = 0; done < size; done += COMPRESS_STEP)
        TRY(store_packed(self, bytes + done, MIN(size - done, COMPRESS_STEP), false, error));
    return KWS_OK;
}

kws_status output_write(output *self, const void *bytes, size_t size, kws_error *error) {
    if (size == 0)
        return KWS_OK;
    if (self->wants_new_line)
        TRY(output_end_line(self, error));
    return put(self, bytes, size, error);
}

void output_separate(output *self) {
    self->wants_new_line = true;
}

kws_status output_end_line(output *self, kws_error *error) {
    self->wants_new_line = false;
    return self->mid_line ? put(self, "\n", 1, error) : KWS_OK;
}

kws_status output_finish(output *self, kws_error *error) {
    if (!self->is_open)
        return KWS_OK;
    if (self->compressor)
        TRY(store_packed(self, nullptr, 0, true, error));
    TRY(output_flush(self, error));
    self->is_open = false;
    // A network file system may report a full disk only now.
    return self->descriptor != STDOUT_FILENO && close(self->descriptor) != 0 ? system_failure(self, error) : KWS_OK;
}

kws_status output_publish(output *self, kws_error *error) {
    if (self->has_draft && rename(self->draft, self->target) != 0)
        return system_failure(self, error);
    self->has_draft = false;
    return KWS_OK;
}

void output_remove_draft(output *self) {
    if (self->has_draft)
        unlink(self->draft);
}

void output_close(output *self) {
    if (self->is_open && !self->has_draft) // a run that failed still gives what came before the failure
        (void)output_flush(self, nullptr);
    if (self->is_open && self->descriptor != STDOUT_FILENO)
        close(self->descriptor);
    output_remove_draft(self);
    self->has_draft = false;
    self->is_open = false;
    compressor_free(self->compressor);
    self->compressor = nullptr;
    buffer_free(&self->packed);
    buffer_free(&self->waiting);
}
