// Refuses each allocation in turn. The call must succeed or say that memory ran out, succeed when it is made again,
// and leave nothing behind.
#include <stdio.h>
#include <string.h>

#include "tests/support/allocator.h"
#include "tests/support/checker.h"
#include "tests/support/generate.h"
#include "tests/unit/cases.h"

static allocator_watch *watch;

static void check_refusal(kws_status status, const kws_error *error, long requests_before, const char *call) {
    long refused = watch->refused;
    kws_status wanted = watch == &host_allocator ? KWS_ERROR_MEMORY : KWS_ERROR_DEVICE_MEMORY;
    if (requests_before >= refused || watch->requests < refused || status != wanted || error->status != wanted ||
        !strstr(error->message, "memory"))
        FAIL_TEST("with request %ld refused, %s gave status %d: %s", refused, call, status, error->message);
}

// `call` takes `&error` as its last argument.
#define SURVIVE(call)                                                                                                  \
    for (kws_status status = KWS_ERROR_MEMORY; status != KWS_OK;) {                                                    \
        kws_error error = {};                                                                                          \
        long before = watch->requests;                                                                                 \
        watch->armed = true;                                                                                           \
        status = (call);                                                                                               \
        watch->armed = false;                                                                                          \
        if (status != KWS_OK)                                                                                          \
            check_refusal(status, &error, before, #call);                                                              \
    }

static kws_dictionary *compile(const problem *source) {
    kws_builder *builder = nullptr;
    SURVIVE(kws_builder_new(&builder, &error));
    for (int64_t i = 0; i < ITEM_COUNT(&source->keywords, test_keyword); i++) {
        const test_keyword *keyword = (const test_keyword *)source->keywords.data + i;
        const char *bytes = keyword->length ? (const char *)source->keyword_bytes.data + keyword->at : "";
        SURVIVE(keyword->allowed ? kws_builder_allow(builder, bytes, keyword->length, keyword->options, &error)
                                 : kws_builder_add(builder, bytes, keyword->length, i % 2 ? "odd" : nullptr,
                                                   keyword->options, &error));
    }
    kws_dictionary *dictionary = nullptr;
    SURVIVE(kws_builder_compile(builder, source->match, &dictionary, &error));
    kws_builder_free(builder);
    return dictionary;
}

static kws_dictionary *save_and_load(kws_dictionary *dictionary) {
    void *bytes = nullptr;
    size_t size = 0;
    SURVIVE(kws_dictionary_to_bytes(dictionary, &bytes, &size, &error));
    kws_dictionary_free(dictionary);
    SURVIVE(kws_dictionary_from_bytes(bytes, size, &dictionary, &error));
    free(bytes);
    return dictionary;
}

static void fill_results(const subject *tested, const problem *source, const kws_rows *rows, rng *random) {
    results buffers = results_new(source, tested->keyword_count, rows->memory, random);
    for (result_call call = 0; call < CALL_COUNT; call++)
        SURVIVE(results_call(&buffers, call, tested->scanner, rows, &error));
    MUST(kws_scanner_wait(tested->scanner, &error));
    char label[256];
    snprintf(label, sizeof label, "%s, with request %ld refused", source->name, (long)watch->refused);
    results_check(&buffers, label);
    results_free(&buffers);
    kws_events events = {};
    SURVIVE(kws_find(tested->scanner, rows, &events, &error));
    cr_assert_eq(events.count, ITEM_COUNT(&source->events, test_event), "%s", label);
}

// The calls that a problem has no answers for write theirs to `transcript`.
static void transcribe(kws_scanner *scanner, const kws_dictionary *dictionary, const kws_rows *rows,
                       buffer *transcript) {
    kws_rule *rule = nullptr;
    size_t size = divide_up(rows->count, 8);
    uint8_t *bits = allocate(size);
    SURVIVE(kws_rule_parse(dictionary, "count(*) > 2 or distinct(*) > 1", &rule, &error));
    SURVIVE(kws_contains(scanner, rows, rule, bits, &error));
    append(transcript, bits, size);
    free(bits);
    kws_rule_free(rule);
    kws_rows made = {};
    SURVIVE(kws_redact(scanner, rows, "<{label}>", &made, &error));
    append(transcript, made.bytes, made.size);
    SURVIVE(kws_split_lines(scanner, rows->bytes, rows->size, KWS_MEMORY_HOST, &made, &error));
    append(transcript, &made.count, sizeof made.count);
}

static void use_library(const problem *source, const kws_scanner_options *options, bool saved, buffer *transcript) {
    rng random = random_new(first_seed());
    kws_dictionary *dictionary = saved ? save_and_load(compile(source)) : compile(source);
    subject tested = {.options = *options, .keyword_count = kws_keyword_count(dictionary)};
    SURVIVE(kws_scanner_new(dictionary, options, &tested.scanner, &error));
    for (kws_memory memory = KWS_MEMORY_HOST; memory <= last_memory(options->device); memory++) {
        layout laid = layout_new(source, memory, &random);
        fill_results(&tested, source, &laid.rows, &random);
        if (memory == KWS_MEMORY_HOST)
            transcribe(tested.scanner, dictionary, &laid.rows, transcript);
        layout_free(&laid);
    }
    subject_free(&tested);
    kws_dictionary_free(dictionary);
}

static void refuse_each(const problem *source, kws_scanner_options options, bool saved) {
    watch = options.device == KWS_DEVICE_CUDA ? &cuda_allocator : &host_allocator;
    options.offsets = source->offsets;
    buffer expected = {};
    watch->refused = 0;
    use_library(source, &options, saved, &expected);
    do {
        long live = watch->live;
        buffer transcript = {};
        watch->requests = 0;
        watch->refused++;
        use_library(source, &options, saved, &transcript);
        bool same = transcript.size == expected.size && !memcmp(transcript.data, expected.data, expected.size);
        buffer_free(&transcript);
        cr_assert(same && watch->live == live, "%s, with request %ld refused: %s", source->name, (long)watch->refused,
                  same ? "memory leaked" : "a result changed");
    } while (watch->requests >= watch->refused);
    cr_assert_gt(watch->refused, 2);
    buffer_free(&expected);
}

static problem make_problem(int64_t text_size, uint32_t options, rng *random) {
    recipe wanted = {ALPHABET_UTF8, .keywords = 20, .shortest = 2, .longest = 9, .text_size = text_size, .spacing = 80};
    problem made = {.name = "allocations", .offsets = KWS_OFFSETS_CHARS};
    generate_keywords(&made, &wanted, random);
    for (int64_t i = 0; i < ITEM_COUNT(&made.keywords, test_keyword); i++)
        ((test_keyword *)made.keywords.data)[i].options = options;
    generate_rows(&made, &wanted, random);
    return made;
}

Test(allocations, each_may_fail_with_any_options) {
    for (int64_t i = 0; i < case_count; i++) {
        problem next = case_problem(&cases[i]);
        refuse_each(&next, (kws_scanner_options){.device = KWS_DEVICE_CPU, .engine = i % 4}, i % 3 == 0);
        problem_free(&next);
    }
}

// The expected events are those of a scan in which nothing fails.
Test(allocations, each_may_fail_with_regular_expressions) {
    static const char *const patterns[] = {"[a-c]+d", "\\<(ab|cd){2,3}\\>", "^x.*é$", "\\w+@\\w+", "[0-9]*", "plain"};
    static const char row[] = "x abcd 12 me@home plain É";
    problem next = {.name = "regular expressions"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        problem_add_keyword(&next, patterns[i], strlen(patterns[i]), KWS_REGEX | (i % 2 ? 0 : KWS_IGNORE_CASE));
    problem_add_row(&next, row, strlen(row));
    kws_dictionary *dictionary = problem_compile(&next);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CPU});
    kws_rows rows = {row, sizeof row, 1, (int32_t[]){0, sizeof row - 1}, .offset_bits = 32};
    kws_events found;
    MUST(kws_find(tested.scanner, &rows, &found, &error));
    cr_assert_eq(found.count, COUNT_OF(patterns));
    for (int64_t i = 0; i < found.count; i++)
        APPEND_ITEM(&next.events, test_event, 0, found.keyword_id[i], found.start[i], found.end[i]);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    for (int saved = 0; saved < 2; saved++)
        refuse_each(&next, (kws_scanner_options){.device = KWS_DEVICE_CPU}, saved);
    problem_free(&next);
}

