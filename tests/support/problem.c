#include "tests/support/problem.h"

#include <string.h>

static void add_entry(problem *self, const void *bytes, size_t length, uint32_t options, bool allowed) {
    APPEND_ITEM(&self->keywords, test_keyword, self->keyword_bytes.size, length, options, allowed);
    append(&self->keyword_bytes, bytes, length);
}

void problem_add_keyword(problem *self, const void *bytes, size_t length, uint32_t options) {
    add_entry(self, bytes, length, options, false);
}

void problem_allow(problem *self, const void *bytes, size_t length, uint32_t options) {
    add_entry(self, bytes, length, options, true);
}

void problem_add_row(problem *self, const void *bytes, size_t size) {
    APPEND_ITEM(&self->rows, test_row, .start = self->text.size, .end = self->text.size + size);
    append(&self->text, bytes, size);
}

void problem_cut_rows(problem *self, int64_t row_size) {
    self->rows.size = 0;
    for (int64_t end = row_size; end <= (int64_t)self->text.size; end += row_size)
        APPEND_ITEM(&self->rows, test_row, .start = end - row_size, .end = end);
    problem_solve(self);
}

void problem_clear_rows(problem *self) {
    self->text.size = self->rows.size = self->events.size = self->empty_matches.size = 0;
}

void problem_free(problem *self) {
    buffer_free(&self->keyword_bytes);
    buffer_free(&self->keywords);
    buffer_free(&self->text);
    buffer_free(&self->rows);
    buffer_free(&self->events);
    buffer_free(&self->empty_matches);
}

kws_dictionary *problem_compile(const problem *self) {
    kws_builder *builder = nullptr;
    MUST(kws_builder_new(&builder, &error));
    for (int64_t i = 0; i < ITEM_COUNT(&self->keywords, test_keyword); i++) {
        const test_keyword *keyword = (const test_keyword *)self->keywords.data + i;
        const char *bytes = keyword->length ? (const char *)self->keyword_bytes.data + keyword->at : "";
        if (keyword->allowed)
            MUST(kws_builder_allow(builder, bytes, keyword->length, keyword->options, &error));
        else
            MUST(kws_builder_add(builder, bytes, keyword->length, nullptr, keyword->options, &error));
    }
    kws_dictionary *dictionary = nullptr;
    MUST(kws_builder_compile(builder, self->match, &dictionary, &error));
    kws_builder_free(builder);
    return dictionary;
}
