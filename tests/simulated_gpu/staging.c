// Host rows on their way through a GPU: staging, the choice of device, and failures.
#include "host/scanner.h"
#include "tests/simulated_gpu/simulator.h"
#include "tests/support/checker.h"
#include "tests/support/generate.h"

static const recipe sparse = {
    .letters = ALPHABET_LETTERS, .keywords = 30, .shortest = 4, .longest = 12, .spacing = 200};

static problem make_problem(recipe wanted, int64_t text_size, rng *random) {
    problem made = {.name = "simulated GPU"};
    wanted.text_size = text_size;
    generate_keywords(&made, &wanted, random);
    generate_rows(&made, &wanted, random);
    return made;
}

// `rows` rows of 'a', against 'a' and 'aa'.
static problem make_flood(int rows, size_t row_size) {
    problem made = {.name = "simulated GPU, flood"};
    problem_add_keyword(&made, "a", 1, 0);
    problem_add_keyword(&made, "aa", 2, 0);
    char *text = memset(allocate(row_size), 'a', row_size);
    for (int i = 0; i < rows; i++)
        problem_add_row(&made, text, row_size);
    free(text);
    problem_solve(&made);
    return made;
}

static kws_stats check_host_rows(subject *tested, const problem *source, rng *random) {
    layout laid = layout_new(source, KWS_MEMORY_HOST, random);
    check_rows(tested, source, &laid.rows, random);
    layout_free(&laid);
    return kws_scanner_stats(tested->scanner);
}

static kws_stats check_with(const problem *source, kws_scanner_options options, rng *random) {
    kws_dictionary *dictionary = problem_compile(source);
    subject tested = subject_new(dictionary, &options);
    kws_stats stats = check_host_rows(&tested, source, random);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    cr_assert_eq(simulator.live_allocations, 0);
    return stats;
}

Test(staging, gives_every_result_for_any_batches_and_threads) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(24); seed++) {
        rng random = random_new(seed);
        problem next = make_problem(sparse, seed % 8 ? random_between(&random, 0, 30000) : 7000000, &random);
        int64_t batch = seed % 8 ? RANDOM_OF(&random, 0, 50, 700, 9000) : 0;
        kws_scanner_options options = {.device = KWS_DEVICE_CUDA, .threads = 1 + seed % 3, .batch_bytes = batch};
        kws_stats stats = check_with(&next, options, &random);
        cr_assert_eq(stats.gpu_bytes, stats.bytes);
        problem_free(&next);
    }
}

Test(staging, fetches_more_events_than_the_card_holds_in_parts) {
    rng random = random_new(1);
    problem flood = make_flood(3, 150000);
    for (int threads = 1; threads <= 3; threads += 2)
        check_with(&flood, (kws_scanner_options){.device = KWS_DEVICE_CUDA, .threads = threads, .batch_bytes = 200000},
                   &random);
    problem_free(&flood);
}

Test(staging, threads_share_a_card_that_is_nearly_full) {
    rng random = random_new(2);
    problem next = make_problem(sparse, 7000000, &random);
    problem_cut_rows(&next, 500);
    simulator.card_bytes = 3 << 20;
    kws_scanner_options options = {.device = KWS_DEVICE_CUDA, .threads = 6, .batch_bytes = 1 << 20};
    kws_stats stats = check_with(&next, options, &random);
    cr_assert_eq(stats.gpu_bytes, stats.bytes);
    problem_free(&next);
}

Test(staging, a_card_that_fills_up_later_gets_smaller_batches) {
    rng random = random_new(2);
    problem flood = make_flood(60, 5000);
    kws_dictionary *dictionary = problem_compile(&flood);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA});
    simulator.card_bytes = 3 << 17;
    kws_stats stats = check_host_rows(&tested, &flood, &random);
    cr_assert_eq(stats.gpu_bytes, stats.bytes);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&flood);
}

Test(staging, scanners_share_tables_and_allocate_nothing_once_warm) {
    rng random = random_new(3);
    problem next = make_problem(sparse, 100000, &random);
    kws_dictionary *dictionary = problem_compile(&next);
    subject first = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA});
    subject second = subject_new(dictionary, &first.options);
    cr_assert_eq(simulator.uploads, 1);
    rng again = random;
    check_host_rows(&second, &next, &random);
    long allocations = simulator.allocations_so_far;
    check_host_rows(&second, &next, &again);
    cr_assert_eq(simulator.allocations_so_far, allocations);
    subject_free(&first);
    subject_free(&second);
    kws_dictionary_free(dictionary);
    problem_free(&next);
}

Test(automatic, leaves_cuda_alone_for_a_small_job) {
    rng random = random_new(4);
    problem next = make_problem(sparse, 300000, &random);
    cr_assert_eq(check_with(&next, (kws_scanner_options){}, &random).gpu_bytes, 0);
    cr_assert_eq(simulator.starts, 0);
    problem_free(&next);
}