static void refuse_each_in_batches(kws_device device, kws_engine engine, uint32_t options) {
    rng random = random_new(first_seed());
    problem next = make_problem(40000, options, &random);
    refuse_each(&next, (kws_scanner_options){device, .engine = engine, .threads = 2, .batch_bytes = 16384}, false);
    problem_free(&next);
}

Test(allocations, each_may_fail_on_any_engine_and_thread) {
    for (kws_engine engine = KWS_ENGINE_AUTO; engine <= KWS_ENGINE_FILTER; engine++)
        refuse_each_in_batches(KWS_DEVICE_CPU, engine, 0);
    refuse_each_in_batches(KWS_DEVICE_CPU, KWS_ENGINE_AUTO, KWS_NORMALIZE | KWS_BOUNDARY_WORD);
}

Test(full_gpu, each_allocation_may_fail) {
    require_gpu();
    refuse_each_in_batches(KWS_DEVICE_CUDA, KWS_ENGINE_AUTO, 0);
}

Test(full_gpu, each_allocation_may_fail_with_options) {
    require_gpu();
    refuse_each_in_batches(KWS_DEVICE_CUDA, KWS_ENGINE_AUTO, KWS_NORMALIZE | KWS_BOUNDARY_WORD);
}

// The engine is named, since `auto` builds another table whenever its clock says that one would pay.
TEST_ON_EACH_DEVICE(a_warm_scanner_allocates_nothing) {
    rng random = random_new(first_seed());
    problem next = make_problem(100000, KWS_IGNORE_CASE, &random);
    kws_dictionary *dictionary = problem_compile(&next);
    kws_scanner_options options = {device, .engine = KWS_ENGINE_AC, .offsets = next.offsets, .threads = 1};
    subject tested = subject_new(dictionary, &options);
    watch = device == KWS_DEVICE_CUDA ? &cuda_allocator : &host_allocator;
    for (kws_memory memory = KWS_MEMORY_HOST; memory <= last_memory(device); memory++) {
        layout laid = layout_new(&next, memory, &random);
        rng same = random;
        fill_results(&tested, &next, &laid.rows, &random);
        long requests = watch->requests;
        fill_results(&tested, &next, &laid.rows, &same);
        cr_assert(requests > 0 && watch->requests == requests);
        layout_free(&laid);
    }
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&next);
}

