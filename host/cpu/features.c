#include "host/cpu/features.h"

#include <stdlib.h>
#include <strings.h>

static cpu_level hardware_level(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("popcnt"))
        return CPU_PORTABLE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512vbmi") || !__builtin_cpu_supports("avx512vbmi2"))
        return CPU_AVX2;
    return CPU_AVX512;
#else
    return CPU_PORTABLE;
#endif
}

cpu_level cpu_best_level(void) {
    cpu_level best = hardware_level();
    const char *limit = getenv("KWSCAN_CPU");
    for (cpu_level level = CPU_PORTABLE; limit && level < best; level++)
        if (strcasecmp(limit, cpu_level_name(level)) == 0)
            return level;
    return best;
}

const char *cpu_level_name(cpu_level level) {
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[level];
}
