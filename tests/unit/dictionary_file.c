#include <stdio.h>
#include <string.h>

#include "host/dictionary.h"
#include "tests/support/checker.h"
#include "tests/support/reading.h"
#include "tests/support/saved.h"

// A file that format version 1 wrote for `sample_dictionary`. It must load in every later release.
static const uint8_t version_1[] = {
#embed "../version_1.kws"
};

static const struct {
    const char *text, *label;
    uint32_t options;
} sample[] = {{"Straße", "place", KWS_NORMALIZE | KWS_BOUNDARY_WORD},
              {"pot", "food", 0},
              {"?at", "animal", KWS_WILDCARD | KWS_IGNORE_CASE},
              {"", "food", 0},
              {"\u200b", "place", KWS_NORMALIZE},
              {"pots", "food", 0},
              {"cafe  noir", "food", KWS_STRIP_ACCENTS | KWS_COLLAPSE_SPACE | KWS_BOUNDARY_WORD_START},
              {"shop.example", "place", KWS_BOUNDARY_DOMAIN},
              {"end", "place", KWS_BOUNDARY_ROW},
              {"\\<(no|nr)\\.?\\s*\\d{2,3}[[:alpha:]]+\\b", "place", KWS_REGEX | KWS_IGNORE_CASE}};

static kws_dictionary *sample_dictionary(void) {
    kws_builder *builder = nullptr;
    kws_dictionary *dictionary = nullptr;
    MUST(kws_builder_new(&builder, &error));
    for (size_t i = 0; i < COUNT_OF(sample); i++)
        MUST(kws_builder_add(builder, sample[i].text, strlen(sample[i].text), sample[i].label, sample[i].options,
                             &error));
    MUST(kws_builder_allow(builder, "potato", 6, KWS_IGNORE_CASE, &error));
    MUST(kws_builder_compile(builder, KWS_MATCH_LEFTMOST_LONGEST, &dictionary, &error));
    kws_builder_free(builder);
    return dictionary;
}

static void check_sample(kws_dictionary *dictionary, kws_device device) {
    cr_assert_eq(kws_keyword_count(dictionary), COUNT_OF(sample));
    for (int32_t id = 0; id < (int32_t)COUNT_OF(sample); id++) {
        kws_keyword keyword = kws_keyword_at(dictionary, id);
        cr_assert(keyword.length == strlen(sample[id].text) && !memcmp(keyword.bytes, sample[id].text, keyword.length));
        cr_assert(!strcmp(keyword.label, sample[id].label) && keyword.options == sample[id].options);
        cr_assert_eq(kws_keyword_can_match(dictionary, id), id != 3 && id != 4);
    }
    kws_rule *rule = nullptr;
    MUST(kws_rule_parse(dictionary, "food and animal", &rule, &error));
    kws_rule_free(rule);

    problem source = {.name = "the sample"};
    const char *rows[] = {"STRASSE: pots, potato, CAT", "café\tnoirs, Nr. 12b end", "a.shop.example my-shop.example",
                          "end"};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        problem_add_row(&source, rows[i], strlen(rows[i]));
    const test_event events[] = {{0, 0, 0, 7},   {0, 5, 9, 13}, {0, 2, 23, 26}, {1, 6, 0, 10},
                                 {1, 9, 13, 20}, {2, 7, 2, 14}, {3, 8, 0, 3}};
    append(&source.events, events, sizeof events);
    rng random = random_new(first_seed());
    for (kws_engine engine = KWS_ENGINE_AUTO; engine <= KWS_ENGINE_FILTER; engine++) {
        subject tested = subject_new(dictionary, &(kws_scanner_options){.device = device, .engine = engine});
        check_subject(&tested, &source, &random);
        subject_free(&tested);
    }
    problem_free(&source);
    kws_dictionary_free(dictionary);
}

static uint8_t *sample_bytes(size_t *size) {
    kws_dictionary *dictionary = sample_dictionary();
    void *bytes = nullptr;
    MUST(kws_dictionary_to_bytes(dictionary, &bytes, size, &error));
    kws_dictionary_free(dictionary);
    return bytes;
}

// Where the sections start that only the same build reads.
static size_t first_table(const uint8_t *bytes) {
    uint64_t offset;
    memcpy(&offset, bytes + AT_SECTIONS + 16 * 12, sizeof offset);
    return offset;
}

