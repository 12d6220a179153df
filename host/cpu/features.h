// Which SIMD instructions the CPU code may use. Every routine has a portable form, and faster ones are picked at run
// time.
#pragma once

#include <stdint.h>

typedef enum cpu_level {
    CPU_PORTABLE,
    CPU_AVX2,   // with BMI1, BMI2 and POPCNT
    CPU_AVX512, // F, BW, VL, VBMI and VBMI2: Ice Lake, Zen 4 and later
} cpu_level;

// The best level that this processor has, held down by the environment variable KWSCAN_CPU if that is `portable`,
// `avx2` or `avx512`. It reads the environment each time, so call it when an object is made, not for each scan.
cpu_level cpu_best_level(void);
// The level's name, as KWSCAN_CPU takes it.
const char *cpu_level_name(cpu_level level);

// A function for a level has one of these attributes, and FOR_LEVEL or FROM_AVX2 picks among such functions. Code with
// intrinsics also goes inside `#ifdef __x86_64__`.
#ifdef __x86_64__
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define TARGET_AVX512 __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512vl,avx512vbmi,avx512vbmi2")))
#define FOR_LEVEL(level, portable, avx2, avx512)                                                                       \
    ((level) == CPU_PORTABLE ? (portable) : (level) == CPU_AVX2 ? (avx2) : (avx512))
#define FROM_AVX2(level, portable, avx2) ((level) == CPU_PORTABLE ? (portable) : (avx2))
#else
#define TARGET_AVX2 __attribute__((unused))
#define TARGET_AVX512 __attribute__((unused))
#define FOR_LEVEL(level, portable, avx2, avx512) ((void)(level), portable)
#define FROM_AVX2(level, portable, avx2) ((void)(level), portable)
#endif

// For a loop that is written once and compiled into each of its callers, with their level and their constants.
#define SPECIALIZED static inline __attribute__((always_inline))

#define RARELY(condition) __builtin_expect((condition) != 0, 0)

// Hides a value's origin from the compiler, which would otherwise turn arithmetic on it into a branch.
static inline uint32_t opaque(uint32_t value) {
#ifndef __clang_analyzer__
    __asm__("" : "+r"(value));
#endif
    return value;
}
