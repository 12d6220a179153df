// The phases in which a GPU matches an expression in long rows, run one item at a time.
#include <string.h>

#include "automaton/regex/far.h"
#include "host/dictionary.h"
#include "tests/support/layout.h"

#include "tests/support/regex_problems.h"

static void run_phases(const far_scan *far) {
    int64_t links = far_first_link(far, far->zones);
    for (int64_t zone = 0; zone <= far->zones; zone++)
        far->zone_rows[zone] = row_ending_after(&far->rows, 0, far->rows.count, zone * FAR_ZONE);
    cr_assert_leq(links, far_link_count(far->rows.size));
    for (int64_t link = 0; link < links; link++)
        far_make_link(far, link);
    for (int64_t left = 1; left;) {
        left = 0;
        for (int64_t link = 0; link < links; link++)
            left += far_join_link(far, link);
    }
    for (int64_t position = 0; position < far->rows.size; position++) {
        far_row row = far_row_at(far, position);
        far_set_length(far, position, far_length(far, &row, position));
    }
    for (int64_t zone = 0; zone < far->zones; zone++)
        far_find_exits(far, zone);
    for (int64_t zone = 0; zone < far->zones; zone++)
        far_carry(far, zone);
    for (int64_t zone = 0; zone < far->zones; zone++)
        far_pick(far, zone);
}

static void check_picks(const far_scan *far, const problem *source) {
    const test_event *wanted = source->events.data;
    int64_t count = 0, total = ITEM_COUNT(&source->events, test_event);
    for (int64_t position = 0; position < far->rows.size; position++) {
        uint32_t length = far_picked(far, position);
        if (!length)
            continue;
        if (count == total || position != row_start(&far->rows, wanted[count].row) + wanted[count].start ||
            (int32_t)length != wanted[count].end - wanted[count].start)
            FAIL_TEST("%s: match %ld is %u bytes at %ld", source->name, (long)count, length, (long)position);
        count++;
    }
    cr_assert_eq(count, total, "%s", source->name);
}

Test(regex, far_phases_find_every_match) {
    for (uint64_t seed = first_seed(); seed < first_seed() + rounds(60); seed++) {
        rng random = random_new(seed);
        problem next = random_regex_problem(seed, seed % 6 == seed / 6 % 6 ? 40000 : 900, &random);
        test_keyword *first = next.keywords.data;
        next.keywords.size = sizeof *first;
        next.keyword_bytes.size = first->length;
        append(&next.keyword_bytes, "()", 2); // so that it is never just a word
        first->length += 2;
        next.match = KWS_MATCH_ALL;
        next.offsets = KWS_OFFSETS_BYTES;
        problem_solve(&next);
        kws_dictionary *dictionary = problem_compile(&next);
        layout laid = layout_new(&next, KWS_MEMORY_HOST, &random);
        int64_t size = laid.rows.size, zones = divide_up(size, FAR_ZONE);
        far_scan far = {.tables = dictionary->regex.tables,
                        .rows = laid.rows,
                        .zones = zones,
                        .wanted = memset(allocate((zones + 1) * 4), 0xff, (zones + 1) * 4),
                        .zone_rows = allocate((zones + 1) * 8),
                        .entries = allocate(zones * 8),
                        .links = allocate(far_link_count(size) * 8),
                        .exits = allocate(size * 4),
                        .hops = allocate(size * 2)};
        far_choose(&far, 0);
        run_phases(&far);
        check_picks(&far, &next);
        void *memory[] = {far.wanted, far.zone_rows, far.entries, far.links, far.exits, far.hops};
        for (size_t i = 0; i < COUNT_OF(memory); i++)
            free(memory[i]);
        layout_free(&laid);
        kws_dictionary_free(dictionary);
        problem_free(&next);
    }
}
