// What the scanner adds to the engines: threads, stopping, views, redaction and its checks of arguments.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/system.h"
#include "host/views.h"
#include "tests/support/checker.h"
#include "tests/support/generate.h"

static const recipe mixed = {
    .letters = ALPHABET_LETTERS, .keywords = 20, .shortest = 2, .longest = 9, .text_size = 20000, .spacing = 30};

static problem make_problem(rng *random) {
    problem made = {.name = "scanner"};
    generate_keywords(&made, &mixed, random);
    generate_rows(&made, &mixed, random);
    return made;
}

// Even rows point into one buffer and odd rows into another, and null rows have views that make no sense.
static string_view *make_views(const problem *source, uint8_t *validity, uint8_t *skip) {
    const test_row *rows = source->rows.data;
    string_view *views = allocate(ITEM_COUNT(&source->rows, test_row) * sizeof *views);
    for (int64_t i = 0; i < ITEM_COUNT(&source->rows, test_row); i++) {
        views[i] = (string_view){rows[i].end - rows[i].start, .buffer = i / 5 % 2, .offset = rows[i].start};
        if (rows[i].null)
            memset(&views[i], 0x7f, sizeof *views);
        else if (views[i].length && views[i].length <= VIEW_INLINE_BYTES)
            memcpy(views[i].text, (const char *)source->text.data + rows[i].start, views[i].length);
        validity[i / 8] |= !rows[i].null << i % 8;
        skip[i / 8] |= rows[i].skip << i % 8;
    }
    return views;
}

TEST_ON_EACH_DEVICE(views_are_rows) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(20); seed++) {
        rng random = random_new(seed);
        problem next = make_problem(&random);
        int64_t count = ITEM_COUNT(&next.rows, test_row), sizes[] = {next.text.size, next.text.size};
        uint8_t *validity = allocate(count / 8 + 1), *skip = allocate(count / 8 + 1);
        string_view *views = make_views(&next, validity, skip);
        placed first = place(KWS_MEMORY_HOST, next.text.data, next.text.size, 0);
        const void *buffers[] = {first.data, next.text.data};
        kws_rows rows = {.count = count, .validity = validity, .skip = skip, .views = {views, buffers, sizes, 2}};
        kws_dictionary *dictionary = problem_compile(&next);
        kws_scanner_options options = {.device = device, .threads = 1 + seed % 3};
        options.batch_bytes = RANDOM_OF(&random, 0, 100, 3000);
        subject tested = subject_new(dictionary, &options);
        check_rows(&tested, &next, &rows, &random);
        subject_free(&tested);
        kws_dictionary_free(dictionary);
        unplace(&first);
        free(views);
        free(validity);
        free(skip);
        problem_free(&next);
    }
}

Test(scanner, batches_of_a_few_rows_share_bytes_of_the_bitmaps) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(12); seed++) {
        rng random = random_new(seed);
        problem next = make_problem(&random);
        kws_dictionary *dictionary = problem_compile(&next);
        kws_scanner_options options = {.device = KWS_DEVICE_CPU, .threads = 4};
        options.batch_bytes = RANDOM_OF(&random, 1, 17, 90, 400);
        subject tested = subject_new(dictionary, &options);
        check_subject(&tested, &next, &random);
        subject_free(&tested);
        kws_dictionary_free(dictionary);
        problem_free(&next);
    }
}

typedef struct sharer {
    const problem *source;
    const kws_dictionary *dictionary;
    kws_scanner_options options;
    uint64_t seed;
    pthread_t thread;
} sharer;

static void *share_dictionary(void *context) {
    const sharer *self = context;
    rng random = random_new(self->seed);
    subject tested = subject_new(self->dictionary, &self->options);
    check_subject(&tested, self->source, &random);
    subject_free(&tested);
    return nullptr;
}

