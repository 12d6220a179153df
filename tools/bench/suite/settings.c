#include "tools/bench/suite/settings.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: kwscan-suite [OPTION...] CORPUS [WORKLOAD...]\n"
    "Times kwscan's engines and their peers, and checks their results. docs/benchmarks.md has the method.\n"
    "\n"
    "A WORKLOAD is a name, a shell pattern, `corpus` for those of CORPUS/workloads.tsv (the default), or a\n"
    "definition such as 'mine from=profanity rows=4K'. Each LIST is names parted by commas, or `all`.\n"
    "\n"
    "  -w, --workloads FILE  more definitions, one a line\n"
    "  -d, --device LIST     cpu, cuda, cuda-host (rows in host memory); default cuda if there is one, else cpu\n"
    "  -e, --engine LIST     auto, ac, pfac, filter (the default); block-row, read-only, hyperscan, hyperscan-rows\n"
    "  -j, --job LIST        find (the default), bounded, contains, count, histogram, compile\n"
    "  -s, --size BYTES      repeat each text to this; default 1G on a GPU and 32M on the CPU\n"
    "  -t, --threads N       for the cpu device; default 1, and 0 is all\n"
    "  -r, --runs N          the median is of this many; default 5\n"
    "  -p, --patience S      stop repeating a call after this many seconds; default 2, and 0 is never\n"
    "  -b, --batch BYTES     the scanners' batch_bytes\n"
    "  -c, --counters        print the work counters too\n"
    "  -o, --out FILE        append every measurement to this TSV file\n";

static const peer *const peers[MOST_RUNNERS - ENGINE_COUNT + 1] = {
#ifdef KWS_HAVE_CUDA
    &block_row_peer, &read_only_peer,
#endif
#ifdef KWS_HAVE_HYPERSCAN
    &hyperscan_buffer_peer, &hyperscan_rows_peer,
#endif
    nullptr};

const peer *runner_peer(int index) {
    return index < ENGINE_COUNT ? nullptr : peers[index - ENGINE_COUNT];
}

const char *runner_name(int index) {
    return index < ENGINE_COUNT ? engine_names[index] : runner_peer(index) ? runner_peer(index)->name : nullptr;
}

const char *venue_name(int index) {
    static const char *const names[VENUE_COUNT + 1] = {"cpu", "cuda", "cuda-host"};
    return names[index];
}

const char *job_name(int index) {
    return index < BENCH_JOBS ? job_names[index] : index == JOB_COMPILE ? "compile" : nullptr;
}

static kws_status parse_names(char *list, const char *(*name_of)(int), uint32_t *bits, kws_error *error) {
    *bits = 0;
    for (const char *word; (word = strsep(&list, ","));) {
        uint32_t named = 0;
        for (int i = 0; name_of(i); i++)
            named |= (uint32_t)(!strcmp(word, name_of(i)) || !strcmp(word, "all")) << i;
        if (!named)
            return FAIL(error, KWS_ERROR_ARGUMENT, "'%s' is unknown, or not in this build; see --help", word);
        *bits |= named;
    }
    return KWS_OK;
}

static kws_status parse_option(settings *self, int letter, const char **more, kws_error *error) {
    switch (letter) {
    case 'w':
        *more = optarg;
        return KWS_OK;
    case 'd':
        return parse_names(optarg, venue_name, &self->venues, error);
    case 'e':
        return parse_names(optarg, runner_name, &self->runners, error);
    case 'j':
        return parse_names(optarg, job_name, &self->jobs, error);
    case 's':
        return parse_amount(optarg, &self->size, error);
    case 't':
        return parse_amount(optarg, &self->threads, error);
    case 'r':
        return parse_amount(optarg, &self->runs, error);
    case 'b':
        return parse_amount(optarg, &self->batch_bytes, error);
    case 'p':
        self->patience = strtod(optarg, nullptr);
        return KWS_OK;
    case 'c':
        self->count_work = true;
        return KWS_OK;
    case 'o':
        self->out = optarg;
        return KWS_OK;
    case 'h':
        fputs(usage, stdout);
        exit(0);
    default:
        return FAIL(error, KWS_ERROR_ARGUMENT, "see --help");
    }
}

// With `all` or no choice, a missing GPU is no error.
static kws_status start_devices(settings *self, kws_error *error) {
    const uint32_t cpu = 1 << VENUE_CPU, all = (1 << VENUE_COUNT) - 1;
    if (self->venues == cpu)
        return KWS_OK;
    gpu_caller previous = {};
    kws_status status = gpu_enter(0, &previous, error);
    if (self->venues && self->venues != all)
        return status;
    self->venues = status != KWS_OK ? cpu : self->venues ? all : 1 << VENUE_CUDA;
    return KWS_OK;
}

kws_status settings_parse(settings *self, int argc, char **argv, kws_error *error) {
    static const struct option options[] = {{"workloads", 1, nullptr, 'w'},
                                            {"device", 1, nullptr, 'd'},
                                            {"engine", 1, nullptr, 'e'},
                                            {"job", 1, nullptr, 'j'},
                                            {"size", 1, nullptr, 's'},
                                            {"threads", 1, nullptr, 't'},
                                            {"runs", 1, nullptr, 'r'},
                                            {"patience", 1, nullptr, 'p'},
                                            {"batch", 1, nullptr, 'b'},
                                            {"counters", 0, nullptr, 'c'},
                                            {"out", 1, nullptr, 'o'},
                                            {"help", 0, nullptr, 'h'},
                                            {}};
    *self = (settings){.jobs = 1 << BENCH_FIND, .runners = (1 << ENGINE_COUNT) - 1, .threads = 1, .runs = USUAL_RUNS};
    self->patience = 2;
    const char *more = nullptr;
    for (int letter; (letter = getopt_long(argc, argv, "w:d:e:j:s:t:r:p:b:co:h", options, nullptr)) != -1;)
        TRY(parse_option(self, letter, &more, error));
    if (optind == argc)
        return FAIL(error, KWS_ERROR_ARGUMENT, "no corpus folder was given; see --help");
    self->workloads.corpus = argv[optind++];
    TRY(catalog_read_corpus(&self->workloads, error));
    if (more)
        TRY(catalog_read(&self->workloads, more, error));
    if (optind == argc)
        TRY(catalog_choose(&self->workloads, "corpus", error));
    for (; optind < argc; optind++)
        TRY(catalog_choose(&self->workloads, argv[optind], error));
    return start_devices(self, error);
}