TEST_ON_EACH_DEVICE(a_saved_dictionary_gives_the_same_events) {
    enter_scratch_folder();
    kws_dictionary *dictionary = sample_dictionary(), *loaded = nullptr, *again = nullptr;
    MUST(kws_dictionary_save(dictionary, "sample.kws", &error));
    MUST(kws_dictionary_load("sample.kws", &loaded, &error));
    cr_assert(!loaded->matcher.owns_tables, "the file's tables were built again");
    MUST(kws_dictionary_save(loaded, "sample.kws", &error)); // over the file that is mapped
    MUST(kws_dictionary_load("sample.kws", &again, &error));
    cr_assert_eq(remove("sample.kws"), 0);
    check_sample(dictionary, device);
    check_sample(loaded, device);
    check_sample(again, device);
}

Test(dictionary_file, from_another_release_is_rebuilt) {
    kws_dictionary *loaded = nullptr;
    MUST(kws_dictionary_from_bytes(version_1, sizeof version_1, &loaded, &error));
    check_sample(loaded, KWS_DEVICE_CPU);

    for (int unicode = 0; unicode < 2; unicode++) {
        size_t size;
        uint8_t *bytes = sample_bytes(&size);
        bytes[unicode ? AT_UNICODE : AT_LAYOUT]++;
        memset(bytes + first_table(bytes), 0xff, size - first_table(bytes));
        sign_dictionary(bytes, size);
        MUST(kws_dictionary_from_bytes(bytes, size, &loaded, &error));
        free(bytes);
        check_sample(loaded, KWS_DEVICE_CPU);
    }
}

Test(dictionary_file, may_hold_nothing) {
    for (size_t count = 0; count < 2; count++) {
        kws_dictionary *dictionary = nullptr;
        MUST(kws_compile((const char *[]){""}, nullptr, count, KWS_IGNORE_CASE, &dictionary, &error));
        for (int turn = 0; turn < 2; turn++) {
            void *bytes = nullptr;
            size_t size = 0;
            MUST(kws_dictionary_to_bytes(dictionary, &bytes, &size, &error));
            kws_dictionary_free(dictionary);
            MUST(kws_dictionary_from_bytes(bytes, size, &dictionary, &error));
            free(bytes);
            cr_assert_eq(kws_keyword_count(dictionary), (int32_t)count);
        }
        kws_dictionary_free(dictionary);
    }
}

static void check_refusal(const void *bytes, size_t size, const char *message) {
    kws_dictionary *loaded = nullptr;
    kws_error error = {};
    if (kws_dictionary_from_bytes(bytes, size, &loaded, &error) != KWS_ERROR_FORMAT || loaded ||
        !strstr(error.message, message))
        FAIL_TEST("%zu bytes: wanted '%s', got '%s'", size, message, error.message);
}

Test(dictionary_file, is_refused_when_cut_or_damaged) {
    size_t size;
    uint8_t *bytes = sample_bytes(&size);
    for (size_t at = 0; at < size; at += at < 2000 ? 1 : 97) {
        check_refusal(bytes, at, at < 4 ? "not a dictionary file" : "cut short");
        bytes[at] ^= 1 << at % 8;
        check_refusal(bytes, size, at < 4 ? "not a dictionary file" : "damaged");
        bytes[at] ^= 1 << at % 8;
    }
    bytes[AT_FORMAT]++;
    sign_dictionary(bytes, size);
    check_refusal(bytes, size, "format version 2");
    free(bytes);
}

// As another program might write them: the checksum is right, and the keywords are not.
Test(dictionary_file, keywords_are_checked_before_use) {
    size_t size, refused = 0;
    uint8_t *bytes = sample_bytes(&size);
    bytes[AT_LAYOUT]++;
    for (size_t at = AT_FORMAT, end = first_table(bytes); at < end; at++) {
        bytes[at] ^= 0x88;
        sign_dictionary(bytes, size);
        kws_dictionary *loaded = nullptr;
        kws_status status = kws_dictionary_from_bytes(bytes, size, &loaded, nullptr);
        cr_assert(status == KWS_OK || status == KWS_ERROR_FORMAT);
        refused += status != KWS_OK;
        for (int32_t id = 0; loaded && id < kws_keyword_count(loaded); id++)
            cr_assert_lt(strlen(kws_keyword_at(loaded, id).label), 20);
        kws_dictionary_free(loaded);
        bytes[at] ^= 0x88;
    }
    cr_assert_gt(refused, 200);
    free(bytes);
}
