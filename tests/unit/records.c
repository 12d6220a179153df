// Random values are written as lines, CSV and JSON in random spellings, and must be read back whatever the batch size,
// the threads and the way the bytes arrive.
#include <string.h>

#include "automaton/utf8.h"
#include "tests/support/checker.h"
#include "tests/support/reading.h"

typedef struct document {
    rng random;
    buffer text, expected;
    int64_t line;
    int64_t longest; // value, in characters
    int special;     // how often a character is a troublesome one, in percent
} document;

static void put(buffer *to, const char *text) {
    append(to, text, strlen(text));
}

static void put_code(buffer *to, uint32_t code) {
    uint32_t bytes, size = utf8_pack(code, &bytes);
    append(to, &bytes, size);
}

static uint32_t random_code(document *self) {
    if (!random_chance(&self->random, self->special))
        return 'a' + random_between(&self->random, 0, 25);
    return RANDOM_OF(&self->random, '"', '"', '"', '\\', '\n', '\r', '\t', ',', ';', '|', ' ', 'u', '}', 1, 0x7f, 0x80,
                     0xe9, 0x7ff, 0x800, 0xffff, 0x10000, 0x1f600, 0x10ffff);
}

static int64_t random_length(document *self) {
    return random_between(&self->random, 0, random_chance(&self->random, 3) ? self->longest : 12);
}

static void end_line(document *self) {
    put(&self->text, random_chance(&self->random, 30) ? "\r\n" : "\n");
    self->line++;
}

static void write_line(document *self) {
    put(&self->expected, " =[");
    for (int64_t left = random_length(self); left; left--) {
        uint32_t code = random_code(self);
        code = code == '\n' || code == '\r' ? '-' : code;
        put_code(&self->text, code);
        put_code(&self->expected, code);
    }
    put(&self->expected, "]");
}

static void write_csv_record(document *self, char delimiter, bool all_columns) {
    for (int64_t column = 0, width = random_between(&self->random, 2, 3); column < width; column++) {
        bool quoted = random_chance(&self->random, self->special), wanted = all_columns || column == 1;
        append(&self->text, &delimiter, column > 0);
        append(&self->text, "\"", quoted);
        if (wanted)
            append_format(&self->expected, " %c=[", (char)('a' + column));
        for (int64_t i = 0, length = random_length(self); i < length; i++) {
            uint32_t code = random_code(self);
            if (!quoted && (code == (uint8_t)delimiter || code == '\n' || code == '\r' || (code == '"' && !i)))
                code = '-';
            append(&self->text, "\"", quoted && code == '"');
            put_code(&self->text, code);
            self->line += code == '\n';
            if (wanted)
                put_code(&self->expected, code);
        }
        append(&self->text, "\"", quoted);
        append(&self->expected, "]", wanted);
    }
}