Test(automatic, starts_the_gpu_only_where_it_repays) {
    const int64_t gigabyte = 1000000000;
    cr_assert(gpu_repays_start(20 * gigabyte, 16, 5e-9, false), "a long job that is slow on the CPU");
    cr_assert_not(gpu_repays_start(gigabyte, 16, 5e-9, false), "the CPU finishes before CUDA has started");
    cr_assert(gpu_repays_start(gigabyte, 16, 5e-9, true), "the same job with CUDA running");
    cr_assert_not(gpu_repays_start(1000 * gigabyte, 16, 0.2e-9, true), "the CPU is faster than the bus");
}

Test(automatic, a_slow_start_on_the_cpu_does_not_start_the_gpu) {
    kws_dictionary *dictionary = nullptr;
    device_plan *plan = nullptr;
    MUST(kws_compile((const char *[]){"a"}, nullptr, 1, 0, &dictionary, &error));
    MUST(device_plan_new(dictionary, &(kws_scanner_options){}, &plan, &error));
    device_plan_expect(plan, 1 << 30, 16);
    for (int i = 0; i < 4096; i++)
        device_plan_record(plan, false, 1 << 18, i < 32 ? 0.01 : 0.0004);
    device_plan_free(plan);
    cr_assert_eq(simulator.starts, 0);
    kws_dictionary_free(dictionary);
}

// A plan that has been told of endless work on a very slow CPU, and has its GPU up.
static device_plan *eager_plan(const kws_dictionary *dictionary) {
    device_plan *plan = nullptr;
    MUST(device_plan_new(dictionary, &(kws_scanner_options){}, &plan, &error));
    device_plan_expect(plan, INT64_MAX / 2, 1);
    for (int i = 0; i < 100; i++)
        device_plan_record(plan, false, 1, 1000);
    device_plan_settle(plan);
    return plan;
}

Test(automatic, sends_batches_to_the_faster_device_and_tries_the_other_now_and_then) {
    kws_dictionary *dictionary = nullptr;
    MUST(kws_compile((const char *[]){"a"}, nullptr, 1, 0, &dictionary, &error));
    device_plan *plan = eager_plan(dictionary);
    for (int gpu_is_faster = 0; gpu_is_faster < 2; gpu_is_faster++) {
        int on_faster = 0;
        for (int i = 0; i < 30000; i++) {
            bool on_gpu = device_plan_choose(plan), is_faster = on_gpu == gpu_is_faster;
            device_plan_record(plan, on_gpu, 1, is_faster ? 1000 : 3000);
            on_faster += i >= 29000 && is_faster;
        }
        cr_assert(on_faster > 980 && on_faster < 1000, "%d of 1000", on_faster);
    }
    device_plan_free(plan);
    kws_dictionary_free(dictionary);
}

// Fails one of the GPU's calls, counting from the start of the scans, and gives how many calls there were.
static long check_failing(const problem *source, kws_scanner_options options, long failing_call) {
    rng random = random_new(failing_call);
    kws_dictionary *dictionary = problem_compile(source);
    device_plan *plan = eager_plan(dictionary);
    subject tested = {.options = options, .keyword_count = kws_keyword_count(dictionary)};
    MUST(scanner_new_with_plan(dictionary, &options, plan, &tested.scanner, &error));
    simulator.calls = 0;
    simulator.failing_call = failing_call;
    kws_stats stats = check_host_rows(&tested, source, &random);
    long calls = simulator.calls;
    simulator.failing_call = 0;
    cr_assert(failing_call || stats.gpu_bytes == stats.bytes);
    subject_free(&tested);
    device_plan_free(plan);
    kws_dictionary_free(dictionary);
    cr_assert_eq(simulator.live_allocations, 0);
    return calls;
}

Test(automatic, the_cpu_takes_over_wherever_the_gpu_fails) {
    problem small = make_flood(12, 40), dense = make_flood(1, 100000);
    kws_scanner_options options = {.threads = 2, .batch_bytes = 400};
    for (long call = check_failing(&small, options, 0); call > 0; call--)
        check_failing(&small, options, call);
    for (long call = 1; call < 30; call++) // some of these fall between two parts of a batch's events
        check_failing(&dense, options, call);
    problem_free(&small);
    problem_free(&dense);
}

Test(staging, a_named_gpu_reports_its_failure_and_stays_usable) {
    rng random = random_new(5);
    problem flood = make_flood(12, 40);
    kws_dictionary *dictionary = problem_compile(&flood);
    layout laid = layout_new(&flood, KWS_MEMORY_HOST, &random);
    for (long call = 1; call <= 12; call++) {
        subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA});
        simulator.failing_call = simulator.calls + call;
        kws_events events;
        kws_error error;
        cr_assert_eq(kws_find(tested.scanner, &laid.rows, &events, &error), KWS_ERROR_DEVICE, "call %ld", call);
        cr_assert_str_eq(error.message, "the GPU failed on purpose");
        check_rows(&tested, &flood, &laid.rows, &random);
        subject_free(&tested);
    }
    layout_free(&laid);
    kws_dictionary_free(dictionary);
    problem_free(&flood);
}
