// What only a GPU can show. Builds without CUDA leave this file out.
#include <cuda_runtime_api.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "device/runtime.h"
#include "tests/support/checker.h"
#include "tests/support/generate.h"

#define MUST_CUDA(call) MUST(gpu_check(call, "run the test", &error))

static problem make_problem(uint64_t seed, int64_t text_size, rng *random) {
    recipe wanted = {ALPHABET_UTF8, .keywords = 20, .shortest = 2, .longest = 9, .text_size = text_size, .spacing = 50};
    problem made = {.offsets = seed / 4 % 2};
    snprintf(made.name, sizeof made.name, "seed %" PRIu64, seed);
    generate_keywords(&made, &wanted, random);
    generate_rows(&made, &wanted, random);
    return made;
}

static void queue_every_call(results *buffers, const subject *tested, const kws_rows *rows) {
    for (result_call call = 0; call < CALL_COUNT; call++)
        MUST(results_call(buffers, call, tested->scanner, rows, &error));
}

static void begin_capture(cudaStream_t stream) {
    enum cudaStreamCaptureMode usual = cudaStreamCaptureModeGlobal; // require_gpu has relaxed the thread's
    MUST_CUDA(cudaThreadExchangeStreamCaptureMode(&usual));
    MUST_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

// The graph is captured over blank text, so nothing that the host saw then can be what makes its results right.
static void check_graph(const subject *tested, const problem *source, rng *random) {
    cudaStream_t stream = tested->options.stream;
    layout laid = layout_new(source, KWS_MEMORY_DEVICE, random);
    results buffers = results_new(source, tested->keyword_count, KWS_MEMORY_DEVICE, random);
    MUST(gpu_fill(laid.bytes.data, '-', laid.bytes.size, stream, &error));
    queue_every_call(&buffers, tested, &laid.rows);
    MUST(kws_scanner_wait(tested->scanner, &error));

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t program = nullptr;
    begin_capture(stream);
    queue_every_call(&buffers, tested, &laid.rows);
    MUST_CUDA(cudaStreamEndCapture(stream, &graph));
    MUST_CUDA(cudaGraphInstantiateWithFlags(&program, graph, 0));

    transfer(KWS_MEMORY_DEVICE, laid.bytes.data, source->text.data, laid.bytes.size);
    for (int launch = 0; launch < 2; launch++) {
        char label[256];
        snprintf(label, sizeof label, "%s: %s, launch %d of a graph", source->name, tested->name, launch);
        results_erase(&buffers);
        MUST_CUDA(cudaGraphLaunch(program, stream));
        MUST(kws_scanner_wait(tested->scanner, &error));
        results_check(&buffers, label);
    }
    MUST_CUDA(cudaGraphExecDestroy(program));
    MUST_CUDA(cudaGraphDestroy(graph));
    results_free(&buffers);
    layout_free(&laid);
}

static void check_problem_in_graph(const problem *source, kws_engine engine, int64_t batch_bytes, rng *random) {
    kws_dictionary *dictionary = problem_compile(source);
    kws_scanner_options options = {
        .device = KWS_DEVICE_CUDA, .engine = engine, .offsets = source->offsets, .batch_bytes = batch_bytes};
    MUST(gpu_stream_new(&options.stream, &error));
    subject tested = subject_new(dictionary, &options);
    check_graph(&tested, source, random);
    subject_free(&tested);
    gpu_stream_free(options.stream);
    kws_dictionary_free(dictionary);
}

Test(gpu, calls_are_captured_in_a_graph) {
    require_gpu();
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(8); seed++) {
        rng random = random_new(seed);
        problem next = make_problem(seed, 60000, &random);
        check_problem_in_graph(&next, seed % 4, RANDOM_OF(&random, 0, 16384), &random);
        problem_free(&next);
    }
}

Test(gpu, regex_calls_are_captured_in_a_graph) {
    require_gpu();
    rng random = random_new(1);
    problem next = make_problem(1, 60000, &random);
    problem_add_keyword(&next, ".\\w.", 4, KWS_REGEX);
    problem_add_keyword(&next, "^..", 3, KWS_REGEX);
    problem_solve(&next);
    check_problem_in_graph(&next, KWS_ENGINE_AUTO, 0, &random);
    problem_free(&next);
}

