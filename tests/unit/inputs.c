// Small inputs and what must be read from them, in the notation of tests/support/reading.h.
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/checker.h"
#include "tests/support/reading.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define COLUMNS(...)                                                                                                   \
    .columns = (const char *const[]){__VA_ARGS__}, .column_count = COUNT_OF(((const char *[]){__VA_ARGS__}))

typedef struct input_case {
    const char *name, *bytes;
    size_t size;
    const char *expected; // a '*' stands for the rest of its line
    input_options options;
} input_case;

#define CASE(file, literal, transcript, ...)                                                                           \
    {                                                                                                                  \
        file, BYTES(literal), transcript, .options = { __VA_ARGS__ }                                                   \
    }

static const input_case cases[] = {
    // Lines and whole files
    CASE("a.txt", "", "", 0),
    CASE("a.txt", "a\r\n\nb\rc\nd", "1: =[a]\n2: =[]\n3: =[b\rc]\n4: =[d]\n", 0),
    CASE("a.txt", "\xef\xbb\xbfx\n", "1: =[x]\n", 0),
    CASE("a.txt", "\xff\xfex\0\n\0\x3d\xd8\0\xde", "1: =[x]\n2: =[😀]\n", 0),
    CASE("a.txt", "\xfe\xff\0x", "1: =[x]\n", .encoding = "latin1"),
    CASE("a.txt", "\xff\xfe\0\0x\0\0\0", "1: =[x]\n", 0),
    CASE("a.txt", "\xff\xfex\0\n\0y", "1: =[x]\nerror: line 2: the text is not valid UTF-16LE\n", 0),
    CASE("a.txt", "caf\xe9\n", "1: =[café]\n", .encoding = "latin1"),
    CASE("a.txt", "\xe0", "1: =[א]\n", .encoding = "cp1255"),
    CASE("a.txt", "caf\xe9\n", "1: =[caf\xe9]\n", 0),
    CASE("a.txt", "a\n\x81\nb\n", "1: =[a]\nerror: line 2: the text is not valid cp1252\n", .encoding = "cp1252"),
    CASE("a.txt", "a", "error: a.txt: unknown encoding 'nope'*\n", .encoding = "nope"),
    CASE("a.csv", "a\r\nb\r\n", "1: =[a\r\nb\r\n]\n", .format = INPUT_FILE),
    CASE("a.txt", "", "1: =[]\n", .format = INPUT_FILE),

    // Refusals
    CASE("a", "PAR1\x15\4\x15", "error: a: this is a Parquet file*\n", 0),
    CASE("a", "PAR1 is a receptor\n", "1: =[PAR1 is a receptor]\n", 0),
    CASE("a", "ARROW1\0\0", "error: a: this is an Arrow file*\n", 0),
    CASE("a.csv", "PK\3\4\x14", "error: a.csv: this is a zip archive*\n", 0),
    CASE("a", "\xfd\x37zXZ\0", "error: a: this is xz data*\n", 0),
    CASE("a", "7z\xbc\xaf\x27\x1c\0\4", "error: a: this is a 7z archive*\n", 0),
    CASE("a", "Obj\1\4\x14", "error: a: this is an Avro file*\n", 0),
    CASE("a", "ORCHARD\n", "1: =[ORCHARD]\n", 0),
    CASE("a", "BZh91AY&SY", "error: a: this is bzip2 data*\n", 0),
    CASE("a", "BZh91AY&SY", "1: =[BZh91AY&SY]\n", .format = INPUT_LINES),
    CASE("a", "{\"a\": 1}\r\nb", "error: a: the first line is a JSON object*\n", 0),
    CASE("a", "[{\"a\": 1}]", "error: a: the first line is an array of JSON objects*\n", 0),
    CASE("a", "[1]\n", "1: =[[1]]\n", 0),
    CASE("a", "{a}\n", "1: =[{a}]\n", 0),
    CASE("a", "{}\n", "1: =[{}]\n", .format = INPUT_LINES),
    CASE("a", "a\n", "error: a: --column needs columns*\n", COLUMNS("a")),

    // CSV fields
    CASE("a.csv", "", "", COLUMNS("a")),
    CASE("a.csv", "a,b", "", 0),
    CASE("a.CSV", "a,b\r\n1,\"x\r\n\"\"y\"\",\"\r\n\r\n \n,\n2", "2: a=[1] b=[x\r\n\"y\",]\n6: a=[] b=[]\n7: a=[2]\n",
         0),
    CASE("a.csv", "a,b\n5\" disk,x\"\n\"\",\"\"\"\"", "2: a=[5\" disk] b=[x\"]\n3: a=[] b=[\"]\n", 0),
    CASE("a.csv", "a,b\n\"x\" ,\"y\"  \n", "2: a=[x] b=[y]\n", 0),
    CASE("a.csv", "a\n\"\"\n", "2: a=[]\n", 0),
    CASE("a.csv", "a,b\r1,\"x\ny\"\r2,z\r", "2: a=[1] b=[x\ny]\n3: a=[2] b=[z]\n", 0),
    CASE("a.csv", "5\" a,b\r1,2\r", "2: 5\" a=[1] b=[2]\n", 0),
    CASE("a.tsv", "\"a\tb\r1\t2\r", "2: \"a=[1] b=[2]\n", 0),
    CASE("a.csv", "a,\"b\nc\"\r1,2\r", "2: a=[1] b\nc=[2]\n", 0),
    CASE("a.csv", "5\" a,\"b\rc\"\n1,2\n", "2: 5\" a=[1] b\rc=[2]\n", 0),
    CASE("a.csv", "a;,\"b\r;\"\n1,\"\r;\r;\"\n", "2: a;=[1] b\r;=[\r;\r;]\n", 0),
    CASE("a.csv", "a,b\n1,\"x\n\ty\n\tz\n\tw\"\n", "2: a=[1] b=[x\n\ty\n\tz\n\tw]\n", 0),
    CASE("a.csv", "a;b\n1;\"x\ny,\nz,\nw,\"\n", "2: a=[1] b=[x\ny,\nz,\nw,]\n", 0),
    CASE("a.csv", "a,b;\"c\n1,2\n3,5\" d\re\n", "2: a=[1] b;\"c=[2]\n3: a=[3] b;\"c=[5\" d\re]\n", 0),
    CASE("a.csv", "a,b;\"c\r1,2\r", "2: a=[1] b;\"c=[2]\n", 0),
    CASE("a.csv", "a\t\"b\n1\t5\" c\rd\n", "2: a=[1] \"b=[5\" c\rd]\n", 0),
    CASE("a.csv", "a,b\r\r\n1,2\r\r\n3,4\r", "2: a=[1] b=[2]\n3: a=[3] b=[4]\n", 0),
    CASE("a.csv", "a,b\n1,2,3\n4,5\n", "2! this record has 3 fields, but the header has 2*\n3: a=[4] b=[5]\n", 0),
    CASE("a.csv", "a,b\n\"1\"x\",2\n4,5\n", "2! text follows a field's closing quote*\n3: a=[4] b=[5]\n", 0),
    CASE("a.csv", "a,b\n1,2\n3,\"4\n5,6\n", "2: a=[1] b=[2]\n3! a quote that opens*\n", 0),
    CASE("a.csv", "\n\"a,b\n", "error: a.csv:2: a quote that opens*\n", 0),

    // CSV delimiters
    CASE("a.csv", "a;b\n1,5;2,5\n", "2: a=[1,5] b=[2,5]\n", 0),
    CASE("a.csv", "a,b,c\n1,x|y\n2,z|w\n", "2: a=[1] b=[x|y]\n3: a=[2] b=[z|w]\n", 0),
    CASE("a.csv", "a|b\n1|2\n", "2: a=[1] b=[2]\n", 0),
    CASE("a.csv", "\"a\";\"b,c\"\n\"1\";\"2\"\n", "2: a=[1] b,c=[2]\n", 0),
    CASE("a.csv", "a;b,c\n1;2,3\n", "2: a=[1] b,c=[2,3]\n", .delimiter = ';'),
    CASE("a.tsv", "a\tb,c,d\n1\t2,3,4\n", "2: a=[1] b,c,d=[2,3,4]\n", 0),
    CASE("a.csv", "a\tb\n\"1\t2\n", "2: a=[\"1] b=[2]\n", 0),
    CASE("a.tsv", "a\tb\n\"1\t\"\t2\n", "2: a=[1\t] b=[2]\n", .quote = true),
    CASE("a.tsv", "a\tb\n1\n",
         "2! this record has 1 field, but the header has 2; if its fields are quoted, give --quote\n", 0),

    // CSV headers and titles
    CASE("a.csv", "\nReport\n\na,b\n1,2\n", "5: a=[1] b=[2]\n", 0),
    CASE("a.csv", "Report;\n;\nBy: us\na;b\n1;2\n", "5: a=[1] b=[2]\n", 0),
    CASE("a.csv", "Report, May\na;b\n1;2\n", "3: a=[1] b=[2]\n", 0),
    CASE("a.csv", "sep=;\na;b\n1;2\n", "3: a=[1] b=[2]\n", 0),
    CASE("a.csv", ",b\n0,x\n", "2: 1=[0] b=[x]\n", 0),
    CASE("a.csv", "text\nx\ny;z\nw\n", "2: text=[x]\n3: text=[y;z]\n4: text=[w]\n", 0),
    CASE("a.csv", "text\nx|y\nz|w\n", "2: text=[x|y]\n3: text=[z|w]\n", COLUMNS("text")),
    CASE("a.csv", "ua\nM (X; L)\nM (W; N)\n", "2: ua=[M (X; L)]\n3: ua=[M (W; N)]\n", 0),
    CASE("a.tsv", "text\nhello, al\nbye, bo\n", "2: text=[hello, al]\n3: text=[bye, bo]\n", 0),
    CASE("a.csv", "to\na;b\nc;d\ne\n", "2: to=[a;b]\n3: to=[c;d]\n4: to=[e]\n", 0),
    CASE("a.csv", "Report\na; b\n1;\"x\ny\"\n2;z\n3\n", "3: a=[1] b=[x\ny]\n5: a=[2] b=[z]\n6: a=[3]\n", 0),
    CASE("a.csv", "Our report\na;b\n1;2\n3;4\nTotal\n", "3: a=[1] b=[2]\n4: a=[3] b=[4]\n5: a=[Total]\n", 0),
    CASE("a.csv", "Last, first;b\nDoe, Jo;2\n", "2: Last, first=[Doe, Jo] b=[2]\n", 0),
    CASE("a.csv", "Report\na;b\n1;2\n", "3: a=[1] b=[2]\n", 0),
    CASE("a.csv", "Report\na; b\n1; 2\n", "3: b=[ 2]\n", COLUMNS("b")),
    CASE("a.csv", "Report\n\na;b\n1;2\n3;4\n5\n", "4: a=[1] b=[2]\n5: a=[3] b=[4]\n6: a=[5]\n", 0),
    CASE("a.csv", "t\n1,2\n3,4,5\n", "1: 1=[t]\n2: 1=[1] 2=[2]\n3: 1=[3] 2=[4] 3=[5]\n", .header = HEADER_NO),

    // CSV columns
    CASE("a.csv", "id, ÉTÉ ,c\n1,2,3\n4\n", "2: ÉTÉ=[2] c=[3] key=[1]\n3: key=[4]\n", COLUMNS("3", "été"), .key = "ID"),
    CASE("a.csv", "a,b,A\n1,2,3\n", "2: a=[1] A=[3]\n", COLUMNS("a")),
    CASE("a.csv", "a,2024\n1,2\n", "2: 2024=[2]\n", COLUMNS("2024")),
    CASE("a.csv", "a,b\n", "error: a.csv: no column 'c'; the columns are 'a', 'b'\n", COLUMNS("c")),
    CASE("a.tsv", "\"a\"\n", "error: a.tsv: no column 'a'; the columns are '\"a\"'; they are quoted*\n", COLUMNS("a")),
    CASE("a.csv", "a,b\n", "error: a.csv: no column '3'; the columns are 'a', 'b'\n", .key = "3"),
    CASE("a.csv", "a,b\n", "error: a.csv: no column 'a': without a header*\n", COLUMNS("a"), .header = HEADER_NO),

    // JSON values
    CASE("a.jsonl", "{\"a\":\"x\",\"b\":[-1.50e+3,{\"c\":0},true,null,NaN,-Infinity],\"d\":{}}\r\n \n[]\n\"s\"",
         "1: a=[x] b=[-1.50e+3] b.c=[0]\n3:\n4: =[s]\n", 0),
    CASE("a.ndjson", "[\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0041\\u00E9\\u20ac\\ud83d\\uDE00\\\\\"]",
         "1: =[\"\\/\b\f\n\r\tAé€😀\\]\n", 0),
    CASE("a.json", "[\"\\ud83d\\u0041\\ude00\\ud83d\"]", "1: =[\uFFFDA\uFFFD\uFFFD]\n", 0),
    CASE("a.jsonl", "\t{ \"a\"\t:\r\"x\" , \"a\" : 1 }\t", "1: a=[x] a=[1]\n", 0),
    CASE("a.jsonl", "{\"a\":\"x\n\"}\n1\n",
         "1! malformed JSON at byte 8 of the line: a string is not closed\n2! *\n3: =[1]\n", 0),
    CASE("a.jsonl", "[1,]\n{\"a\":1,}\n{\"a\" 1}\n[1}\n{} {}\n01\n1.\n-\n1e\ntru\n-null\n'a'\n[\n",
         "1! *\n2! *\n3! *\n4! *\n5! *\n6! *\n7! *\n8! *\n9! *\n10! *\n11! *\n12! *\n13! *\n", 0),
    CASE("a.jsonl", "\"\t\"\n\"\\x\"\n\"\\u12g4\"\n\"\\\n\"\\u1\n\"\\u12", "1! *\n2! *\n3! *\n4! *\n5! *\n6! *\n", 0),

    // JSON columns
    CASE("a.jsonl", "{\"a\":{\"b\":[\"x\",{\"c\":\"y\"}],\"bb\":\"n\"},\"b\":\"n\",\"A.B\":\"z\"}\n{}\n",
         "1: a.b=[x] a.b.c=[y] A.B=[z]\n2:\n", COLUMNS("a.b")),
    CASE("a.jsonl", "{\"m\":[{\"t\":\"x\"},{\"u\":1,\"t\":\"y\"}]}", "1: m.t=[x] m.t=[y]\n", COLUMNS("m.t")),
    CASE("a.jsonl", "{\"\\u00c9t\\u00e9\":\"x\"}", "1: Été=[x]\n", COLUMNS("éTÉ")),
    CASE("a.jsonl", "{\"t\":\"x\",\"id\":7}\n{\"id\":\"\\n\"}\n{\"id\":null}\n{\"id\":{\"t\":1}}\n",
         "1: t=[x] key=[7]\n2: key=[\n]\n3:\n4:\n", COLUMNS("t"), .key = "id"),
    CASE("a.jsonl", "{\"t\":1,}\n{}\n", "1! *\n2:\n", COLUMNS("t")),
    CASE("a.jsonl", "{\"t\":null}\n", "1:\n", COLUMNS("t")),
    CASE("a.jsonl", "{\"a\":{\"b\":1},\"c\":true}\n",
         "1: a.b=[1]\nerror: a.jsonl: no record has the column 'a.c'; the first ones have 'a.b', 'c'\n",
         COLUMNS("a", "a.c")),
};

