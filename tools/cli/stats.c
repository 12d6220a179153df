#include "tools/cli/stats.h"

#include <inttypes.h>
#include <stdio.h>

#include "host/system.h"

static void print_count(const char *name, int64_t count) {
    fprintf(stderr, "%s: %" PRId64 "\n", name, count);
}

static void print_seconds(const char *name, double seconds) {
    fprintf(stderr, "%s_seconds: %.6f\n", name, seconds);
}

// The names of those that did any of the work.
static void print_users(const char *title, const char *const *names, const int64_t *bytes, int count) {
    const char *separator = " ";
    fprintf(stderr, "%s:", title);
    for (int i = 0; i < count; i++) {
        if (bytes[i] > 0) {
            fprintf(stderr, "%s%s", separator, names[i]);
            separator = ", ";
        }
    }
    fputs(*separator == ' ' ? " none\n" : "\n", stderr);
}

void print_stats(const session *run, const pipeline_report *report) {
    const kws_stats *stats = &report->stats;
    command_id command = run->options->command;
    print_count("bytes", report->total.bytes);
    print_count("rows", report->total.rows);
    if (command == COMMAND_GREP)
        print_count("selected", report->total.selected);
    else
        print_count(command == COMMAND_REDACT ? "replaced" : "events", report->total.events);
    print_users("device", (const char *[]){"cpu", "cuda"},
                (int64_t[]){stats->bytes - stats->gpu_bytes, stats->gpu_bytes}, 2);
    print_users("engine", (const char *[]){"ac", "pfac", "filter"}, stats->engine_bytes + KWS_ENGINE_AC, 3);
    print_count("threads", report->threads);
    print_count("gpu_bytes", stats->gpu_bytes);
    print_seconds("compile", run->compile_seconds);
    print_seconds("read", report->read_seconds);
    print_seconds("copy", stats->copy_seconds);
    print_seconds("kernel", stats->kernel_seconds);
    print_seconds("total", clock_seconds() - run->began);
    print_count("tiles", stats->tiles);
    print_count("transitions", stats->transitions);
    print_count("halo_bytes", stats->halo_bytes);
    print_count("candidates", stats->candidates);
    print_count("accepted", stats->accepted);
    print_count("overflowed_rows", report->total.overflowed_rows);
}
