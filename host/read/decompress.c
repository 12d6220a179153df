#include "host/read/decompress.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_RESERVED_FLAGS 0xe0
#define SMALL_MEMBER 2048

typedef enum member_part {
    BETWEEN_MEMBERS,
    IN_HEADER,
    IN_DATA
} member_part;

struct decompressor {
    member_part part;
    size_t taken, last_size; // stored bytes of this gzip member so far, and of the one before
    kws_error failure;       // held back until the text before it has been taken
    ZSTD_DStream *zstd;      // null for gzip
    struct isal_gzip_header header;
    struct inflate_state gzip;
};

compression compression_in(const char *start, size_t size) {
    if (size >= 2 && memcmp(start, GZIP_MAGIC, 2) == 0)
        return COMPRESSION_GZIP;
    if (size < 4)
        return COMPRESSION_NONE;
    bool skippable_frame = (start[0] & 0xf0) == 0x50 && memcmp(start + 1, "\x2a\x4d\x18", 3) == 0;
    return skippable_frame || memcmp(start, "\x28\xb5\x2f\xfd", 4) == 0 ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

kws_status decompressor_new(compression kind, decompressor **made, kws_error *error) {
    decompressor *self = calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    if (kind == COMPRESSION_ZSTD) {
        self->zstd = ZSTD_createDStream();
        if (!self->zstd) {
            free(self);
            return OUT_OF_MEMORY(error);
        }
        // Large dumps are often written with --long=31, which the library refuses by default.
        (void)ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax,
                                     ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
    *made = self;
    return KWS_OK;
}

static void advance(flow *bytes, size_t taken, size_t given) {
    bytes->from += taken;
    bytes->available -= taken;
    bytes->to += given;
    bytes->room -= given;
}

// A sound frame may ask for what we don't offer, and its owner should not be told that it is damaged.
static kws_status zstd_failure(size_t result, kws_error *error) {
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_memory_allocation:
        return OUT_OF_MEMORY(error);
    case ZSTD_error_frameParameter_windowTooLarge:
        return FAIL(error, KWS_ERROR_LIMIT, "the zstd data has a window over the limit of 2 GiB");
    case ZSTD_error_dictionary_wrong:
        return FAIL(error, KWS_ERROR_FORMAT, "the zstd data needs a dictionary: pipe it through `zstd -dc -D FILE`");
    case ZSTD_error_prefix_unknown:
        return FAIL(error, KWS_ERROR_FORMAT, "the zstd data is followed by something that is not zstd");
    default:
        return FAIL(error, KWS_ERROR_FORMAT, "the zstd data is damaged (%s)", ZSTD_getErrorName(result));
    }
}

static kws_status decompress_zstd(decompressor *self, flow *bytes, kws_error *error) {
    ZSTD_inBuffer in = {bytes->from, bytes->available, 0};
    ZSTD_outBuffer out = {bytes->to, bytes->room, 0};
    size_t result = ZSTD_decompressStream(self->zstd, &out, &in);
    if (ZSTD_isError(result))
        return zstd_failure(result, error);
    if (in.pos || out.pos)
        self->part = result ? IN_DATA : BETWEEN_MEMBERS;
    advance(bytes, in.pos, out.pos);
    return KWS_OK;
}

// ISA-L looks at the magic number only once it has ten bytes, and never at the flags that RFC 1952 reserves.
static kws_status check_gzip_start(const decompressor *self, const flow *bytes, kws_error *error) {
    for (size_t at = self->taken; at < 4 && at - self->taken < bytes->available; at++) {
        char byte = bytes->from[at - self->taken];
        if (at < 2 && byte != GZIP_MAGIC[at])
            return FAIL(error, KWS_ERROR_FORMAT, "the gzip data is followed by something that is not gzip");
        if (at == 3 && byte & GZIP_RESERVED_FLAGS)
            return FAIL(error, KWS_ERROR_FORMAT, "the gzip data is damaged (unknown flags)");
    }
    return KWS_OK;
}

static kws_status decompress_gzip(decompressor *self, flow *bytes, kws_error *error) {
    struct inflate_state *state = &self->gzip;
    if (self->part == BETWEEN_MEMBERS) {
        while (bytes->available && *bytes->from == 0) // padding, as tapes and some archivers leave
            advance(bytes, 1, 0);
        if (!bytes->available)
            return KWS_OK;
        isal_inflate_init(state);
        isal_gzip_header_init(&self->header);
        self->part = IN_HEADER;
        self->last_size = self->taken;
        self->taken = 0;
    }
    state->next_in = (uint8_t *)bytes->from;
    // ISA-L builds small tables for a last block only if little input is left, which it can't know among many members.
    size_t expected = MAX(MAX(self->taken, self->last_size), SMALL_MEMBER);
    state->avail_in = (uint32_t)MIN(MIN(bytes->available, expected), INT32_MAX);
    state->next_out = (uint8_t *)bytes->to;
    state->avail_out = (uint32_t)MIN(bytes->room, INT32_MAX);
    int result;
    if (self->part == IN_HEADER) { // isal_inflate can read headers too, but forgets one that is split between calls
        TRY(check_gzip_start(self, bytes, error));
        result = isal_read_gzip_header(state, &self->header);
        if (result == ISAL_DECOMP_OK) {
            state->crc_flag = ISAL_GZIP_NO_HDR_VER;
            self->part = IN_DATA;
        }
    } else {
        result = isal_inflate(state);
        if (state->block_state == ISAL_BLOCK_FINISH)
            self->part = BETWEEN_MEMBERS;
    }
    size_t taken = (size_t)((char *)state->next_in - bytes->from);
    self->taken += taken;
    advance(bytes, taken, (size_t)((char *)state->next_out - bytes->to));
    if (result < 0)
        return FAIL(error, KWS_ERROR_FORMAT, "the gzip data is damaged (%s)",
                    result == ISAL_INCORRECT_CHECKSUM ? "wrong checksum"
                    : self->part == IN_HEADER         ? "bad header"
                                                      : "bad block");
    return KWS_OK;
}

kws_status decompress(decompressor *self, flow *bytes, kws_error *error) {
    size_t room = bytes->room;
    if (!self->failure.status)
        (void)(self->zstd ? decompress_zstd : decompress_gzip)(self, bytes, &self->failure);
    if (self->failure.status && bytes->room == room)
        return FAIL(error, self->failure.status, "%s", self->failure.message);
    return KWS_OK;
}

kws_status decompressor_finish(const decompressor *self, kws_error *error) {
    if (self->part == BETWEEN_MEMBERS)
        return KWS_OK;
    return FAIL(error, KWS_ERROR_FORMAT, "the %s data is truncated", self->zstd ? "zstd" : "gzip");
}

void decompressor_free(decompressor *self) {
    if (self)
        ZSTD_freeDStream(self->zstd);
    free(self);
}
