// kwscan compile.
#include <stdlib.h>

#include "tools/cli/destinations.h"
#include "tools/cli/session.h"
#include "tools/cli/signals.h"

static kws_status write_image(const char *path, const void *image, size_t size, kws_error *error) {
    output *file = &outputs[STREAM_MAIN];
    TRY(output_open(file, path, 1, error));
    if (file->is_terminal)
        return FAIL(error, KWS_ERROR_ARGUMENT, "a dictionary is not for a terminal");
    TRY(output_write(file, image, size, error));
    TRY(output_finish(file, error));
    return output_publish(file, error);
}

kws_status run_compile(session *self, kws_error *error) {
    const char *path = self->options->out;
    if (compression_of(path, nullptr) != COMPRESSION_NONE)
        return FAIL(error, KWS_ERROR_ARGUMENT, "%s: a dictionary is mapped into memory, so it cannot be compressed",
                    path);
    TRY(check_destinations(self->options, &self->files, nullptr, error));
    void *image;
    size_t size;
    TRY(kws_dictionary_to_bytes(self->dictionary, &image, &size, error));
    kws_status status = write_image(path, image, size, error);
    free(image);
    return status;
}
