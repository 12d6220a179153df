// The files that a run reads. They are listed before any output exists, so that a run never reads what it writes.
#pragma once

#include <sys/stat.h>

#include "automaton/buffer.h"

typedef struct listed_file {
    char *path;   // "-" for standard input
    int name_at;  // where its name starts in `path`: below the folder that was named, or else after the last slash
    int failure;  // the errno that listing it gave, or 0
    int64_t size; // -1 unless it is a regular file
    dev_t device;
    ino_t inode;
} listed_file;

// All zeros is an empty list.
typedef struct file_list {
    buffer entries;
    int64_t threads; // that may list, or 0 for as many as the process may use
    bool walked;     // a folder was among the paths
} file_list;

// Adds a path or, with `recursive`, the regular files under it in the order of their names. Links inside folders are
// not followed. The path "" is the current folder. A path that cannot be read is listed too, with its failure.
kws_status file_list_add(file_list *self, const char *path, bool recursive, kws_error *error);
// The sum of the sizes, or -1 if one is unknown.
int64_t file_list_bytes(const file_list *self);
void file_list_free(file_list *self);

static inline size_t file_count(const file_list *self) {
    return self->entries.size / sizeof(listed_file);
}

static inline listed_file *file_at(const file_list *self, size_t index) {
    return (listed_file *)self->entries.data + index;
}
