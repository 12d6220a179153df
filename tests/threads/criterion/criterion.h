// As much of Criterion's interface as the tests of threads use. Criterion itself cannot start under ThreadSanitizer,
// which reserves the addresses that it maps its shared memory at.
#pragma once

#include <string.h>

typedef struct test_entry {
    const char *suite, *name; // `name` is null for a suite's fixtures
    void (*run)(void), (*init)(void), (*fini)(void);
    struct test_entry *next;
} test_entry;

void register_test(test_entry *entry);
// The format may be empty.
[[noreturn]] void end_test(int status, const char *file, int line, const char *format, ...);

#define REGISTER(id, ...)                                                                                              \
    [[gnu::constructor]] static void register_##id(void) {                                                             \
        static test_entry entry = {__VA_ARGS__};                                                                       \
        register_test(&entry);                                                                                         \
    }

#define TestSuite(group, ...) REGISTER(group, .suite = #group, __VA_ARGS__) static_assert(true, "takes the semicolon")
#define Test(group, test)                                                                                              \
    static void group##_##test(void);                                                                                  \
    REGISTER(group##_##test, .suite = #group, .name = #test, .run = group##_##test)                                    \
    static void group##_##test(void)

#define cr_skip_test(...) end_test(0, __FILE__, __LINE__, "skipped: " __VA_ARGS__)
#define cr_assert_fail(...) end_test(1, __FILE__, __LINE__, "" __VA_ARGS__)
#define cr_assert(holds, ...) ((holds) ? (void)0 : cr_assert_fail(__VA_ARGS__))
#define cr_assert_not(holds, ...) cr_assert(!(holds), __VA_ARGS__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_str_eq(a, b, ...) cr_assert(!strcmp(a, b), __VA_ARGS__)