// The dictionary is new, so the threads also race to build and upload its tables.
TEST_ON_EACH_DEVICE(eight_threads_share_a_dictionary) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(4); seed++) {
        rng random = random_new(seed);
        problem next = make_problem(&random);
        ((test_keyword *)next.keywords.data)->options = seed % 2 ? KWS_IGNORE_CASE : 0;
        problem_solve(&next);
        kws_dictionary *dictionary = problem_compile(&next);
        sharer sharers[8];
        for (int i = 0; i < 8; i++) {
            kws_scanner_options options = {device, .engine = i % 4, .threads = 1 + i / 4, .batch_bytes = i / 4 * 4096};
            sharers[i] = (sharer){&next, dictionary, options, .seed = seed + i};
            cr_assert_eq(pthread_create(&sharers[i].thread, nullptr, share_dictionary, &sharers[i]), 0);
        }
        for (int i = 0; i < 8; i++)
            pthread_join(sharers[i].thread, nullptr);
        kws_dictionary_free(dictionary);
        problem_free(&next);
    }
}

// Eight rows of 'a', each with more events than a thread may hold back, and a scanner with a thread for each two.
enum {
    FLOOD_ROWS = 8,
    FLOOD_ROW_BYTES = 100000,
    FLOOD_EVENTS = FLOOD_ROWS * (2 * FLOOD_ROW_BYTES - 1)
};

static struct {
    char text[FLOOD_ROWS * FLOOD_ROW_BYTES];
    int32_t offsets[FLOOD_ROWS + 1];
    kws_rows rows;
    kws_dictionary *dictionary;
    kws_scanner *scanner;
    pthread_t caller;
    int64_t events, last_position;
    int receipts_left, polls_left; // until the scan is stopped
} flood;

static int poll_flood(void *) {
    cr_assert(pthread_equal(pthread_self(), flood.caller));
    return --flood.polls_left == 0;
}

static void open_flood(void) {
    memset(flood.text, 'a', sizeof flood.text);
    for (int i = 0; i <= FLOOD_ROWS; i++)
        flood.offsets[i] = i * FLOOD_ROW_BYTES;
    flood.rows = (kws_rows){flood.text, sizeof flood.text, FLOOD_ROWS, flood.offsets, .offset_bits = 32};
    flood.caller = pthread_self();
    const kws_scanner_options options = {
        .device = KWS_DEVICE_CPU, .threads = 4, .batch_bytes = FLOOD_ROW_BYTES, .should_stop = poll_flood};
    MUST(kws_compile((const char *[]){"a", "aa"}, nullptr, 2, 0, &flood.dictionary, &error));
    MUST(kws_scanner_new(flood.dictionary, &options, &flood.scanner, &error));
}

static void close_flood(void) {
    kws_scanner_free(flood.scanner);
    kws_dictionary_free(flood.dictionary);
}

static int receive_flood(void *, const kws_events *events) {
    bool in_order = true;
    for (int64_t i = 0; i < events->count; i++) {
        int64_t position = 2 * (events->row[i] * FLOOD_ROW_BYTES + events->start[i]) + events->keyword_id[i];
        in_order &= position > flood.last_position;
        flood.last_position = position;
    }
    cr_assert(in_order && pthread_equal(pthread_self(), flood.caller));
    flood.events += events->count;
    return --flood.receipts_left == 0;
}

static kws_status scan_flood(kws_error *error) {
    flood.events = 0;
    flood.last_position = -1;
    return kws_find_each(flood.scanner, &flood.rows, receive_flood, nullptr, error);
}

TestSuite(flood, .init = open_flood, .fini = close_flood);

Test(flood, events_come_in_order_on_the_calling_thread) {
    MUST(scan_flood(&error));
    cr_assert_eq(flood.events, FLOOD_EVENTS);
    kws_stats stats = kws_scanner_stats(flood.scanner);
    cr_assert(stats.rows == FLOOD_ROWS && stats.bytes == sizeof flood.text && !stats.gpu_bytes);
}

