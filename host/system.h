// What the library asks of the operating system.
#pragma once

#include <stdint.h>

// Seconds on a clock that never goes back.
double clock_seconds(void);

// `asked` threads, up to `most`. 0 asks for as many as the process can run at once, given its affinity and its
// container's CPU quota. That reads a few files, so ask only when the work is large enough for threads.
int allowed_threads(int64_t asked, int most);

#define MOST_PARTS 64

// Runs `work` for each part below `count`, at most MOST_PARTS, on a thread of its own if the system gives one.
void run_parts(void (*work)(void *context, int part), void *context, int count);

// The CPUs that the control groups listed in `groups_file` allow, rounded up, or 0 for no limit.
// `root` is where their tree is mounted.
int quota_threads(const char *groups_file, const char *root);