static bool is_like(const char *actual, const char *pattern) {
    for (; *pattern; pattern++) {
        if (*pattern == '*')
            actual += strcspn(actual, "\n");
        else if (*actual++ != *pattern)
            return false;
    }
    return !*actual;
}

static void expect(const reading *how, const void *bytes, size_t size, const char *expected) {
    buffer actual = read_transcript(how, bytes, size);
    cr_assert(is_like(actual.data, expected), "batches of %lld, pieces of %lld: expected\n%s\nbut read\n%s",
              (long long)how->batch_size, (long long)how->drip, expected, (char *)actual.data);
    buffer_free(&actual);
}

TEST_ON_EACH_DEVICE(input_cases) {
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const input_case *test = &cases[i];
        reading how = {test->name, test->options, .batch_size = 1 << 16, .device = device};
        expect(&how, test->bytes, test->size, test->expected);
        if (device == KWS_DEVICE_CUDA)
            continue;
        how.batch_size = 1;
        expect(&how, test->bytes, test->size, test->expected);
        buffer packed = {};
        for (size_t half = test->size / 2, part = 0; part < 2; part++)
            (i % 2 ? append_gzip : append_zstd)(&packed, test->bytes + part * half, part ? test->size - half : half);
        how.drip = 1;
        expect(&how, packed.data, packed.size, test->expected);
        buffer_free(&packed);
    }
}