Test(flood, a_scan_can_be_stopped_and_begun_again) {
    for (int receipts = 1; receipts < 6; receipts++) {
        flood.receipts_left = receipts;
        cr_assert_eq(scan_flood(nullptr), KWS_ERROR_STOPPED);
        cr_assert_eq(flood.receipts_left, 0);
    }
    flood.polls_left = 1;
    cr_assert_eq(scan_flood(nullptr), KWS_ERROR_STOPPED);
    MUST(scan_flood(&error));
    cr_assert_eq(flood.events, FLOOD_EVENTS);
}

Test(flood, the_first_bad_row_is_named) {
    flood.offsets[3] = flood.offsets[6] = -1;
    kws_error error;
    cr_assert_eq(scan_flood(&error), KWS_ERROR_ROWS);
    cr_assert(strstr(error.message, "row 2 "), "%s", error.message);
}

Test(flood, a_forked_child_keeps_scanning) {
    MUST(scan_flood(&error));
    pid_t child = fork();
    if (!child) {
        kws_events events;
        _exit(kws_find(flood.scanner, &flood.rows, &events, nullptr) != KWS_OK || events.count != FLOOD_EVENTS);
    }
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);
}

Test(flood, bad_arguments_are_refused) {
    kws_rows bad[6] = {flood.rows, flood.rows, flood.rows, flood.rows, flood.rows, flood.rows};
    bad[0].offset_bits = 16;
    bad[1].count = -1;
    bad[2].bytes = nullptr;
    bad[3].offsets = (const char *)flood.offsets + 1;
    bad[4].memory = KWS_MEMORY_DEVICE; // for a scanner on the CPU
    bad[5].size = -1;
    kws_events events;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_eq(kws_find(flood.scanner, &bad[i], &events, nullptr), KWS_ERROR_ARGUMENT, "case %zu", i);
    cr_assert_eq(kws_contains(flood.scanner, &flood.rows, nullptr, nullptr, nullptr), KWS_ERROR_ARGUMENT);
    cr_assert_eq(kws_find_bounded(flood.scanner, &flood.rows, &(kws_bounded){.capacity = -1}, nullptr),
                 KWS_ERROR_ARGUMENT);
    kws_scanner *scanner;
    cr_assert_eq(kws_scanner_new(flood.dictionary, &(kws_scanner_options){.threads = -1}, &scanner, nullptr),
                 KWS_ERROR_ARGUMENT);
}

Test(flood, a_view_that_leaves_its_buffer_is_refused) {
    const string_view views[] = {{20, .offset = 81}, {20, .buffer = 1}, {UINT32_MAX, .offset = 1}};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        kws_rows rows = {.count = 1, .views = {&views[i], (const void *[]){flood.text}, (int64_t[]){100}, 1}};
        kws_events events;
        cr_assert_eq(kws_find(flood.scanner, &rows, &events, nullptr), KWS_ERROR_ROWS, "case %zu", i);
    }
}

Test(scanner, runs_of_overlapping_matches_are_redacted) {
    static const char *const keywords[][2] = {{"ab", "x"}, {"bcd", "y"}, {"c", "z"}, {"de", "w"}, {"\xa9", "half"}};
    static const char *const cases[][2] = {{"", ""},
                                           {"none", "none"},
                                           {"abab", "<x><x>"},
                                           {"-abcde-", "-<y>-"},
                                           {"c a c", "<z> a <z>"},
                                           {"\xc3\xa9 \xa9", "\xc3\xa9 <half>"}};
    kws_builder *builder = nullptr;
    kws_dictionary *dictionary = nullptr;
    MUST(kws_builder_new(&builder, &error));
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        MUST(kws_builder_add(builder, keywords[i][0], strlen(keywords[i][0]), keywords[i][1], 0, &error));
    MUST(kws_builder_compile(builder, KWS_MATCH_ALL, &dictionary, &error));
    subject tested = subject_new(dictionary, &(kws_scanner_options){.offsets = KWS_OFFSETS_CHARS});
    buffer text = {};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        append(&text, cases[i][0], strlen(cases[i][0]));
        append(&text, "\r\n", 2);
    }
    kws_rows rows, redacted;
    MUST(kws_split_lines(tested.scanner, text.data, text.size, KWS_MEMORY_HOST, &rows, &error));
    MUST(kws_redact(tested.scanner, &rows, "<{label}>", &redacted, &error));
    cr_assert_eq(redacted.count, COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        row_text row = text_of_row(&redacted, i);
        cr_assert(row.length == (int64_t)strlen(cases[i][1]) && !memcmp(row.bytes, cases[i][1], row.length), "%.*s",
                  (int)row.length, row.bytes);
    }
    buffer_free(&text);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    kws_builder_free(builder);
}

