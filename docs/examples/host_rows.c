/* Scans rows in host memory, and prints each match.
 *
 *     cc host_rows.c $(pkg-config --cflags --libs kwscan) */
#include <kwscan.h>
#include <stdio.h>

static kws_status print_matches(kws_scanner *scanner, const kws_dictionary *dictionary, kws_error *error) {
    static const char text[] = "she sells"
                               "sea shells"
                               "by the shore";
    static const int32_t offsets[] = {0, 9, 19, 31};
    const kws_rows rows = {.bytes = text, .size = sizeof text - 1, .count = 3, .offsets = offsets, .offset_bits = 32};

    kws_events events;
    kws_status status = kws_find(scanner, &rows, &events, error);
    for (int64_t i = 0; status == KWS_OK && i < events.count; i++) {
        kws_keyword keyword = kws_keyword_at(dictionary, events.keyword_id[i]);
        printf("row %lld: %.*s at %d to %d\n", (long long)events.row[i], (int)keyword.length, keyword.bytes,
               events.start[i], events.end[i]);
    }
    return status;
}

int main(void) {
    const char *keywords[] = {"SHE", "shells", "shore"};
    kws_dictionary *dictionary = NULL;
    kws_scanner *scanner = NULL;
    kws_error error;

    kws_status status = kws_compile(keywords, NULL, 3, KWS_IGNORE_CASE | KWS_BOUNDARY_WORD, &dictionary, &error);
    if (status == KWS_OK)
        status = kws_scanner_new(dictionary, NULL, &scanner, &error);
    if (status == KWS_OK)
        status = print_matches(scanner, dictionary, &error);
    if (status != KWS_OK)
        fprintf(stderr, "%s\n", error.message);

    kws_scanner_free(scanner);
    kws_dictionary_free(dictionary);
    return status != KWS_OK;
}
