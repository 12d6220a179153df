#include "tools/cli/guesses.h"

#include <stdlib.h>
#include <string.h>

#include "host/read/names.h"
#include "tools/cli/keywords.h"
#include "tools/cli/messages.h"

static kws_status holds_match(const kws_rows *rows, kws_scanner *scanner, bool *found, kws_error *error) {
    size_t size = divide_up(rows->count, 8);
    uint8_t *bits = calloc(size + 1, 1);
    if (!bits)
        return OUT_OF_MEMORY(error);
    kws_status status = kws_contains(scanner, rows, nullptr, bits, error);
    *found = false;
    for (size_t i = 0; i < size; i++)
        *found |= bits[i] != 0;
    free(bits);
    return status;
}

static kws_status check_title(const input_facts *facts, kws_scanner *scanner, kws_error *error) {
    bool found = false;
    if (facts->title_rows.count)
        TRY(holds_match(&facts->title_rows, scanner, &found, error));
    if (found && facts->titles_doubtful)
        return FAIL(
            error, KWS_ERROR_FORMAT,
            "%s: the text above its table holds a match: name a --column if that is a title, or give --no-header if it is data",
            facts->name);
    if (found || facts->titles_doubtful)
        complain("warning: %s: the text above its table %s; give --no-header if it is data", facts->name,
                 found ? "holds a match, but is taken for a title" : "is taken for titles");
    return KWS_OK;
}

// A header that holds a match may well be data, and would get through unscanned.
static kws_status doubt_header(const input_facts *facts, kws_error *error) {
    if (facts->header_assumed)
        return FAIL(
            error, KWS_ERROR_FORMAT,
            "%s: %s holds a match: give --header if that is a header, or --no-header if it is data", facts->name,
            facts->title_rows.count || facts->title_may_be_header ? "the record below its title" : "its first record");
    if (facts->title_may_be_header)
        complain(
            "warning: %s: its first record is taken for a title, and the second, which holds a match, for the header; "
            "give --no-header if that is data",
            facts->name);
    return KWS_OK;
}

static bool numbers_a_column(const options *given) {
    for (size_t i = 0; i < text_count(&given->columns); i++)
        if (column_number(text_at(&given->columns, i)))
            return true;
    return given->key && column_number(given->key);
}

static const char *layout_name(char delimiter) {
    static const char delimiters[] = {',', ';', '|', '\t', NO_DELIMITER, 0};
    static const char *const ways[] = {"separated by ','", "separated by ';'", "separated by '|'", "separated by tabs",
                                       "one to a line (--from lines)"};
    return ways[strchr(delimiters, delimiter) - delimiters];
}

static kws_status refuse_delimiter(const input_facts *facts, kws_error *error) {
    return FAIL(error, KWS_ERROR_FORMAT, "%s: give --delimiter, as its fields could be %s or %s", facts->name,
                layout_name(facts->delimiter), layout_name(facts->rival_delimiter));
}

kws_status check_guesses(const options *given, const kws_dictionary *dictionary, const input_facts *facts,
                         kws_scanner *scanner, kws_error *error) {
    bool header_matches = false;
    if (facts->header_rows.count && (facts->header_assumed || facts->title_may_be_header || facts->rival_delimiter))
        TRY(holds_match(&facts->header_rows, scanner, &header_matches, error));
    // The wrong delimiter would make a header of a record, pick the wrong column, or cut a match in two.
    if (facts->rival_delimiter && ((header_matches && facts->title_rows.count) || numbers_a_column(given) ||
                                   match_may_hold(dictionary, facts->delimiter)))
        return refuse_delimiter(facts, error);
    if (header_matches)
        TRY(doubt_header(facts, error));
    if (facts->header_assumed && given->command != COMMAND_REDACT) // which redacts a title
        TRY(check_title(facts, scanner, error));
    if (facts->rival_delimiter)
        complain("warning: %s: its fields are taken to be %s, but could be %s; --delimiter settles that", facts->name,
                 layout_name(facts->delimiter), layout_name(facts->rival_delimiter));
    return KWS_OK;
}
