// Three choices; lines of keywords, each after three choices of its own; an empty line; and rows, which end in '|'.
// Every engine, CPU level and kind of result must agree with the naive matcher.
#include <string.h>

#include "host/read/names.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/checker.h"

enum {
    MOST_KEYWORDS = 40
};

static void take_keywords(problem *self, text_span *input) {
    bool allowed = false;
    for (int i = 0; i < MOST_KEYWORDS; i++) {
        text_span line = take_line(input);
        if (!line.size)
            return;
        allowed |= choose(&line, 8) == 7;
        uint32_t options = choose_options(&line);
        (allowed ? problem_allow : problem_add_keyword)(self, line.bytes, (size_t)line.size, options);
    }
}

static void take_rows(problem *self, text_span input) {
    while (input.size) {
        const char *end = memchr(input.bytes, '|', (size_t)input.size);
        int64_t size = end ? end - input.bytes : input.size;
        problem_add_row(self, input.bytes, (size_t)size);
        input = span_from(input, size + (end != nullptr));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    text_span input = {(const char *)data, (int64_t)size};
    problem self = {.name = "the input"};
    self.match = choose(&input, KWS_MATCH_LEFTMOST_FIRST + 1);
    self.offsets = choose(&input, KWS_OFFSETS_CHARS + 1);
    rng random = random_new(choose(&input, 256));
    take_keywords(&self, &input);
    take_rows(&self, input);
    problem_solve(&self);
    check_problem(&self, KWS_DEVICE_CPU, &random);
    problem_free(&self);
    return 0;
}
