// What a build without CUDA has in place of the GPU code. Every use of a GPU begins with gpu_enter, which fails here.
#include "device/bits.h"
#include "device/gpu.h"
#include "device/records.h"
#include "device/runtime.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static kws_status absent(kws_error *error) {
    return FAIL(error, KWS_ERROR_NO_DEVICE, "no GPU can be used: this build of kwscan was made without CUDA");
}

kws_status gpu_enter(int index, gpu_caller *previous, kws_error *error) {
    return absent(error);
}

void gpu_leave(gpu_caller previous) {
}

void gpu_respect_capture(gpu_caller previous, void *stream) {
}

kws_status gpu_free_bytes(size_t *size, kws_error *error) {
    return absent(error);
}

kws_status gpu_reserve(gpu_buffer *self, size_t size, kws_error *error) {
    return absent(error);
}

void gpu_release(gpu_buffer *self) {
}

kws_status gpu_stream_new(void **stream, kws_error *error) {
    return absent(error);
}

void gpu_stream_free(void *stream) {
}

kws_status gpu_stream_wait(void *stream, kws_error *error) {
    return absent(error);
}

kws_status gpu_stream_follow(void *stream, void *event, kws_error *error) {
    return absent(error);
}

kws_status gpu_copy(void *to, const void *from, size_t size, void *stream, kws_error *error) {
    return absent(error);
}

kws_status gpu_fill(void *to, int byte, size_t size, void *stream, kws_error *error) {
    return absent(error);
}

uint32_t gpu_tables_needed(const automaton *source, kws_engine engine) {
    return 0;
}

kws_status gpu_matcher_new(const matcher *source, const regex_set *regex, kws_engine engine, gpu_matcher **made,
                           kws_error *error) {
    return absent(error);
}

void gpu_matcher_free(gpu_matcher *self) {
}

kws_status gpu_scanner_new(const gpu_matcher *tables, const kws_scanner_options *options, gpu_scanner **made,
                           kws_error *error) {
    return absent(error);
}

void gpu_scanner_free(gpu_scanner *self) {
}

kws_status gpu_scan(gpu_scanner *self, const scan_job *job, int64_t first_event, kws_error *error) {
    return absent(error);
}

kws_status gpu_wait(gpu_scanner *self, kws_stats *stats, kws_error *error) {
    return absent(error);
}

kws_status gpu_split_lines(gpu_scanner *self, const void *bytes, int64_t size, kws_rows *rows, kws_error *error) {
    return absent(error);
}

kws_status gpu_indexer_new(gpu_indexer **made, kws_error *error) {
    return absent(error);
}

void gpu_indexer_free(gpu_indexer *self) {
}

kws_status gpu_index_records(gpu_indexer *self, const record_format *format, const void *text, int64_t size,
                             void *stream, gpu_index *index, kws_error *error) {
    return absent(error);
}

kws_status gpu_shift_bits(uint8_t *to, const uint8_t *from, int64_t first, int64_t count, void *stream,
                          kws_error *error) {
    return absent(error);
}

kws_status gpu_widen_bits(uint8_t *to, const uint8_t *from, int64_t count, void *stream, kws_error *error) {
    return absent(error);
}