static void write_json_character(document *self, uint32_t code) {
    static const char plain[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const char *brief = code < 0x80 ? strchr(plain, (int)code) : nullptr;
    bool hex = random_chance(&self->random, self->special / 2);
    if (brief && !hex)
        append_format(&self->text, "\\%c", letters[brief - plain]);
    else if (code >= ' ' && !hex)
        put_code(&self->text, code);
    else if (code < 0x10000)
        append_format(&self->text, random_chance(&self->random, 50) ? "\\u%04x" : "\\u%04X", code);
    else
        append_format(&self->text, "\\u%x\\u%X", 0xd800 + ((code - 0x10000) >> 10), 0xdc00 + (code & 0x3ff));
}

static void write_space(document *self) {
    static const char *const spaces[] = {"", "", "", " ", " ", "\t \r"};
    put(&self->text, RANDOM_ITEM(&self->random, spaces));
}

static void write_json_scalar(document *self, const char *path, bool wanted) {
    static const char *const bare[] = {"true", "false", "null", "0", "-0.5", "12E+3", "907e-1"};
    buffer value = {};
    bool is_row = true;
    if (random_chance(&self->random, 30)) {
        const char *word = RANDOM_ITEM(&self->random, bare);
        put(&self->text, word);
        put(&value, word);
        is_row = *word <= '9';
    } else {
        put(&self->text, "\"");
        for (int64_t left = random_length(self); left; left--) {
            uint32_t code = random_code(self);
            write_json_character(self, code);
            put_code(&value, code);
        }
        put(&self->text, "\"");
    }
    if (wanted && is_row) {
        append_format(&self->expected, " %s=[", path);
        append(&self->expected, value.data, value.size);
        put(&self->expected, "]");
    }
    buffer_free(&value);
}

// The path's keys are single letters, and `column` is "" for all.
static void write_json_value(document *self, char *path, int depth, const char *column) {
    write_space(self);
    size_t size = strlen(path);
    if (depth && (depth == 5 || random_chance(&self->random, 60))) {
        write_json_scalar(self, path, strncasecmp(path, column, strlen(column)) == 0);
    } else {
        bool object = random_chance(&self->random, 70);
        put(&self->text, object ? "{" : "[");
        for (int64_t i = 0, count = random_between(&self->random, 0, 4); i < count; i++) {
            append(&self->text, ",", i > 0);
            if (object) {
                char key = (char)RANDOM_OF(&self->random, 'a', 'b', 'B');
                memcpy(path + size, size ? (char[]){'.', key, 0} : (char[]){key, 0, 0}, 3);
                write_space(self);
                put(&self->text, "\"");
                write_json_character(self, (uint32_t)key);
                put(&self->text, "\"");
                write_space(self);
                put(&self->text, ":");
            }
            write_json_value(self, path, depth + 1, column);
            path[size] = 0;
        }
        put(&self->text, object ? "}" : "]");
    }
    write_space(self);
}

static void write_document(document *self, reading *how) {
    static const char *const csv_column = "b", *const json_column = "a.b";
    input_options *options = &how->options;
    options->format =
        (input_format)RANDOM_OF(&self->random, INPUT_LINES, INPUT_CSV, INPUT_CSV, INPUT_JSONL, INPUT_JSONL);
    options->column_count = options->format != INPUT_LINES && random_chance(&self->random, 50);
    options->columns = options->format == INPUT_CSV ? &csv_column : &json_column;
    char delimiter = (char)RANDOM_OF(&self->random, ',', ';', '|');
    if (options->format == INPUT_CSV) {
        append_format(&self->text, "a%cb%cc", delimiter, delimiter);
        end_line(self);
    } else if (options->format == INPUT_JSONL) {
        append_format(&self->text, "{\"a\": {\"b\": null}}");
        append_format(&self->expected, "1:\n");
        end_line(self);
    }
    // Files are claimed by ranges from 64 KiB on.
    for (size_t size = (size_t)RANDOM_OF(&self->random, 300, 70000, 100000); self->text.size < size;) {
        char path[16] = "";
        if (options->format != INPUT_LINES && random_chance(&self->random, 3))
            end_line(self);
        append_format(&self->expected, "%lld:", (long long)self->line);
        size_t before = self->text.size;
        if (options->format == INPUT_LINES)
            write_line(self);
        else if (options->format == INPUT_CSV)
            write_csv_record(self, delimiter, !options->column_count);
        else
            write_json_value(self, path, 0, options->column_count ? json_column : "");
        put(&self->expected, "\n");
        if (self->text.size < size || self->text.size == before || random_chance(&self->random, 50))
            end_line(self);
    }
}

static void check_reading(document *self, reading *how, uint64_t seed) {
    rng *random = &self->random;
    bool small = self->text.size < 1000, on_gpu = how->device == KWS_DEVICE_CUDA;
    how->batch_size = small && !on_gpu ? RANDOM_OF(random, 1, 2, 3, 64) : RANDOM_OF(random, 1000, 4096, 20000, 1 << 20);
    if (!small && !on_gpu && random_chance(random, 20))
        how->batch_size = 37;
    how->threads = how->batch_size < 1000 || on_gpu ? 1 : (int)RANDOM_OF(random, 1, 2, 5);
    how->drip = random_chance(random, 20) ? random_between(random, small ? 1 : 500, small ? 9 : 9000) : 0;
    how->gpu_must_index = how->options.format != INPUT_LINES;
    cr_assert(setenv("KWSCAN_CPU", random_chance(random, 30) ? "portable" : "avx2", 1) == 0);

    buffer stored = {};
    int64_t packing = RANDOM_OF(random, 0, 0, 0, 1, 2);
    append(&stored, "\xef\xbb\xbf", !packing && random_chance(random, 20) ? 3 : 0);
    for (size_t at = 0, size; at < self->text.size; at += size) {
        size = (size_t)random_between(random, 1, (int64_t)(self->text.size - at));
        (packing == 1 ? append_gzip : packing ? append_zstd : append)(&stored, (char *)self->text.data + at, size);
    }
    buffer actual = read_transcript(how, stored.data, stored.size);
    const char *got = actual.data, *expected = self->expected.data;
    size_t same = 0;
    while (same < MIN(actual.size, self->expected.size) && got[same] == expected[same])
        same++;
    size_t from = same - MIN(same, 40);
    cr_assert(same == actual.size && same == self->expected.size, "seed %llu: expected %.*s\nbut read %.100s",
              (unsigned long long)seed, (int)MIN(self->expected.size - from, 100), expected + from, got + from);
    buffer_free(&actual);
    buffer_free(&stored);
}

TEST_ON_EACH_DEVICE(random_records_are_read_back) {
    for (uint64_t seed = first_seed(), end = seed + (uint64_t)rounds(60); seed < end; seed++) {
        document self = {.random = random_new(seed), .line = 1};
        self.longest = RANDOM_OF(&self.random, 12, 200, 20000);
        self.special = (int)RANDOM_OF(&self.random, 0, 2, 30, 90);
        reading how = {.name = "data", .device = device};
        write_document(&self, &how);
        for (int i = 0; i < 2; i++)
            check_reading(&self, &how, seed);
        buffer_free(&self.text);
        buffer_free(&self.expected);
    }
}