Test(gpu, a_scan_leaves_the_capture_of_another_stream_intact) {
    require_gpu();
    rng random = random_new(1);
    problem next = make_problem(1, 2000, &random);
    layout laid = layout_new(&next, KWS_MEMORY_HOST, &random);
    void *stream = nullptr;
    MUST(gpu_stream_new(&stream, &error));
    begin_capture(stream);
    kws_dictionary *dictionary = problem_compile(&next);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA});
    check_rows(&tested, &next, &laid.rows, &random);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    cudaGraph_t graph = nullptr;
    MUST_CUDA(cudaStreamEndCapture(stream, &graph));
    MUST_CUDA(cudaGraphDestroy(graph));
    gpu_stream_free(stream);
    layout_free(&laid);
    problem_free(&next);
}

// Host rows are scanned again in smaller batches. Device rows cannot be, and no match may be lost in silence.
Test(gpu, regex_matches_past_the_room_for_them) {
    enum {
        ROWS = 200000,
        EXPRESSIONS = 6
    };
    require_gpu();
    rng random = random_new(1);
    problem next = {};
    for (int i = 0; i < EXPRESSIONS; i++)
        problem_add_keyword(&next, "[ab]", 4, KWS_REGEX);
    for (int i = 0; i < ROWS; i++)
        problem_add_row(&next, "abba", 4);
    kws_dictionary *dictionary = problem_compile(&next);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA, .threads = 1});
    layout host = layout_new(&next, KWS_MEMORY_HOST, &random), device = layout_new(&next, KWS_MEMORY_DEVICE, &random);
    kws_events events;
    cr_assert_eq(kws_find(tested.scanner, &device.rows, &events, nullptr), KWS_ERROR_DEVICE_MEMORY);
    int64_t counts[EXPRESSIONS];
    MUST(kws_count_by_keyword(tested.scanner, &host.rows, counts, &error));
    for (int i = 0; i < EXPRESSIONS; i++)
        cr_assert_eq(counts[i], 4 * ROWS);
    layout_free(&host);
    layout_free(&device);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&next);
}

// Takes the card's memory in ever smaller pieces, and lists them in `pieces`.
static void fill_card(buffer *pieces) {
    for (size_t size = (size_t)1 << 36; size >= 1 << 16; size /= 4)
        for (void *piece; cudaMalloc(&piece, size) == cudaSuccess;)
            APPEND_ITEM(pieces, void *, piece);
    (void)cudaGetLastError();
}

static void empty_card(buffer *pieces) {
    for (int64_t i = 0; i < ITEM_COUNT(pieces, void *); i++)
        MUST_CUDA(cudaFree(((void **)pieces->data)[i]));
    buffer_free(pieces);
}

// Its suite is not `gpu`, so that compute-sanitizer can be told to pass over the allocations that fail here.
Test(full_gpu, is_an_error_that_passes) {
    require_whole_gpu();
    rng random = random_new(1);
    problem next = make_problem(1, 1000000, &random);
    kws_dictionary *dictionary = problem_compile(&next);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA});
    layout laid = layout_new(&next, KWS_MEMORY_DEVICE, &random);

    buffer pieces = {};
    fill_card(&pieces);
    kws_events events;
    kws_error refusal = {};
    kws_status status = kws_find(tested.scanner, &laid.rows, &events, &refusal);
    cr_assert_eq(status, KWS_ERROR_DEVICE_MEMORY, "status %d: %s", status, refusal.message);
    cr_assert(strstr(refusal.message, "memory") && !strchr(refusal.message, '\n'), "%s", refusal.message);

    empty_card(&pieces);
    check_rows(&tested, &next, &laid.rows, &random);
    layout_free(&laid);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&next);
}

Test(full_gpu, eight_threads_get_by_on_what_is_left) {
    require_whole_gpu();
    rng random = random_new(1);
    problem next = make_problem(1, 8000000, &random);
    problem_cut_rows(&next, 500);
    kws_dictionary *dictionary = problem_compile(&next);
    kws_scanner_options options = {.device = KWS_DEVICE_CUDA, .threads = 8, .batch_bytes = 1 << 20};
    subject tested = subject_new(dictionary, &options);
    check_subject(&tested, &next, &random); // CUDA loads each kernel, into the card's memory, on its first use
    subject_free(&tested);

    void *spared = nullptr;
    buffer pieces = {};
    MUST_CUDA(cudaMalloc(&spared, 48 << 20));
    fill_card(&pieces);
    MUST_CUDA(cudaFree(spared));
    layout laid = layout_new(&next, KWS_MEMORY_HOST, &random);
    tested = subject_new(dictionary, &options);
    check_rows(&tested, &next, &laid.rows, &random);
    empty_card(&pieces);
    layout_free(&laid);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&next);
}
