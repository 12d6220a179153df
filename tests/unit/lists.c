// Keyword list files, and the keywords, warnings and errors that they give.
#include <string.h>
#include <unistd.h>

#include "host/options.h"
#include "host/read/list.h"
#include "tests/support/reading.h"

typedef struct list_case {
    const char *name, *bytes;
    size_t size;
    const char *expected; // warnings, then "[KEYWORD] LABEL OPTIONS;" for each; of an error, only the start
    list_options options;
} list_case;

#define CASE(file, literal, result, ...)                                                                               \
    {                                                                                                                  \
        file, literal, sizeof(literal) - 1, result, .options = { __VA_ARGS__ }                                         \
    }
#define HOST(domain) "[" domain "] h ignore-case boundary=domain;"

static const list_case cases[] = {
    CASE("l.txt", "", "", 0),
    CASE("l.txt", "\xef\xbb\xbf one \r\n\r\n \t\n# note\n##\n#sale\n\u00a0two\u3000\n\xef\xbb\xbfx y",
         "[one] l;[#sale] l;[two] l;[x y] l;", 0),
    CASE("a.b.txt", "x\ry\r", "[x] a.b;[y] a.b;", 0),
    CASE("l.txt", "\xff\xfe\xe9\0\r\0\n\0", "[é] l;", 0),
    CASE("l.txt", "x\n\xe9\n", "error: l.txt:2: the list is not valid UTF-8: name its encoding with --list-encoding",
         0),
    CASE("l.txt", "\xe9\n", "[é] l;", .encoding = "latin1"),
    CASE("l.xlsx", "PK\3\4\x14", "error: l.xlsx: this is a zip archive or a spreadsheet", 0),
    CASE("l", "\xff\xfe x \r\n\n# y", "[\xff\xfe x \r] l;[# y] l;", .format = LIST_RAW),
    CASE("l", "x\n\u200b\n",
         "l:2: this entry folds to nothing, and so never matches;[x] l normalize;[\u200b] l normalize;",
         .options = KWS_NORMALIZE),

    CASE("l", "# c\n0.0.0.0 a.example\n||b.example^\nc\n", "error: l: this looks like a hosts file", 0),
    CASE("l", "[Adblock Plus]\n! Title\n||b.example^\n", "error: l: this looks like a hosts file", 0),
    CASE("l", "::1 a\n", "[::1 a] l;", .format = LIST_LINES),
    CASE("l", "10.0.0.1\n10.0.0.2 up\n", "[10.0.0.1] l;[10.0.0.2 up] l;", 0),
    CASE("l", "id;\"Keyword\"\n1;x\n", "error: l:1: this looks like a header: give --list-format csv", 0),
    CASE("l", "keyword\nx,keyword\n", "[keyword] l;[x,keyword] l;", 0),

    CASE("l.csv", "Label;id;KEYWORD;options\r\na;1; x ;\r\n;;;\r\n;2;\" y;\";boundary=row\r\nb;3\r\n",
         "[x] a ignore-case;[ y;] l boundary=row;", .options = KWS_IGNORE_CASE),
    CASE("l.csv", "keyword,options\nx,none\n", "[x] l;", .options = KWS_IGNORE_CASE),
    CASE("l.csv", "Terms\n\nkeyword\nx;y\n", "[x;y] l;", 0),
    CASE("l.csv", "label, keyword\na, \"x\"\n", "[x] a;", 0),
    CASE("l.tsv", "keyword\tlabel\nx\ta\n", "[x] a;", 0),
    CASE("l.csv", "term,label\nx,a\n", "error: l.csv: no column 'keyword'; the columns are 'term', 'label'", 0),
    CASE("l.csv", "keyword,options\n\"x\n\",\ny,loud\n", "error: l.csv:4: unknown option 'loud'", 0),
    CASE("l.csv", "keyword\nx\ny,z\n", "error: l.csv:3: this record has 2 fields", 0),
    CASE("l.csv", "keyword\n\xe9\n", "error: l.csv:2: the list is not valid UTF-8", 0),

    CASE("h",
         "# c\n127.0.0.1 localhost\n::1 ip6-localhost\nfe80::1%lo0 localhost\n0.0.0.0 0.0.0.0\n10.1.1.1\n"
         "0.0.0.0\ta.example  b.example. # c\n*.c.example#c\n.d.example\ne[.]example # c\n",
         HOST("a.example") HOST("b.example") HOST("c.example") HOST("d.example") HOST("e.example"),
         .format = LIST_HOSTS),
    CASE("h",
         "[Adblock Plus 2.0]\n! c\n||a.example^\n||b.example^$image\n@@||c.example^\nd.example##.ad\n/ads/*\n"
         "-ad-\nnot found\n",
         "h:4: skipped 6 rules that are not just a domain, from this line on;" HOST("a.example"), .format = LIST_HOSTS),
};

static void note_warning(void *context, const char *message) {
    append_format(context, "%s;", message);
}

static void describe_list(const char *name, list_options options, buffer *result) {
    kws_builder *builder;
    MUST(kws_builder_new(&builder, &error));
    options.warn = note_warning;
    options.context = result;
    list_summary summary;
    kws_error failure;
    if (list_read(name, &options, builder, &summary, &failure)) {
        append_format(result, "error: %s", failure.message);
    } else {
        kws_dictionary *dictionary;
        MUST(kws_builder_compile(builder, KWS_MATCH_ALL, &dictionary, &error));
        cr_assert(summary.entries == kws_keyword_count(dictionary) && !summary.compiled);
        for (int32_t id = 0; id < summary.entries; id++) {
            kws_keyword keyword = kws_keyword_at(dictionary, id);
            char words[OPTIONS_TEXT_BYTES];
            options_describe(keyword.options, words);
            append_format(result, "[%.*s] %s%s%s;", (int)keyword.length, keyword.bytes, keyword.label,
                          *words ? " " : "", words);
        }
        kws_dictionary_free(dictionary);
    }
    kws_builder_free(builder);
    append(result, "", 1);
    cr_assert(unlink(name) == 0);
}

static void expect_list(const char *name, const void *bytes, size_t size, list_options options, const char *expected) {
    enter_scratch_folder();
    write_file(name, bytes, size);
    buffer actual = {};
    describe_list(name, options, &actual);
    size_t compared = strlen(expected) + (strncmp(expected, "error: ", 7) != 0);
    cr_expect(strncmp(actual.data, expected, compared) == 0, "expected %s\nbut read %s", expected, (char *)actual.data);
    buffer_free(&actual);
}

Test(lists, cases) {
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_list(cases[i].name, cases[i].bytes, cases[i].size, cases[i].options, cases[i].expected);
}

Test(lists, may_be_compressed) {
    buffer packed = {};
    append_gzip(&packed, "keyword\nx\n", 10);
    expect_list("l.csv.gz", packed.data, packed.size, (list_options){}, "[x] l;");
    buffer_free(&packed);
}

Test(lists, a_long_keyword_is_refused_with_its_line) {
    buffer text = {};
    for (int i = 0; i < 50000; i++)
        append_format(&text, "word%d\n", i);
    for (int i = 0; i <= KWS_MAX_KEYWORD_BYTES; i++)
        append(&text, "x", 1);
    expect_list("l", text.data, text.size, (list_options){}, "error: l:50001: ");
    buffer_free(&text);
}