// Scans one row of `size` blanks on the card, and counts the allocations of that call alone.
static void scan_blanks(const subject *tested, int32_t size) {
    void *blanks = memset(allocate(size), ' ', size);
    placed bytes = place(KWS_MEMORY_DEVICE, blanks, size, 0), bit = place(KWS_MEMORY_DEVICE, "", 1, 0);
    placed offsets = place(KWS_MEMORY_DEVICE, (int32_t[]){0, size}, 2 * sizeof size, 0);
    const kws_rows rows = {.bytes = bytes.data,
                           .size = size,
                           .count = 1,
                           .offsets = offsets.data,
                           .offset_bits = 32,
                           .memory = KWS_MEMORY_DEVICE};
    cuda_allocator.armed = true;
    MUST(kws_contains(tested->scanner, &rows, nullptr, bit.data, &error));
    cuda_allocator.armed = false;
    MUST(kws_scanner_wait(tested->scanner, &error));
    unplace(&bytes);
    unplace(&bit);
    unplace(&offsets);
    free(blanks);
}

// A smaller text gets shorter spans, and more of them.
Test(gpu, a_smaller_text_needs_no_more_memory) {
    require_gpu();
    kws_dictionary *dictionary = nullptr;
    MUST(kws_compile((const char *[]){"word"}, nullptr, 1, 0, &dictionary, &error));
    for (int32_t size = 4000, turn = 0; size < 700000; size += size / 8, turn++) {
        kws_scanner_options options = {.device = KWS_DEVICE_CUDA, .batch_bytes = turn % 3 ? 0 : size * 7 / 8};
        subject tested = subject_new(dictionary, &options);
        scan_blanks(&tested, size);
        long requests = cuda_allocator.requests;
        scan_blanks(&tested, size * 5 / 6);
        cr_assert(requests > 0 && cuda_allocator.requests == requests, "%d bytes", size);
        subject_free(&tested);
    }
    kws_dictionary_free(dictionary);
}
