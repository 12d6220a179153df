// What every layer uses: code that both compilers build, and error reporting.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kwscan.h"

// SHARED marks an inline function that runs on the CPU and on the GPU. SHARED_RARE keeps one out of its callers' loops.
#ifdef __CUDACC__
#define SHARED static __host__ __device__ __forceinline__
#define SHARED_RARE [[maybe_unused]] static __host__ __device__ __noinline__
#else
#define SHARED static inline
#define SHARED_RARE [[maybe_unused, gnu::noinline]] static
#endif

// Goes before a loop whose indexes must be constants for a GPU to keep its arrays in registers.
#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

#ifdef __cplusplus
#define BEGIN_C extern "C" {
#define END_C }
#else
#define BEGIN_C
#define END_C
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Returns from the calling function if `call` fails.
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        kws_status tried = (call);                                                                                     \
        if (tried != KWS_OK)                                                                                           \
            return tried;                                                                                              \
    } while (0)

BEGIN_C

[[gnu::format(printf, 3, 4)]] void describe_error(kws_error *error, kws_status status, const char *format, ...);

// Fills `error`, which may be null, and gives `status`. It is a macro so that analysers see that it never gives KWS_OK.
#define FAIL(error, status, ...) (describe_error(error, status, __VA_ARGS__), status)
#define OUT_OF_MEMORY(error) FAIL(error, KWS_ERROR_MEMORY, "out of memory")

END_C

SHARED int64_t divide_up(int64_t value, int64_t unit) {
    return (value + unit - 1) / unit;
}

SHARED int64_t round_up(int64_t value, int64_t unit) {
    return divide_up(value, unit) * unit;
}
