// Every match option against the naive matcher, over alphabets that are rich in trouble.
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "automaton/fold.h"
#include "automaton/matcher.h"
#include "automaton/rows.h"
#include "automaton/skeleton.h"
#include "tests/support/checker.h"

// Letters are parted by '|'. Each alphabet has letters that some option makes equal.
static const char *const alphabets[] = {
    "a|A|b|B| |_|-|.",
    "s|S|ſ|ß|ẞ|ss|k|K|\u212a| ",
    "i|I|İ|ı|\u0307|ﬁ|f|ﬃ|ﬀ| ",
    "e|E|é|É|e\u0301|\u0301|\u0323|\u0302|ệ|ø|o|Ø| |´",
    "a|b|\u200d|\u00ad|\ufe0f|\u034f|\u0301|❤|👩| ",
    "\u1100|\u1161|\u11a8|가|각|ㄱ|ㅏ|\u1160|㈎| ",
    "退|款|か|が|\u3099|ｶ|ﾞ|𠮷|a|Ａ|\u3000|，|,",
    "\xc3|\xa9|é|\xe2|\x84|\xaa|k|\xff|\u200d|\xf0\x9f|\xed\xa0\x80| ",
    " |         |\t|\n|\u00a0|\u2003|\u2028|a|A|´|\u0301|\u200b",
    "α|Α|ι|\u0345|ᾳ|ᾼ|ά|σ|ς|Σ|\u0301| ",
    "е|Ё|ё|й|и|Й|\u0306|в|ᲀ| ",
    "ก|\u0e33|\u0e32|\u0e4d|\u0e48|क|\u093f|\u094d|ﷺ|ص|\u064e| ",
    "a|b|.|-|%2F|%20|%2|0|/|ü|\u00ad|™|tm|𝐚",
    "a|?|\\|\\?|é|b",
    ("a|a|\u0301\u0316\u0301\u0316\u0301\u0316\u0301\u0316\u0301\u0316\u0301\u0316\u0301\u0316\u0301|\u0316|\u0345|\u0e33|"
     "か"),
    "a|a|a|a|a|a|a|A",
};

static void add_letter(buffer *text, const char *alphabet, rng *random) {
    int64_t letters = 1;
    for (const char *at = alphabet; *at; at++)
        letters += *at == '|';
    for (int64_t skipped = random_between(random, 0, letters - 1); skipped; skipped--)
        alphabet += strcspn(alphabet, "|") + 1;
    append(text, alphabet, strcspn(alphabet, "|"));
}

static uint32_t any_options(rng *random) {
    if (random_chance(random, 12))
        return 0;
    uint32_t folds = random_chance(random, 20) ? 0 : random_between(random, 0, FOLD_OPTIONS);
    return folds | (random_chance(random, 25) ? KWS_WILDCARD : 0) |
           RANDOM_OF(random, 0, 0, 0, 0, KWS_BOUNDARY_WORD, KWS_BOUNDARY_WORD, KWS_BOUNDARY_WORD_START,
                     KWS_BOUNDARY_ROW, KWS_BOUNDARY_DOMAIN);
}

static void add_keywords(problem *self, const char *alphabet, rng *random) {
    bool mixed = random_chance(random, 35);
    uint32_t options = any_options(random);
    int64_t keywords = RANDOM_OF(random, 1, 4, 12, 30), allowed = RANDOM_OF(random, 0, 0, 1, 4);
    buffer text = {};
    for (int64_t i = 0; i < keywords + allowed; i++) {
        options = mixed ? any_options(random) : options;
        text.size = 0;
        int64_t length = random_chance(random, 3) ? 150 : random_between(random, 1, RANDOM_OF(random, 2, 4, 12));
        while (length--) {
            if ((options & KWS_WILDCARD) && random_chance(random, 25))
                append(&text, "?", 1);
            else
                add_letter(&text, alphabet, random);
        }
        (i < keywords ? problem_add_keyword : problem_allow)(self, text.data, text.size, options);
    }
    buffer_free(&text);
}

