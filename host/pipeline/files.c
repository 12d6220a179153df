#include "host/pipeline/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static kws_status add_file(file_list *self, const char *path, int name_at, const struct stat *facts, int failure,
                           kws_error *error) {
    listed_file file = {.name_at = name_at, .failure = failure, .size = -1};
    if (!failure && facts && S_ISREG(facts->st_mode)) {
        file.size = facts->st_size;
        file.device = facts->st_dev;
        file.inode = facts->st_ino;
    }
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

static kws_status add_entry(file_list *self, int descriptor, const char *folder, const char *name, int name_at,
                            kws_error *error) {
    char *path;
    bool looks_like_stdin = !*folder && strcmp(name, "-") == 0;
    if (asprintf(&path, "%s%s%s", looks_like_stdin ? "./" : folder, slash_after(folder), name) < 0)
        return OUT_OF_MEMORY(error);
    struct stat facts;
    int failure = fstatat(descriptor, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 ? 0 : errno;
    kws_status status = KWS_OK;
    if (failure || S_ISREG(facts.st_mode))
        status = add_file(self, path, name_at, &facts, failure, error);
    else if (S_ISDIR(facts.st_mode))
        status = add_folder(self, path, name_at, error);
    free(path);
    return status;
}

static kws_status add_folder(file_list *self, const char *folder, int name_at, kws_error *error) {
    const char *path = *folder ? folder : ".";
    struct dirent **entries = NULL;
    int descriptor = open(path, O_PATH | O_CLOEXEC);
    int count = descriptor < 0 ? -1 : scandir(path, &entries, is_wanted, by_name);
    kws_status status = count < 0 ? add_file(self, path, 0, NULL, errno ? errno : EIO, error) : KWS_OK;
    for (int i = 0; i < count; i++) {
        if (status == KWS_OK)
            status = add_entry(self, descriptor, folder, entries[i]->d_name, name_at, error);
        free(entries[i]);
    }
    free(entries);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

kws_status file_list_add(file_list *self, const char *path, bool recursive, kws_error *error) {
    struct stat facts;
    int result = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &facts) : stat(*path || !recursive ? path : ".", &facts);
    if (result != 0)
        return add_file(self, path, 0, NULL, errno ? errno : EIO, error);
    bool is_folder = S_ISDIR(facts.st_mode);
    if (is_folder && recursive && strcmp(path, "-") != 0) {
        self->walked = true;
        return add_folder(self, path, strlen(path) + strlen(slash_after(path)), error);
    }
    const char *slash = strrchr(path, '/');
    return add_file(self, path, slash ? slash + 1 - path : 0, &facts, is_folder ? EISDIR : 0, error);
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
