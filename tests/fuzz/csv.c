// Five choices, and then a CSV file.
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const columns[] = {"b", "1", "É"};
    text_span input = {(const char *)data, (int64_t)size};
    input_options options = {.format = INPUT_CSV, .columns = columns};
    options.delimiter = "\0,;\t|"[choose(&input, 5)];
    options.header = choose(&input, HEADER_NO + 1);
    options.column_count = choose(&input, COUNT_OF(columns) + 1);
    uint32_t flags = choose(&input, 8), variation = choose(&input, 256);
    options.quote = flags & 1;
    options.key = flags & 2 ? "a" : nullptr;
    options.encoding = flags & 4 ? "windows-1252" : nullptr;
    check_reading_agrees(&options, input, variation);
    return 0;
}
