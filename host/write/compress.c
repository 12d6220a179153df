#include "host/write/compress.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zstd.h>

#include "host/system.h"

enum {
    GZIP_BLOCK = 1 << 18, // the deflater is given blocks of one size, as its choices depend on where they end
    PACKED_STEP = 1 << 17,
    ZSTD_JOB = 1 << 21,
    ZSTD_MOST_THREADS = 8
};

typedef struct deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
    uint8_t block[GZIP_BLOCK];
    size_t filled;
} deflater;

struct compressor {
    deflater *gzip;
    ZSTD_CCtx *zstd;
};

compression compression_of(const char *path, size_t *stem) {
    const char *dot = strrchr(path, '.');
    compression kind = COMPRESSION_NONE;
    if (dot && strcasecmp(dot, ".gz") == 0)
        kind = COMPRESSION_GZIP;
    if (dot && strcasecmp(dot, ".zst") == 0)
        kind = COMPRESSION_ZSTD;
    if (stem)
        *stem = kind == COMPRESSION_NONE ? strlen(path) : (size_t)(dot - path);
    return kind;
}

static deflater *deflater_new(void) {
    deflater *self = calloc(1, sizeof *self);
    if (!self)
        return nullptr;
    isal_deflate_init(&self->stream);
    self->stream.gzip_flag = IGZIP_GZIP;
    self->stream.level = 2;
    self->stream.level_buf = self->tables;
    self->stream.level_buf_size = sizeof self->tables;
    return self;
}

static ZSTD_CCtx *zstd_new(int threads) {
    ZSTD_CCtx *self = ZSTD_createCCtx();
    if (!self)
        return nullptr;
    ZSTD_CCtx_setParameter(self, ZSTD_c_checksumFlag, 1);
    // Any number of workers from one up writes the same bytes. A libzstd without threads ignores these two.
    ZSTD_CCtx_setParameter(self, ZSTD_c_nbWorkers, allowed_threads(threads, ZSTD_MOST_THREADS));
    ZSTD_CCtx_setParameter(self, ZSTD_c_jobSize, ZSTD_JOB);
    return self;
}

kws_status compressor_new(compression kind, int threads, compressor **made, kws_error *error) {
    compressor *self = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    if (kind == COMPRESSION_GZIP)
        self->gzip = deflater_new();
    else
        self->zstd = zstd_new(threads);
    if (!self->gzip && !self->zstd) {
        free(self);
        return OUT_OF_MEMORY(error);
    }
    *made = self;
    return KWS_OK;
}

static kws_status deflate_block(deflater *self, bool last, buffer *packed, kws_error *error) {
    struct isal_zstream *stream = &self->stream;
    stream->next_in = self->block;
    stream->avail_in = self->filled;
    stream->end_of_stream = last;
    self->filled = 0;
    do {
        TRY(buffer_reserve(packed, packed->size + PACKED_STEP, error));
        stream->next_out = (uint8_t *)packed->data + packed->size;
        stream->avail_out = PACKED_STEP;
        if (isal_deflate(stream) != COMP_OK)
            return FAIL(error, KWS_ERROR_IO, "gzip compression failed");
        packed->size += PACKED_STEP - stream->avail_out;
    } while (last ? stream->internal_state.state != ZSTATE_END : stream->avail_in > 0);
    return KWS_OK;
}

static kws_status add_gzip(deflater *self, const char *bytes, size_t size, bool last, buffer *packed,
                           kws_error *error) {
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, GZIP_BLOCK - self->filled);
        memcpy(self->block + self->filled, bytes + done, part);
        self->filled += part;
        if (self->filled == GZIP_BLOCK)
            TRY(deflate_block(self, false, packed, error));
    }
    return last ? deflate_block(self, true, packed, error) : KWS_OK;
}

static kws_status add_zstd(ZSTD_CCtx *self, const char *bytes, size_t size, bool last, buffer *packed,
                           kws_error *error) {
    ZSTD_inBuffer in = {bytes, size, 0};
    size_t pending;
    do {
        TRY(buffer_reserve(packed, packed->size + PACKED_STEP, error));
        ZSTD_outBuffer out = {(char *)packed->data + packed->size, PACKED_STEP, 0};
        pending = ZSTD_compressStream2(self, &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(pending))
            return FAIL(error, KWS_ERROR_IO, "zstd compression failed: %s", ZSTD_getErrorName(pending));
        packed->size += out.pos;
    } while (last ? pending > 0 : in.pos < in.size);
    return KWS_OK;
}

kws_status compressor_add(compressor *self, const void *bytes, size_t size, bool last, buffer *packed,
                          kws_error *error) {
    return self->gzip ? add_gzip(self->gzip, bytes, size, last, packed, error)
                      : add_zstd(self->zstd, bytes, size, last, packed, error);
}

void compressor_free(compressor *self) {
    if (!self)
        return;
    free(self->gzip);
    ZSTD_freeCCtx(self->zstd);
    free(self);
}
