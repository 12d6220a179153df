// What the library asks of the operating system.
#pragma once

// Seconds on a clock that never goes back.
double clock_seconds(void);

// How many threads the process can run at once, given its affinity and its container's CPU quota. At least 1.
// It reads a few files, so ask only when the work is large enough for threads.
int usable_threads(void);

#define MOST_PARTS 64

// Runs `work` for each part below `count`, at most MOST_PARTS, on a thread of its own if the system gives one.
void run_parts(void (*work)(void *context, int part), void *context, int count);

// The CPUs that the control groups listed in `groups_file` allow, rounded up, or 0 for no limit.
// `root` is where their tree is mounted.
int quota_threads(const char *groups_file, const char *root);