static void add_any_keyword(problem *self, rng *random) {
    assert(self->keywords.data);
    const test_keyword *keyword = (const test_keyword *)self->keywords.data +
                                  random_between(random, 0, ITEM_COUNT(&self->keywords, test_keyword) - 1);
    append(&self->text, (const char *)self->keyword_bytes.data + keyword->at, keyword->length);
}

// Letters and keywords. Stretches of ASCII between them let some parts of the text go unfolded.
static void add_text(problem *self, const char *alphabet, int64_t size, rng *random) {
    int64_t longest_gap = RANDOM_OF(random, 0, 0, 40, size / 3);
    while ((int64_t)self->text.size < size) {
        if (random_chance(random, 10))
            add_any_keyword(self, random);
        else
            add_letter(&self->text, alphabet, random);
        for (int64_t gap = random_chance(random, 3) ? random_between(random, 0, longest_gap) : 0; gap; gap--)
            append(&self->text, gap % 7 ? "x" : " ", 1);
    }
}

// Rows are cut at any byte, so they often split a character or a piece.
static void cut_rows(problem *self, rng *random) {
    int64_t size = (int64_t)self->text.size, longest = RANDOM_OF(random, 6, 40, 40, 3000, 4 * size);
    bool gaps = random_chance(random, 30);
    for (int64_t start = 0, end; start < size; start = end + (gaps ? random_between(random, 0, 3) : 0)) {
        end = start + random_between(random, 0, longest);
        end = MIN(end, size);
        APPEND_ITEM(&self->rows, test_row, start, end, gaps && random_chance(random, 5), false);
    }
}

static void check_seed(uint64_t seed, const char *alphabet, int64_t size, kws_device device) {
    rng random = random_new(seed);
    problem next = {
        .match = RANDOM_OF(&random, KWS_MATCH_ALL, KWS_MATCH_ALL, KWS_MATCH_LEFTMOST_LONGEST, KWS_MATCH_LEFTMOST_FIRST),
        .offsets = random_chance(&random, 30) ? KWS_OFFSETS_CHARS : KWS_OFFSETS_BYTES};
    snprintf(next.name, sizeof next.name, "seed %" PRIu64, seed);
    add_keywords(&next, alphabet, &random);
    add_text(&next, alphabet, size, &random);
    cut_rows(&next, &random);
    problem_solve(&next);
    check_problem(&next, device, &random);
    problem_free(&next);
}

TEST_ON_EACH_DEVICE(random_options) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(160); seed++)
        check_seed(seed, alphabets[seed % COUNT_OF(alphabets)], 700, device);
}

TEST_ON_EACH_DEVICE(random_options_across_slices) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(16); seed++)
        check_seed(seed, alphabets[seed % COUNT_OF(alphabets)], seed % 2 ? 13000 : 40000, device);
}

// Hits are screened by the bytes around them (windows.h) only where those are all ASCII.
Test(cpu, random_options_on_spaced_ascii) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(120); seed++)
        check_seed(seed, "a|A|b| |  |\t", 700, KWS_DEVICE_CPU);
}

// `auto` looks up the text's words only once it has scanned a while, and only in text that needs no rewriting.
Test(cpu, lists_of_whole_words) {
    static const char *const letters[] = {"a|a|B|b|_|1| | |-", "a|A|ab|abababab| |.|@|é", "a|a|a|a|a|a|A| |\xff|\x80"};
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(9); seed++) {
        rng random = random_new(seed);
        const char *alphabet = letters[seed % COUNT_OF(letters)];
        problem next = {.match = RANDOM_OF(&random, KWS_MATCH_ALL, KWS_MATCH_ALL, KWS_MATCH_LEFTMOST_LONGEST)};
        snprintf(next.name, sizeof next.name, "seed %" PRIu64, seed);
        add_keywords(&next, alphabet, &random);
        for (int64_t i = 0; i < ITEM_COUNT(&next.keywords, test_keyword); i++)
            ((test_keyword *)next.keywords.data)[i].options =
                (seed / 3 % 3 ? 0 : KWS_IGNORE_CASE) |
                (random_chance(&random, 10) ? KWS_BOUNDARY_ROW : KWS_BOUNDARY_WORD);
        add_text(&next, alphabet, 34000, &random);
        cut_rows(&next, &random);
        problem_solve(&next);
        check_problem(&next, KWS_DEVICE_CPU, &random);
        problem_free(&next);
    }
}

