// What a build without CUDA has in place of the kernels. None is reached, since gpu_enter fails first.
#include "tools/bench/kernels.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static kws_status absent(kws_error *error) {
    return FAIL(error, KWS_ERROR_NO_DEVICE, "this build has no CUDA");
}

kws_status gpu_repeat_offsets(const repetition *job, void *stream, kws_error *error) {
    return absent(error);
}

kws_status gpu_digest(const column *source, digest *sum, void *stream, kws_error *error) {
    return absent(error);
}
