#include "tools/cli/destinations.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/write/table.h"

// A file that exists is known by its inode. One that doesn't is known by its folder's and its name, or else its path.
typedef struct identity {
    dev_t device;
    ino_t inode;
    const char *name;
    char path[]; // for messages; `name` is its end
} identity;

static int compare_identities(const void *left, const void *right) {
    const identity *a = left, *b = right;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return strcmp(a->name, b->name);
}

// Adds an output to the tree `seen`, to which it must be new.
static kws_status note_file(void **seen, const struct stat *facts, const char *name, const char *path,
                            kws_error *error) {
    size_t length = strlen(path);
    identity *added = malloc(sizeof *added + length + 1);
    if (!added)
        return OUT_OF_MEMORY(error);
    *added = (identity){facts->st_dev, facts->st_ino, added->path + length - strlen(name)};
    memcpy(added->path, path, length + 1);
    identity *const *found = tsearch(added, seen, compare_identities);
    if (found && *found == added)
        return KWS_OK;
    free(added);
    return found ? FAIL(error, KWS_ERROR_ARGUMENT, "%s: two outputs would go to this file", path)
                 : OUT_OF_MEMORY(error);
}

static kws_status check_input(void **seen, dev_t device, ino_t inode, kws_error *error) {
    identity *const *found = tfind(&(identity){device, inode, ""}, seen, compare_identities);
    return found ? FAIL(error, KWS_ERROR_ARGUMENT, "%s: the output would overwrite an input", (*found)->path) : KWS_OK;
}

static kws_status check_list(void **seen, const char *path, kws_error *error) {
    struct stat facts;
    return stat(path, &facts) == 0 ? check_input(seen, facts.st_dev, facts.st_ino, error) : KWS_OK;
}

static kws_status note_output(void **seen, const char *path, kws_error *error) {
    struct stat facts;
    if (!path)
        return KWS_OK;
    if (strcmp(path, "-") == 0) {
        if (fstat(STDOUT_FILENO, &facts) != 0 || S_ISCHR(facts.st_mode))
            return KWS_OK;
        return note_file(seen, &facts, "", "standard output", error);
    }
    if (stat(path, &facts) == 0)
        return S_ISREG(facts.st_mode) ? note_file(seen, &facts, "", path, error) : KWS_OK;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (stat(folder, &facts) != 0)
        return note_file(seen, &(struct stat){}, path, path, error);
    return note_file(seen, &facts, name, path, error);
}

static kws_status check_inputs(void **seen, const options *given, const file_list *files, kws_error *error) {
    for (size_t i = 0; i < file_count(files); i++) {
        const listed_file *file = file_at(files, i);
        if (file->size >= 0)
            TRY(check_input(seen, file->device, file->inode, error));
    }
    const keyword_source *sources = given->sources.data;
    for (size_t i = 0; i < given->sources.size / sizeof *sources; i++) {
        if (sources[i].is_path)
            TRY(check_list(seen, sources[i].text, error));
    }
    for (size_t i = 0; i < text_count(&given->allow); i++)
        TRY(check_list(seen, text_at(&given->allow, i), error));
    return KWS_OK;
}

static kws_status check_all(void **seen, const options *given, const file_list *files, const char *extension,
                            kws_error *error) {
    TRY(note_output(seen, given->out || given->out_dir || given->quiet ? given->out : "-", error));
    TRY(note_output(seen, given->rest, error));
    TRY(note_output(seen, given->bad_records, error));
    for (size_t i = 0; given->out_dir && i < file_count(files); i++) {
        char path[PATH_MAX];
        if (file_at(files, i)->failure)
            continue;
        TRY(name_in_folder(given->out_dir, file_at(files, i), extension, path, error));
        TRY(note_output(seen, path, error));
    }
    return check_inputs(seen, given, files, error);
}

static void drop_own_output(file_list *files) {
    struct stat facts;
    if (!files->walked || fstat(STDOUT_FILENO, &facts) != 0)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < file_count(files); i++) {
        listed_file *file = file_at(files, i);
        if (file->size == 0 && file->device == facts.st_dev && file->inode == facts.st_ino)
            free(file->path);
        else
            *file_at(files, kept++) = *file;
    }
    files->entries.size = kept * sizeof(listed_file);
}

// These would name a file as something that it is not.
static kws_status check_extension(const char *path, kws_error *error) {
    static const char *const foreign[] = {".parquet", ".xlsx", ".zip", ".xz", ".bz2", ".lz4"};
    for (size_t i = 0; path && i < COUNT_OF(foreign); i++) {
        if (has_extension(path, foreign[i]))
            return FAIL(error, KWS_ERROR_ARGUMENT,
                        "%s: cannot write %s; tables can be .tsv, .csv, .jsonl or .arrow, and compression .gz or .zst",
                        path, foreign[i]);
    }
    return KWS_OK;
}

kws_status check_destinations(const options *given, file_list *files, const char *extension, kws_error *error) {
    TRY(check_extension(given->out, error));
    TRY(check_extension(given->rest, error));
    TRY(check_extension(given->bad_records, error));
    drop_own_output(files);
    void *seen = nullptr;
    kws_status status = check_all(&seen, given, files, extension, error);
    tdestroy(seen, free);
    return status;
}

kws_status name_in_folder(const char *folder, const listed_file *file, const char *extension, char path[PATH_MAX],
                          kws_error *error) {
    const char *name = file->path + file->name_at;
    size_t length = strlen(name);
    if (extension)
        compression_of(name, &length);
    if (snprintf(path, PATH_MAX, "%s/%.*s%s", folder, (int)length, name, extension ? extension : "") >= PATH_MAX)
        return FAIL(error, KWS_ERROR_IO, "%s: the name of its output is too long", file->path);
    return KWS_OK;
}

kws_status make_folders(char *path, kws_error *error) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return FAIL(error, KWS_ERROR_IO, "%s: %s", path, strerror(errno));
        *slash = '/';
    }
    return KWS_OK;
}