static void check_one_row(problem *self, const char *name, int64_t events, kws_device device) {
    rng random = random_new(first_seed());
    snprintf(self->name, sizeof self->name, "%s", name);
    APPEND_ITEM(&self->rows, test_row, .end = self->text.size);
    problem_solve(self);
    cr_assert_eq(ITEM_COUNT(&self->events, test_event), events, "%s", name);
    check_problem(self, device, &random);
    problem_free(self);
}

Test(cpu, collapsed_spaces_shift_the_bytes_around_a_hit) {
    static const char *const keywords[] = {"abcd?e", "w ?abcd", "utx???abcd"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        problem next = {};
        problem_add_keyword(&next, keywords[i], strlen(keywords[i]), KWS_COLLAPSE_SPACE | KWS_WILDCARD);
        repeat(&next.text, "........utxw  yabcd   e........", 4);
        check_one_row(&next, keywords[i], 4, KWS_DEVICE_CPU);
    }
}

// Each hit's chain looks as if it could be taken with no comparison, and cannot.
TEST_ON_EACH_DEVICE(chains_that_need_confirming) {
    problem marked = {};
    problem_add_keyword(&marked, "caf", 3, KWS_NORMALIZE);
    problem_add_keyword(&marked, "cafe", 4, KWS_NORMALIZE);
    repeat(&marked.text, "CAFE\u0301 cafe", 1);
    check_one_row(&marked, "a mark after ASCII", 3, device);

    problem accented = {};
    problem_add_keyword(&accented, "café", strlen("café"), KWS_NORMALIZE);
    repeat(&accented.text, "cafe café", 1);
    check_one_row(&accented, "a keyword whose skeleton is ASCII", 1, device);

    problem cut = {};
    repeat(&cut.text, "a", LONGEST_ENTRY + 2);
    problem_add_keyword(&cut, cut.text.data, LONGEST_ENTRY, KWS_IGNORE_CASE);
    problem_add_keyword(&cut, cut.text.data, LONGEST_ENTRY + 1, KWS_IGNORE_CASE);
    check_one_row(&cut, "a keyword that is longer than its entry", 5, device);

    problem split = {.offsets = KWS_OFFSETS_CHARS};
    problem_add_keyword(&split, "a", 1, 0);
    problem_add_keyword(&split, "a\xc3", 2, 0);
    repeat(&split.text, "aé", 1);
    check_one_row(&split, "a keyword that ends inside a character", 1, device);
}

TEST_ON_EACH_DEVICE(matches_that_reach_far) {
    problem runs = {};
    problem_add_keyword(&runs, "a b", 3, KWS_COLLAPSE_SPACE);
    problem_add_keyword(&runs, "??bc", 4, KWS_COLLAPSE_SPACE | KWS_WILDCARD);
    problem_add_keyword(&runs, "cd", 2, KWS_NORMALIZE);
    repeat(&runs.text, "xa", 1);
    repeat(&runs.text, " ", 70000);
    repeat(&runs.text, "bc", 1);
    repeat(&runs.text, "\u200d", 12000);
    repeat(&runs.text, "d", 1);
    check_one_row(&runs, "long runs of what folding drops", 3, device);

    problem expanding = {};
    problem_add_keyword(&expanding, "ﷺend", strlen("ﷺend"), KWS_NORMALIZE);
    repeat(&expanding.text, "ﷺ", 12000);
    repeat(&expanding.text, "END", 1);
    check_one_row(&expanding, "text that expands", 1, device);

    // Where the first match starts decides all the others.
    for (kws_match match = KWS_MATCH_LEFTMOST_LONGEST; match <= KWS_MATCH_LEFTMOST_FIRST; match++) {
        problem chain = {.match = match};
        problem_add_keyword(&chain, "aaa", 3, 0);
        problem_add_keyword(&chain, "aaaaaaa", 7, 0);
        repeat(&chain.text, "b", 1);
        repeat(&chain.text, "a", 42000);
        check_one_row(&chain, "an unbroken chain of overlaps", match == KWS_MATCH_LEFTMOST_FIRST ? 14000 : 6000,
                      device);
    }

    problem covered = {};
    problem_add_keyword(&covered, "b", 1, 0);
    problem_allow(&covered, "a bb", 4, KWS_COLLAPSE_SPACE);
    repeat(&covered.text, "a", 1);
    repeat(&covered.text, " ", 40000);
    repeat(&covered.text, "bbb", 1);
    check_one_row(&covered, "an allowed phrase from far back", 1, device);
}

