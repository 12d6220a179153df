#include "tools/cli/guesses.h"

#include <stdlib.h>

#include "host/read/names.h"
#include "tools/cli/keywords.h"
#include "tools/cli/messages.h"

static kws_status holds_match(const kws_rows *rows, kws_scanner *scanner, bool *found, kws_error *error) {
    size_t size = divide_up(rows->count, 8);
    uint8_t *bits = calloc(size + 1, 1);
    if (!bits)
        return OUT_OF_MEMORY(error);
    kws_status status = kws_contains(scanner, rows, NULL, bits, error);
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

// A first record that holds a match may well be data, and taking it for a header would let it through unscanned.
static kws_status check_header(const input_facts *facts, kws_scanner *scanner, kws_error *error) {
    bool found = false;
    TRY(holds_match(&facts->header_rows, scanner, &found, error));
    if (!found)
        return KWS_OK;
    bool titled = facts->title_rows.count || facts->title_may_be_header;
    return FAIL(error, KWS_ERROR_FORMAT,
                "%s: %s holds a match: %s if that is a header, or give --no-header if it is data", facts->name,
                titled ? "the record below its title" : "its first record",
                facts->title_may_be_header ? "name a --column" : "give --header");
}

static bool numbers_a_column(const options *given) {
    for (size_t i = 0; i < text_count(&given->columns); i++)
        if (column_number(text_at(&given->columns, i)))
            return true;
    return false;
}

static const char *delimiter_name(char delimiter) {
    return delimiter == ',' ? "','" : delimiter == ';' ? "';'" : delimiter == '|' ? "'|'" : "tabs";
}

// The wrong delimiter would cut a match in two, or pick the wrong column. Otherwise the same text is found.
static kws_status check_delimiter(const options *given, const kws_dictionary *dictionary, const input_facts *facts,
                                  kws_error *error) {
    const char *chosen = delimiter_name(facts->delimiter), *rival = delimiter_name(facts->rival_delimiter);
    if (match_may_hold(dictionary, facts->delimiter) || numbers_a_column(given))
        return FAIL(error, KWS_ERROR_FORMAT, "%s: its fields could be separated by %s or by %s: give --delimiter",
                    facts->name, chosen, rival);
    complain("warning: %s: its fields are taken to be separated by %s; give --delimiter if it is by %s", facts->name,
             chosen, rival);
    return KWS_OK;
}

kws_status check_guesses(const options *given, const kws_dictionary *dictionary, const input_facts *facts,
                         kws_scanner *scanner, kws_error *error) {
    if (facts->header_assumed && facts->header_rows.count)
        TRY(check_header(facts, scanner, error));
    if (facts->header_assumed && given->command != COMMAND_REDACT) // which redacts a title
        TRY(check_title(facts, scanner, error));
    return facts->rival_delimiter ? check_delimiter(given, dictionary, facts, error) : KWS_OK;
}
