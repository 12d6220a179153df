// A scanner that has rewritten much text learns which characters it can leave as they are.
#include "host/cpu/bystanders.h"

#include <string.h>

#include "automaton/utf8.h"
#include "host/cpu/words.h"
#include "host/dictionary.h"
#include "tests/support/checker.h"

static const char RUSSIAN[] = "Счастье,";

static void add_keywords(problem *self, uint32_t options) {
    static const char *const keywords[] = {"s", "K", "x y", "É", "ω", "退", "\u2003", "𐐀", "😀"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        problem_add_keyword(self, keywords[i], strlen(keywords[i]), options);
}

static buffer a_megabyte_of_russian(void) {
    buffer text = {};
    repeat(&text, RUSSIAN, (1 << 20) / strlen(RUSSIAN) + 1);
    return text;
}

static int64_t count_events(const subject *tested, const void *text, int64_t size) {
    const int64_t offsets[] = {0, size};
    const kws_rows row = {.bytes = text, .size = size, .count = 1, .offsets = offsets, .offset_bits = 64};
    kws_events events;
    MUST(kws_find(tested->scanner, &row, &events, &error));
    return events.count;
}

static void check_every_character(uint32_t options) {
    problem all = {};
    add_keywords(&all, options);
    for (uint32_t code = 0x80, bytes; code < 2 * BMP_CODES; code++) {
        uint32_t size = utf8_pack(code, &bytes);
        problem_add_row(&all, &bytes, size);
    }
    problem_solve(&all);
    kws_dictionary *dictionary = problem_compile(&all);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CPU, .threads = 1});
    buffer lesson = a_megabyte_of_russian(); // enough to fill the tables, as the tests below show
    cr_assert_eq(count_events(&tested, lesson.data, (int64_t)lesson.size), 0);

    // Each row is a job of its own, as one character that is no bystander would have its neighbours rewritten too.
    const test_event *event = all.events.data, *end = event + ITEM_COUNT(&all.events, test_event);
    cr_assert_geq(end - event, 10);
    for (int64_t number = 0; number < ITEM_COUNT(&all.rows, test_row); number++) {
        test_row row = ((const test_row *)all.rows.data)[number];
        int64_t wanted = 0;
        for (; event < end && event->row == number; event++)
            wanted++;
        if (count_events(&tested, (const char *)all.text.data + row.start, row.end - row.start) != wanted)
            FAIL_TEST("U+%04X has the wrong events with options %u", (unsigned)number + 0x80, options);
    }
    buffer_free(&lesson);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&all);
}

Test(bystanders, no_character_that_matches_is_one) {
    check_every_character(KWS_IGNORE_CASE);
    check_every_character(KWS_NORMALIZE | KWS_STRIP_ACCENTS);
}

Test(bystanders, a_match_may_need_folding_only_past_its_slice) {
    problem next = {.name = "a match across slices"};
    problem_add_keyword(&next, "ask", 3, KWS_IGNORE_CASE);
    for (size_t slice = 1; slice <= 2; slice++) {
        repeat(&next.text, "x", slice * WORDS_SLICE - slice - next.text.size);
        repeat(&next.text, "as\u212a", 1);
    }
    problem_cut_rows(&next, (int64_t)next.text.size);
    cr_assert_eq(ITEM_COUNT(&next.events, test_event), 2);
    rng random = random_new(first_seed());
    check_problem(&next, KWS_DEVICE_CPU, &random);
    problem_free(&next);
}

// How much of a text is rewritten when it comes for the second time, with one more keyword than the usual ones.
static int64_t rewritten_bytes(const buffer *text, const char *keyword) {
    problem list = {};
    add_keywords(&list, KWS_IGNORE_CASE);
    problem_add_keyword(&list, keyword, strlen(keyword), KWS_IGNORE_CASE);
    kws_dictionary *dictionary = problem_compile(&list);
    bystanders learnt = {};
    int64_t total = 0;
    for (int pass = 0; pass < 2; pass++) {
        total = 0;
        for (text_slice slice = {.text = text->data, .size = (int64_t)text->size};
             (slice.from = slice.to) < slice.size;) {
            slice.to = MIN(slice.from + ENGINE_SLICE, slice.size);
            if (!cut_own_skeleton(&learnt, &dictionary->matcher, cpu_best_level(), &slice))
                total += slice.to - slice.from;
        }
    }
    kws_dictionary_free(dictionary);
    problem_free(&list);
    return total;
}

Test(bystanders, only_the_text_near_a_keywords_character_is_rewritten) {
    buffer text = a_megabyte_of_russian();
    cr_assert_eq(rewritten_bytes(&text, "café"), 0);
    memcpy((char *)text.data + 100000, "é", 2);
    int64_t near = rewritten_bytes(&text, "café");
    cr_assert(near >= 2 && near < 1000);
    buffer_free(&text);
}

// The skeleton of א is the byte that starts most Russian letters.
Test(bystanders, text_that_would_be_all_hits_is_rewritten) {
    buffer text = a_megabyte_of_russian();
    cr_assert_gt(rewritten_bytes(&text, "א"), (int64_t)text.size - 1000); // the last slice is too short to matter
    buffer_free(&text);
}