static void repeat_problem(problem *self, const problem *once, int64_t copies) {
    int64_t size = (int64_t)once->text.size, rows = ITEM_COUNT(&once->rows, test_row);
    for (int64_t copy = 0; copy < copies; copy++) {
        append(&self->text, once->text.data, size);
        for (const test_row *row = once->rows.data, *end = row + rows; row < end; row++)
            APPEND_ITEM(&self->rows, test_row, row->start + copy * size, row->end + copy * size, row->null, false);
        for (int64_t i = 0; i < ITEM_COUNT(&once->events, test_event); i++) {
            test_event event = ((const test_event *)once->events.data)[i];
            APPEND_ITEM(&self->events, test_event, event.row + copy * rows, event.keyword_id, event.start, event.end);
        }
    }
}

// Islands of letters and keywords in a script that the keywords lack, far enough apart for slices to be cut at them.
static void add_islands(problem *self, const char *alphabet, rng *random) {
    static const char *const seas[] = {"ж|щ|ю| ", "ա|ř|x|x| ", "語|。|🙂|x|x|x|x|x|x|x|x|x|x|x|x|x|x|x"};
    const char *sea = RANDOM_ITEM(random, seas);
    for (int island = 0; island < 8; island++) {
        for (size_t end = self->text.size + random_between(random, 3500, 7000); self->text.size < end;)
            add_letter(&self->text, sea, random);
        for (int64_t left = RANDOM_OF(random, 1, 1, 2, 6); left; left--)
            random_chance(random, 50) ? add_any_keyword(self, random) : add_letter(&self->text, alphabet, random);
    }
}

// A scanner learns which characters it need not rewrite (bystanders.h) within its first few calls on this much text.
Test(cpu, folding_in_a_foreign_script) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(COUNT_OF(alphabets)); seed++) {
        rng random = random_new(seed);
        const char *alphabet = alphabets[seed % COUNT_OF(alphabets)];
        problem once = {}, all = {};
        snprintf(all.name, sizeof all.name, "seed %" PRIu64, seed);
        add_keywords(&once, alphabet, &random);
        uint32_t dropped = KWS_COLLAPSE_SPACE | (random_chance(&random, 60) ? DECOMPOSING_OPTIONS : 0);
        for (int64_t i = 0; i < ITEM_COUNT(&once.keywords, test_keyword); i++)
            ((test_keyword *)once.keywords.data)[i].options &= ~dropped;
        add_islands(&once, alphabet, &random);
        cut_rows(&once, &random);
        problem_solve(&once);
        repeat_problem(&all, &once, 6);
        kws_dictionary *dictionary = problem_compile(&once);
        subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CPU, .threads = 1});
        check_subject(&tested, &all, &random);
        subject_free(&tested);
        kws_dictionary_free(dictionary);
        problem_free(&once);
        problem_free(&all);
    }
}

// Only a large text has spans of several chunks, some of which are folded while the others keep the engine's hits.
Test(gpu, long_spans_are_folded_in_part) {
    require_gpu();
    rng random = random_new(first_seed());
    problem once = {}, all = {.name = "long spans"};
    problem_add_keyword(&once, "kiss", 4, KWS_NORMALIZE);
    problem_add_keyword(&once, "café", strlen("café"), KWS_NORMALIZE | KWS_BOUNDARY_WORD);
    problem_add_keyword(&once, "ss", 2, KWS_IGNORE_CASE);
    for (int row = 0; row < 60; row++) {
        buffer text = {};
        for (int word = 0; word < 4; word++) {
            repeat(&text, "x ", random_between(&random, 0, 400));
            add_letter(&text, random_chance(&random, 85) ? "kiss|KISS|♪|😀" : "\u212aiſs|cafe\u0301|ki\u00adß|ﷺ",
                       &random);
        }
        problem_add_row(&once, text.data, text.size);
        buffer_free(&text);
    }
    problem_solve(&once);
    repeat_problem(&all, &once, divide_up(rounds(420) << 20, (int64_t)once.text.size));
    kws_dictionary *dictionary = problem_compile(&once);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA});
    layout laid = layout_new(&all, KWS_MEMORY_DEVICE, &random);
    check_rows(&tested, &all, &laid.rows, &random);
    layout_free(&laid);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&once);
    problem_free(&all);
}

