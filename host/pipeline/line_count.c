#include "host/pipeline/line_count.h"

#include "host/cpu/masks.h"

SPECIALIZED int64_t count_feeds(cpu_level level, const uint8_t *text, int64_t size) {
    int64_t count = 0, at = 0;
    for (; at + 64 <= size; at += 64)
        count += __builtin_popcountll(equal_bytes(level, text + at, '\n'));
    for (; at < size; at++)
        count += text[at] == '\n';
    return count;
}

static int64_t count_portable(const uint8_t *text, int64_t size) {
    return count_feeds(CPU_PORTABLE, text, size);
}

TARGET_AVX2 static int64_t count_avx2(const uint8_t *text, int64_t size) {
    return count_feeds(CPU_AVX2, text, size);
}

TARGET_AVX512 static int64_t count_avx512(const uint8_t *text, int64_t size) {
    return count_feeds(CPU_AVX512, text, size);
}

int64_t count_lines(cpu_level level, const char *text, int64_t size) {
    int64_t feeds = FOR_LEVEL(level, count_portable, count_avx2, count_avx512)((const uint8_t *)text, size);
    return feeds + (size && text[size - 1] != '\n');
}
