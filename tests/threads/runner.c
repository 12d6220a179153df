// Runs each registered test in a process of its own.
#include <criterion/criterion.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static test_entry *entries;

void register_test(test_entry *entry) {
    entry->next = entries;
    entries = entry;
}

void end_test(int status, const char *file, int line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    dprintf(STDERR_FILENO, "%s:%d: ", file, line);
    vdprintf(STDERR_FILENO, format, values);
    dprintf(STDERR_FILENO, "\n");
    va_end(values);
    exit(status);
}

static bool passes(const test_entry *test) {
    const test_entry *suite = entries;
    while (suite && (suite->name || strcmp(suite->suite, test->suite) != 0))
        suite = suite->next;
    pid_t child = fork();
    if (!child) {
        if (suite)
            suite->init();
        test->run();
        if (suite)
            suite->fini();
        exit(0);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(void) {
    int counts[2] = {};
    for (const test_entry *test = entries; test; test = test->next) {
        if (!test->name)
            continue;
        bool passed = passes(test);
        counts[passed]++;
        if (!passed)
            dprintf(STDERR_FILENO, "%s/%s failed\n", test->suite, test->name);
    }
    printf("%d passed, %d failed\n", counts[true], counts[false]);
    return counts[false] || !counts[true];
}
