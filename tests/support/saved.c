#include "tests/support/saved.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void sign_dictionary(uint8_t *bytes, size_t size) {
    memcpy(bytes + AT_SIZE, &(uint64_t){size}, sizeof(uint64_t));
    uint64_t checksum = XXH3_64bits(bytes + AT_SIZE, size - AT_SIZE);
    memcpy(bytes + AT_CHECKSUM, &checksum, sizeof checksum);
}