TEST_ON_EACH_DEVICE(json_nests_1000_deep_and_no_more) {
    char text[2004];
    for (size_t depth = 1000; depth <= 1001; depth++) {
        memset(text, '[', depth);
        text[depth] = '1';
        memset(text + depth + 1, ']', depth);
        expect(&(reading){"a.jsonl", .batch_size = 4096, .device = device}, text, 2 * depth + 1,
               depth == 1000 ? "1: =[1]\n" : "1! JSON is nested deeper than the limit of 1,000\n");
    }
}

Test(inputs, json_is_noticed_after_blank_lines) {
    expect(&(reading){"a", .batch_size = 64}, BYTES("\n {\"a\": 1}\n"), "error: a: the first line is a JSON object*\n");
}

Test(inputs, cut_or_damaged_archives_are_errors) {
    static const char text[] = "one\ntwo\nthree\n";
    reading how = {"a.gz", .batch_size = 64};
    for (int gzip = 0; gzip < 2; gzip++) {
        buffer packed = {};
        (gzip ? append_gzip : append_zstd)(&packed, BYTES(text));
        size_t whole = packed.size;
        append(&packed, "junk after the end", 18);
        for (size_t size = 4; size <= packed.size; size++) {
            buffer actual = read_transcript(&how, packed.data, size);
            cr_assert((strstr(actual.data, "error: ") == nullptr) == (size == whole), "%zu bytes: %s", size,
                      (char *)actual.data);
            buffer_free(&actual);
        }
        if (gzip) {
            memset((char *)packed.data + whole, 0, 18);
            expect(&how, packed.data, packed.size, "1: =[one]\n2: =[two]\n3: =[three]\n");
            ((char *)packed.data)[whole - 6] ^= 1;
            expect(&how, packed.data, whole,
                   "1: *\n2: *\n3: *\nerror: line 4: the gzip data is damaged (wrong checksum)\n");
        }
        buffer_free(&packed);
    }
}

