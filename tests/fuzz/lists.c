// Four choices, and then a keyword list.
#include <string.h>
#include <unistd.h>

#include "host/read/list.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/reading.h"

static void check_message(void *, const char *message) {
    REQUIRE_THAT(strncmp(message, "list", 4) == 0 && !strchr(message, '\n'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const encodings[] = {nullptr, nullptr, "windows-1252", "UTF-16", "SHIFT_JIS"};
    text_span input = {(const char *)data, (int64_t)size};
    list_options options = {.warn = check_message};
    options.format = choose(&input, LIST_HOSTS + 1);
    options.encoding = encodings[choose(&input, COUNT_OF(encodings))];
    options.options = choose_options(&input);
    enter_scratch_folder();
    write_file("list", input.bytes, (size_t)input.size);

    kws_builder *builder = nullptr;
    list_summary summary;
    kws_error cause;
    MUST(kws_builder_new(&builder, &error));
    if (list_read("list", &options, builder, &summary, &cause) != KWS_OK)
        check_message(nullptr, cause.message);
    kws_dictionary_free(summary.compiled);
    REQUIRE_THAT(unlink("list") == 0);
    kws_dictionary *dictionary = nullptr;
    if (kws_builder_compile(builder, KWS_MATCH_ALL, &dictionary, nullptr) == KWS_OK)
        REQUIRE_THAT(kws_keyword_count(dictionary) == summary.entries);
    for (int32_t id = 0; dictionary && id < summary.entries; id++)
        REQUIRE_THAT(kws_keyword_at(dictionary, id).length > 0);
    kws_dictionary_free(dictionary);
    kws_builder_free(builder);
    return 0;
}
