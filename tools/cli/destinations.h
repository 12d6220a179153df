// The names of outputs, and the checks that keep one from replacing an input or another output.
#pragma once

#include <limits.h>

#include "host/pipeline/files.h"
#include "tools/cli/options.h"

// Fails if an output is an input, a list or another output. `extension` is as for name_in_folder.
// A still empty file that standard output was sent to, and that a folder brought in, is taken off the list.
kws_status check_destinations(const options *given, file_list *files, const char *extension, kws_error *error);

// Where --out-dir puts an input's output: under its own name, or with `extension` in place of any for compression.
kws_status name_in_folder(const char *folder, const listed_file *file, const char *extension, char path[PATH_MAX],
                          kws_error *error);
// Makes the folders above a path.
kws_status make_folders(char *path, kws_error *error);