// The member has every optional part of a header: extra fields, a name, a comment and a checksum.
Test(inputs, gzip_headers_are_checked) {
    static const char member[] =
        "\37\213\10\36\0\0\0\0\0\3\4\0xy\0\0name\0note\0\56\346\53\317\57J\341\2\0\24\327\244X\5\0\0\0";
    for (int64_t drip = 0; drip < 2; drip++) {
        reading how = {"a.gz", .batch_size = 64, .drip = drip};
        char two[2 * (sizeof member - 1)], *second = two + sizeof member - 1;
        memcpy(two, BYTES(member));
        memcpy(second, BYTES(member));
        expect(&how, two, sizeof two, "1: =[word]\n2: =[word]\n");
        second[4] ^= 1;
        expect(&how, two, sizeof two, "1: =[word]\nerror: line 2: the gzip data is damaged (wrong checksum)\n");
        second[3] |= 0x20;
        expect(&how, two, sizeof two, "1: =[word]\nerror: line 2: the gzip data is damaged (unknown flags)\n");
        second[0] = '\n';
        expect(&how, two, sizeof member, "1: =[word]\nerror: line 2: the gzip data is followed by something*\n");
    }
}

// A frame with the given header and one raw block.
#define ZSTD_FRAME(header) "\50\265\57\375" header "\51\0\0word\n"
#define SKIPPABLE_FRAME "\137\52\115\30\2\0\0\0xy"

