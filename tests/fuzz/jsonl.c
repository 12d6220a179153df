// Three choices, and then a file of JSON lines, or one whose format is left to the reader.
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const columns[] = {"a.b", "c", "É"};
    text_span input = {(const char *)data, (int64_t)size};
    input_options options = {.columns = columns};
    options.column_count = choose(&input, COUNT_OF(columns) + 1);
    uint32_t flags = choose(&input, 8), variation = choose(&input, 256);
    options.format = flags == 6 ? INPUT_AUTO : flags == 4 ? INPUT_FILE : INPUT_JSONL;
    options.key = flags & 1 ? "a" : nullptr;
    check_reading_agrees(&options, input, variation);
    return 0;
}
