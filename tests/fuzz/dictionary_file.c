// A dictionary file as another release might have written it: the size and the checksum are put right, and the tables
// are of another layout, so they are built anew from the keywords.
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/saved.h"

static void load(const void *bytes, size_t size) {
    kws_dictionary *dictionary = nullptr;
    if (kws_dictionary_from_bytes(bytes, size, &dictionary, nullptr) == KWS_OK)
        exercise_dictionary(dictionary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    load(data, size);
    if (size < AT_SECTIONS)
        return 0;
    uint8_t *bytes = memcpy(allocate(size), data, size);
    memset(bytes + AT_LAYOUT, 0, sizeof(uint32_t));
    sign_dictionary(bytes, size);
    load(bytes, size);
    free(bytes);
    return 0;
}