Test(inputs, zstd_headers_are_checked) {
    for (int64_t drip = 0; drip < 2; drip++) {
        reading how = {"a.zst", .batch_size = 64, .drip = drip};
        expect(&how, BYTES(SKIPPABLE_FRAME ZSTD_FRAME("\0\0") SKIPPABLE_FRAME), "1: =[word]\n");
        expect(&how, BYTES(ZSTD_FRAME("\0\251")), "error: a.zst: the zstd data has a window over the limit of 2 GiB\n");
        expect(&how, BYTES(ZSTD_FRAME("\1\0\7")), "error: a.zst: the zstd data needs a dictionary*\n");
        expect(&how, BYTES(ZSTD_FRAME("\10\0")), "error: a.zst: the zstd data is damaged*\n");
        expect(&how, BYTES(ZSTD_FRAME("\0\0") "more text"),
               "1: =[word]\nerror: line 2: the zstd data is followed by something*\n");
    }
}

Test(inputs, a_slow_pipe_is_answered_line_by_line, .timeout = 60) {
    int ends[2];
    cr_assert(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) >= 0 && write(ends[1], "a\nb", 3) == 3);
    input *source;
    input_batch batch = {};
    MUST(input_open("-", &(input_options){}, &source, &error));
    cr_assert(input_claim(source, 1 << 20, &batch) && batch.size == 2);
    cr_assert(write(ends[1], "c\n", 2) == 2);
    cr_assert(input_claim(source, 1 << 20, &batch) && batch.size == 3 && memcmp(batch.text, "bc\n", 3) == 0);
    input_stop(source);
    cr_assert_not(input_claim(source, 1 << 20, &batch));
    input_close(source);
    input_batch_free(&batch);
}

static void expect_facts(const char *text, input_options options, const char *title, bool assumed, bool invalid) {
    write_file("a.csv", text, strlen(text));
    input *source;
    MUST(input_open("a.csv", &options, &source, &error));
    const input_facts *facts = input_describe(source);
    cr_assert(facts->title.size == (int64_t)strlen(title) && memcmp(facts->title.bytes, title, strlen(title)) == 0);
    cr_assert(facts->header.size == 5 && memcmp(facts->header.bytes, "a,b\r\n", 5) == 0);
    cr_assert(facts->header_assumed == assumed && facts->invalid_start == invalid, "%s", text);
    input_close(source);
    cr_assert(unlink("a.csv") == 0);
}

Test(inputs, facts_tell_of_the_header_and_the_encoding) {
    enter_scratch_folder();
    expect_facts("T\n\na,b\r\né,2", (input_options){}, "T\n\n", true, false);
    expect_facts("a,b\r\n1,\xe9", (input_options){COLUMNS("2")}, "", true, true);
    expect_facts("a,b\r\n", (input_options){COLUMNS("b")}, "", false, false);
    expect_facts("a,b\r\n", (input_options){.header = HEADER_YES}, "", false, false);
}
