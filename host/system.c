#include "host/system.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "automaton/base.h"

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// The number in a small file after `skip` others, or 0 if there is none.
static long read_number(const char *folder, const char *name, int skip) {
    char path[PATH_MAX], line[64];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *at = fgets(line, sizeof line, file);
    (void)fclose(file);
    long number = 0;
    for (int i = 0; at && i <= skip; i++)
        number = strtol(at, &at, 10);
    return number;
}

static int tighter(int limit, int other) {
    return limit && (!other || limit < other) ? limit : other;
}

// A group is bound by its ancestors' quotas too. In a container, only the top of the path may exist.
static int group_quota(const char *mount, const char *group, bool unified) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s", mount, strcmp(group, "/") ? group : "") >= (int)sizeof folder)
        return 0;
    int limit = 0;
    for (;;) {
        long quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
        long period = quota > 0 ? read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified) : 0;
        if (period > 0)
            limit = tighter(limit, (int)MIN(divide_up(quota, period), INT_MAX));
        char *slash = strrchr(folder + strlen(mount), '/');
        if (!slash)
            return limit;
        *slash = '\0';
    }
}

static bool lists_cpu(char *controllers) {
    for (char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

int quota_threads(const char *groups_file, const char *root) {
    FILE *file = fopen(groups_file, "re");
    if (!file)
        return 0;
    char line[PATH_MAX], cpu_root[PATH_MAX];
    (void)snprintf(cpu_root, sizeof cpu_root, "%s/cpu", root);
    int limit = 0;
    while (fgets(line, sizeof line, file)) { // "id:controllers:group", with no controllers in version 2
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !*controllers)
            limit = tighter(limit, group_quota(root, group, true));
        else if (group && lists_cpu(controllers))
            limit = tighter(limit, group_quota(cpu_root, group, false));
    }
    (void)fclose(file);
    return limit;
}

static int usable_threads(void) {
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    return tighter((int)MAX(cpus, 1), quota_threads("/proc/self/cgroup", "/sys/fs/cgroup"));
}

int allowed_threads(int64_t asked, int most) {
    int64_t threads = asked ? asked : usable_threads();
    return (int)MIN(threads, most);
}

typedef struct part_runner {
    void (*work)(void *context, int part);
    void *context;
    int part;
    pthread_t thread;
} part_runner;

static void *run_part(void *runner) {
    const part_runner *self = runner;
    self->work(self->context, self->part);
    return nullptr;
}

void run_parts(void (*work)(void *context, int part), void *context, int count) {
    part_runner runners[MOST_PARTS];
    int started = 0;
    for (; started < count - 1; started++) {
        runners[started] = (part_runner){.work = work, .context = context, .part = started};
        if (pthread_create(&runners[started].thread, nullptr, run_part, &runners[started]))
            break;
    }
    for (int part = started; part < count; part++)
        work(context, part);
    while (started--)
        pthread_join(runners[started].thread, nullptr);
}