// One row, by its events, with "<>" for each run.
static void redact_naively(const problem *source, int64_t row, const test_event **event, buffer *text) {
    const test_row *own = (const test_row *)source->rows.data + row;
    const test_event *end = (const test_event *)source->events.data + ITEM_COUNT(&source->events, test_event);
    const char *bytes = (const char *)source->text.data + own->start;
    int64_t at = 0;
    text->size = 0;
    for (; *event < end && (*event)->row == row; ++*event) {
        if ((*event)->start >= at) {
            append(text, bytes + at, (*event)->start - at);
            append(text, "<>", 2);
        }
        at = MAX(at, (*event)->end);
    }
    append(text, bytes + at, own->null ? 0 : own->end - own->start - at);
}

Test(scanner, threads_share_a_redaction) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(40); seed++) {
        rng random = random_new(seed);
        problem next = make_problem(&random);
        kws_dictionary *dictionary = problem_compile(&next);
        kws_scanner_options options = {.device = KWS_DEVICE_CPU, .threads = 1 + seed % 5, .batch_bytes = 1000};
        subject tested = subject_new(dictionary, &options);
        layout laid = layout_new(&next, KWS_MEMORY_HOST, &random);
        kws_rows redacted;
        MUST(kws_redact(tested.scanner, &laid.rows, "<>", &redacted, &error));
        buffer wanted = {};
        MUST(buffer_reserve(&wanted, 1, &error)); // memcmp takes no null
        const test_event *event = next.events.data;
        for (int64_t row = 0; row < laid.rows.count; row++) {
            redact_naively(&next, row, &event, &wanted);
            row_text text = text_of_row(&redacted, row);
            cr_assert(text.length == (int64_t)wanted.size && !memcmp(text.bytes, wanted.data, wanted.size),
                      "seed %d, row %d", (int)seed, (int)row);
        }
        cr_assert_eq(redacted.size, row_start(&redacted, redacted.count));
        buffer_free(&wanted);
        layout_free(&laid);
        subject_free(&tested);
        kws_dictionary_free(dictionary);
        problem_free(&next);
    }
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

Test(system, threads_keep_to_the_tightest_quota) {
    char root[] = "/tmp/kwscan-XXXXXX";
    cr_assert(mkdtemp(root) && chdir(root) == 0 && mkdir("pod", 0700) == 0 && mkdir("cpu", 0700) == 0);
    write_file("groups", "0::/pod/absent\n");
    write_file("pod/cpu.max", "max 100000\n");
    cr_assert_eq(quota_threads("groups", root), 0);
    write_file("pod/cpu.max", "650000 100000\n");
    cr_assert_eq(quota_threads("groups", root), 7);
    write_file("cpu.max", "400000 100000\n");
    cr_assert_eq(quota_threads("groups", root), 4);
    write_file("groups", "3:cpuset:/\n2:cpu,cpuacct:/elsewhere\n");
    write_file("cpu/cpu.cfs_period_us", "100000\n");
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    cr_assert_eq(quota_threads("groups", root), 0);
    write_file("cpu/cpu.cfs_quota_us", "50000\n");
    cr_assert_eq(quota_threads("groups", root), 1);
    const char *made[] = {"groups", "pod/cpu.max", "cpu.max", "cpu/cpu.cfs_period_us", "cpu/cpu.cfs_quota_us",
                          "pod",    "cpu",         root};
    for (size_t i = 0; i < COUNT_OF(made); i++)
        cr_assert_eq(remove(made[i]), 0);
}
