#include "host/pipeline/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/system.h"

enum {
    FILES_A_THREAD = 512 // measuring this many repays starting one
};

static void note_facts(listed_file *file, const struct stat *facts) {
    if (!S_ISREG(facts->st_mode))
        return;
    file->size = facts->st_size;
    file->device = facts->st_dev;
    file->inode = facts->st_ino;
}

static kws_status add_file(file_list *self, const char *path, int name_at, int failure, kws_error *error) {
    listed_file file = {.name_at = name_at, .failure = failure, .size = -1};
    TRY(buffer_reserve(&self->entries, self->entries.size + sizeof file, error));
    file.path = strdup(path);
    return file.path ? buffer_append(&self->entries, &file, sizeof file, error) : OUT_OF_MEMORY(error);
}

static int is_wanted(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static const char *slash_after(const char *folder) {
    return *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
}

static kws_status add_folder(file_list *self, const char *folder, int name_at, kws_error *error);

static kws_status add_entry(file_list *self, const char *folder, const struct dirent *entry, int name_at,
                            kws_error *error) {
    char *path;
    bool looks_like_stdin = !*folder && strcmp(entry->d_name, "-") == 0;
    if (asprintf(&path, "%s%s%s", looks_like_stdin ? "./" : folder, slash_after(folder), entry->d_name) < 0)
        return OUT_OF_MEMORY(error);
    struct stat facts = {.st_mode = DTTOIF(entry->d_type)};
    int failure = entry->d_type != DT_UNKNOWN || lstat(path, &facts) == 0 ? 0 : errno;
    kws_status status = KWS_OK;
    if (failure || S_ISREG(facts.st_mode))
        status = add_file(self, path, name_at, failure, error);
    else if (S_ISDIR(facts.st_mode))
        status = add_folder(self, path, name_at, error);
    free(path);
    return status;
}

static kws_status add_folder(file_list *self, const char *folder, int name_at, kws_error *error) {
    const char *path = *folder ? folder : ".";
    struct dirent **entries = nullptr;
    int count = scandir(path, &entries, is_wanted, by_name);
    kws_status status = count < 0 ? add_file(self, path, 0, errno ? errno : EIO, error) : KWS_OK;
    for (int i = 0; i < count; i++) {
        if (status == KWS_OK)
            status = add_entry(self, folder, entries[i], name_at, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

typedef struct measuring {
    listed_file *files;
    size_t count;
    int parts;
} measuring;

static void measure_part(void *context, int part) {
    const measuring *self = context;
    for (size_t i = self->count * part / self->parts; i < self->count * (part + 1) / self->parts; i++) {
        listed_file *file = &self->files[i];
        struct stat facts;
        if (file->failure)
            continue;
        if (lstat(file->path, &facts) == 0)
            note_facts(file, &facts);
        else
            file->failure = errno;
    }
}

// Asking for the size of a small file is a third of the cost of scanning it, so threads share that too.
static kws_status add_tree(file_list *self, const char *folder, kws_error *error) {
    size_t first = file_count(self);
    self->walked = true;
    TRY(add_folder(self, folder, strlen(folder) + strlen(slash_after(folder)), error));
    size_t count = file_count(self) - first;
    if (!count)
        return KWS_OK;
    int repaid = MIN(count / FILES_A_THREAD, MOST_PARTS);
    measuring job = {file_at(self, first), count, repaid < 2 ? 1 : allowed_threads(self->threads, repaid)};
    run_parts(measure_part, &job, job.parts);
    return KWS_OK;
}

kws_status file_list_add(file_list *self, const char *path, bool recursive, kws_error *error) {
    struct stat facts;
    int result = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &facts) : stat(*path || !recursive ? path : ".", &facts);
    if (result != 0)
        return add_file(self, path, 0, errno ? errno : EIO, error);
    bool is_folder = S_ISDIR(facts.st_mode);
    if (is_folder && recursive && strcmp(path, "-") != 0)
        return add_tree(self, path, error);
    const char *slash = strrchr(path, '/');
    TRY(add_file(self, path, slash ? slash + 1 - path : 0, is_folder ? EISDIR : 0, error));
    note_facts(file_at(self, file_count(self) - 1), &facts);
    return KWS_OK;
}

int64_t file_list_bytes(const file_list *self) {
    int64_t total = 0;
    for (size_t i = 0; i < file_count(self); i++) {
        const listed_file *file = file_at(self, i);
        if (file->size < 0 && !file->failure)
            return -1;
        total += MAX(file->size, 0);
    }
    return total;
}

void file_list_free(file_list *self) {
    for (size_t i = 0; i < file_count(self); i++)
        free(file_at(self, i)->path);
    buffer_free(&self->entries);
}
