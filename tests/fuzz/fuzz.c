#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "automaton/options.h"
#include "host/read/decompress.h"
#include "host/read/names.h"
#include "tests/support/reading.h"

uint32_t choose(text_span *input, uint32_t count) {
    if (!input->size)
        return 0;
    uint8_t byte = (uint8_t)(input->bytes[0] - '0');
    *input = span_from(*input, 1);
    return byte % count;
}

text_span take_line(text_span *input) {
    const char *end = memchr(input->bytes, '\n', (size_t)input->size);
    text_span line = {input->bytes, end ? end - input->bytes : input->size};
    *input = span_from(*input, line.size + (end != nullptr));
    return line;
}

uint32_t choose_options(text_span *input) {
    static const uint32_t boundaries[] = {0, KWS_BOUNDARY_WORD, KWS_BOUNDARY_WORD_START, KWS_BOUNDARY_ROW,
                                          KWS_BOUNDARY_DOMAIN};
    uint32_t flags = choose(input, 256) & (FOLD_OPTIONS | KWS_WILDCARD);
    return flags | boundaries[choose(input, COUNT_OF(boundaries))];
}

// Only a file of over 64 KiB is claimed by ranges. A long blank line in front makes it one, and costs little.
enum {
    PADDING = 66000
};

static buffer stored_form(const input_options *options, text_span input, bool padded) {
    buffer stored = {};
    if (padded) {
        if (options->format == INPUT_CSV)
            append_format(&stored, "a%cb%cc\n", options->delimiter, options->delimiter);
        MUST(buffer_reserve(&stored, stored.size + PADDING, &error));
        memset((char *)stored.data + stored.size, ' ', PADDING);
        stored.size += PADDING;
        append(&stored, "\n", 1);
    }
    append(&stored, input.bytes, (size_t)input.size);
    return stored;
}

void check_reading_agrees(const input_options *options, text_span input, uint32_t variation) {
    bool padded = variation % 4 == 3 && (options->format != INPUT_CSV || options->delimiter);
    buffer stored = stored_form(options, input, padded), packed = {};
    reading how = {.name = "data", .options = *options, .batch_size = 1 << 20, .threads = 1};
    setenv("KWSCAN_CPU", "avx2", 1);
    buffer whole = read_transcript(&how, stored.data, stored.size);

    bool is_packed = compression_in(input.bytes, (size_t)input.size) != COMPRESSION_NONE;
    if (!is_packed && input.size && (variation % 4 == 1 || variation % 4 == 2))
        (variation % 4 == 1 ? append_gzip : append_zstd)(&packed, stored.data, stored.size);
    const buffer *again = packed.size ? &packed : &stored;
    how.batch_size = 1 + variation / 4 + (padded ? PADDING : 0);
    setenv("KWSCAN_CPU", "portable", 1);
    buffer pieces = read_transcript(&how, again->data, again->size);
    if (whole.size != pieces.size || memcmp(whole.data, pieces.data, whole.size) != 0)
        FAIL_TEST("whole:\n%s\nin pieces:\n%s", (const char *)whole.data, (const char *)pieces.data);
    buffer *owned[] = {&stored, &packed, &whole, &pieces};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        buffer_free(owned[i]);
}

void exercise_dictionary(kws_dictionary *dictionary) {
    enum {
        MOST_TEXT = 300
    };
    buffer text = {};
    for (int32_t id = 0; id < kws_keyword_count(dictionary); id++) {
        kws_keyword keyword = kws_keyword_at(dictionary, id);
        REQUIRE_THAT(strcmp(keyword.label, kws_label_at(dictionary, keyword.label_id)) == 0);
        append(&text, keyword.bytes, MIN(keyword.length, MOST_TEXT - text.size));
    }
    const int64_t offsets[] = {0, (int64_t)text.size};
    kws_rows rows = {.bytes = text.data, .size = offsets[1], .count = 1, .offsets = offsets, .offset_bits = 64};
    int64_t counts[KWS_ENGINE_FILTER + 1];
    for (kws_engine engine = KWS_ENGINE_AUTO; engine <= KWS_ENGINE_FILTER; engine++) {
        const kws_scanner_options options = {.device = KWS_DEVICE_CPU, .engine = engine, .threads = 1};
        kws_scanner *scanner = nullptr;
        MUST(kws_scanner_new(dictionary, &options, &scanner, &error));
        MUST(kws_count_by_row(scanner, &rows, &counts[engine], &error));
        REQUIRE_THAT(counts[engine] == counts[0]);
        kws_scanner_free(scanner);
    }
    buffer_free(&text);
    kws_dictionary_free(dictionary);
}