// Such a dictionary has no DFA, and a rule that tells its keywords apart has room for only some rows at a time.
Test(gpu, folding_and_rules_with_a_giant_list) {
    enum {
        KEYWORDS = 270000,
        ROWS = 1000
    };
    require_gpu();
    problem giant = {.name = "a giant list"};
    for (int id = 0; id < KEYWORDS; id++) {
        char keyword[160];
        problem_add_keyword(&giant, keyword, snprintf(keyword, sizeof keyword, "é%d-%0124d", id, 0), KWS_NORMALIZE);
    }
    for (int row = 0; row < ROWS; row++) {
        char text[160];
        int size = snprintf(text, sizeof text, "%sE\u0301%d-%0124d", row % 2 ? "" : "ß", row * 269, row % 3);
        problem_add_row(&giant, text, size);
        if (row % 3 == 0)
            APPEND_ITEM(&giant.events, test_event, row, row * 269, row % 2 ? 0 : 2, size);
    }
    rng random = random_new(first_seed());
    kws_dictionary *dictionary = problem_compile(&giant);
    subject tested = subject_new(dictionary, &(kws_scanner_options){.device = KWS_DEVICE_CUDA});
    check_subject(&tested, &giant, &random);

    kws_rule *rule = nullptr;
    MUST(kws_rule_parse(dictionary, "distinct(*) < 300000 and not keyword", &rule, &error));
    layout laid = layout_new(&giant, KWS_MEMORY_HOST, &random);
    uint8_t bits[ROWS / 8];
    MUST(kws_contains(tested.scanner, &laid.rows, rule, bits, &error));
    for (int row = 0; row < ROWS; row++)
        cr_assert_eq(bit_at(bits, row), row % 3 != 0, "row %d", row);
    layout_free(&laid);
    kws_rule_free(rule);
    subject_free(&tested);
    kws_dictionary_free(dictionary);
    problem_free(&giant);
}

static size_t skeleton_of(skeleton_kind kind, const uint32_t *codes, uint32_t count, uint8_t *bytes) {
    size_t length = 0;
    for (uint32_t i = 0; i < count; i++)
        length += put_skeleton(&unicode_data, kind, codes[i], bytes + length);
    return length;
}

// The engines would miss a match if folding changed a skeleton. The CPU's rewriter takes zeros for gaps.
Test(skeletons, are_unchanged_by_folding) {
    for (uint32_t code = 0; code < UTF8_INVALID; code = code == 0xd7ff ? 0xe000 : code + 1) {
        const char_info *info = char_lookup(&unicode_data, code);
        if (!(info->fold_offset || info->canonical || info->normalized || info->unstroked))
            continue;
        uint32_t packed, size = utf8_pack(code, &packed), folded[LONGEST_PIECE];
        for (uint32_t options = 1; options < KWS_COLLAPSE_SPACE; options++) {
            row_view row = {&unicode_data, (const uint8_t *)&packed, (const uint8_t *)&packed + size, options};
            uint32_t count = fold_piece(&row, (piece){row.begin, row.end, row.end}, folded);
            for (skeleton_kind kind = options == KWS_IGNORE_CASE ? 0 : SKELETON_FULL; kind < SKELETON_NONE; kind++) {
                uint8_t before[LONGEST_SKELETON], after[(LONGEST_PIECE + 1) * LONGEST_SKELETON];
                size_t length = skeleton_of(kind, &code, 1, before);
                if (skeleton_of(kind, folded, count, after) != length || memcmp(before, after, length) != 0 ||
                    memchr(before, 0, length) || (length > 1 && before[0] == ' '))
                    FAIL_TEST("U+%04X with options %u", code, options);
            }
        }
    }
}
