// Linked into a copy of the command, this refuses allocation number KWS_REFUSE. For 0, it reports how many there were.
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/allocator.h"

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

// Not before main: the CUDA runtime is linked in, and its constructors don't check their allocations.
int __wrap_main(int argc, char **argv) {
    const char *number = getenv("KWS_REFUSE");
    host_allocator.refused = number ? strtol(number, nullptr, 10) : 0;
    host_allocator.armed = true;
    return __real_main(argc, argv);
}

[[gnu::destructor]] static void report(void) {
    if (!host_allocator.refused)
        fprintf(stderr, "%ld\n", (long)host_allocator.requests);
}
