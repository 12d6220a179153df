#include "tools/bench/suite/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    LATENCY_BYTES = 1 << 20 // a call on less is shown as its time
};

static const char *const verdict_names[] = {"-", "unchecked", "agreed", "right", "WRONG", "FAILED"};

static int cell_width(const report *self, int runner) {
    return MAX((int)strlen(runner_name(runner)), has_bit(self->asked->jobs, JOB_COMPILE) ? 17 : 8);
}

static void print_start(const char *name, const char *device, const char *job, const char *total) {
    printf("%-24s %-9s %-9s %11s", name, device, job, total);
}

kws_status report_open(report *self, const settings *asked, kws_error *error) {
    *self = (report){.asked = asked};
    if (asked->out && !(self->file = fopen(asked->out, "a")))
        return FAIL(error, KWS_ERROR_IO, "%s: %m", asked->out);
    if (self->file && ftell(self->file) <= 0)
        fputs("workload\tdevice\tjob\tengine\tcheck\tgb_per_s\tseconds\truns\tbytes\trows\tkeywords\ttotal\tran\n",
              self->file);
    print_start("GB/s", "device", "job", "total");
    for (int runner = 0; runner_name(runner); runner++)
        if (has_bit(asked->runners, runner))
            printf(" %*s", cell_width(self, runner), runner_name(runner));
    puts("  check     auto ran");
    return KWS_OK;
}

static bool is_timing(const report_line *line, int runner) {
    return line->verdicts[runner] != VERDICT_NOT_RUN && line->verdicts[runner] < VERDICT_WRONG;
}

static void print_speed(int width, double speed) {
    printf(" %*.*f", width, speed < 10 ? 3 : speed < 100 ? 1 : 0, speed);
}

static void print_cell(report *self, const report_line *line, int runner) {
    const outcome *measured = &line->outcomes[runner];
    int width = cell_width(self, runner);
    if (!is_timing(line, runner)) {
        printf(" %*s", width, verdict_names[line->verdicts[runner]]);
    } else if (line->job == JOB_COMPILE) {
        printf(" %*.1fms %5.1fMB", width - 10, measured->seconds * 1e3, measured->bytes / 1e6);
    } else if (measured->bytes < LATENCY_BYTES) {
        printf(" %*.1fus", width - 2, measured->seconds * 1e6);
    } else {
        print_speed(width, gb_per_second(measured));
        self->means[line->where][line->job][runner].log_sum += log(gb_per_second(measured));
        self->means[line->where][line->job][runner].count++;
    }
}

static void print_work(const report_line *line, int runner) {
    const kws_stats *work = &line->outcomes[runner].work;
    double kilobytes = line->outcomes[runner].bytes / 1e3;
    printf("    %-6s a KB: %.1f transitions, %.1f halo, %.2f candidates, %.2f accepted;", runner_name(runner),
           work->transitions / kilobytes, work->halo_bytes / kilobytes, work->candidates / kilobytes,
           work->accepted / kilobytes);
    for (int engine = KWS_ENGINE_AC; engine < ENGINE_COUNT; engine++)
        if (work->engine_bytes[engine])
            printf(" %s %.0f%%", engine_names[engine], work->engine_bytes[engine] / kilobytes / 10);
    printf("; kernels %.3f ms, copies %.3f ms\n", work->kernel_seconds * 1e3, work->copy_seconds * 1e3);
}

static void write_record(FILE *file, const report_line *line, int runner) {
    const outcome *measured = &line->outcomes[runner];
    fprintf(file, "%s\t%s\t%s\t%s\t%s\t", line->source->name, venue_name(line->where), job_name(line->job),
            runner_name(runner), verdict_names[line->verdicts[runner]]);
    if (is_timing(line, runner) && line->job != JOB_COMPILE)
        fprintf(file, "%.4f", gb_per_second(measured));
    fprintf(file, "\t%.7f\t%d\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%llu\t%s\n", measured->seconds, measured->runs,
            measured->bytes, line->rows, line->keywords, measured->results.total,
            measured->engine ? engine_names[measured->engine] : "");
    fflush(file);
}

void report_add(report *self, const report_line *line) {
    verdict summary = VERDICT_NOT_RUN;
    char total[24] = "";
    for (int runner = MOST_RUNNERS - 1; runner >= 0; runner--) {
        summary = MAX(summary, line->verdicts[runner]);
        if (is_timing(line, runner) && line->job != JOB_COMPILE)
            snprintf(total, sizeof total, "%llu", line->outcomes[runner].results.total);
    }
    if (summary == VERDICT_NOT_RUN)
        return;
    print_start(line->source->name, venue_name(line->where), job_name(line->job), total);
    for (int runner = 0; runner_name(runner); runner++)
        if (has_bit(self->asked->runners, runner))
            print_cell(self, line, runner);
    kws_engine ran = line->outcomes[KWS_ENGINE_AUTO].engine;
    printf("  %-9s %s\n", line->job == JOB_COMPILE ? "" : verdict_names[summary], ran ? engine_names[ran] : "");
    for (int runner = 0; runner < MOST_RUNNERS; runner++) {
        if (self->asked->count_work && runner < ENGINE_COUNT && is_timing(line, runner) && line->job != JOB_COMPILE)
            print_work(line, runner);
        if (self->file && line->verdicts[runner] != VERDICT_NOT_RUN)
            write_record(self->file, line, runner);
    }
    fflush(stdout);
}

// A runner that missed a workload has no mean, as it could not be compared with the others'.
static void print_means(const report *self, venue where, int job) {
    int most = 0;
    for (int runner = 0; runner < MOST_RUNNERS; runner++)
        most = MAX(most, self->means[where][job][runner].count);
    if (most < 2)
        return;
    print_start("geometric mean", venue_name(where), job_name(job), "");
    for (int runner = 0; runner_name(runner); runner++) {
        if (self->means[where][job][runner].count == most)
            print_speed(cell_width(self, runner), exp(self->means[where][job][runner].log_sum / most));
        else if (has_bit(self->asked->runners, runner))
            printf(" %*s", cell_width(self, runner), "-");
    }
    putchar('\n');
}

kws_status report_close(report *self, kws_error *error) {
    for (venue where = 0; where < VENUE_COUNT; where++)
        for (int job = 0; job < BENCH_JOBS; job++)
            print_means(self, where, job);
    if (self->file && (ferror(self->file) | fclose(self->file)))
        return FAIL(error, KWS_ERROR_IO, "cannot write %s", self->asked->out);
    return KWS_OK;
}
