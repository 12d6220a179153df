#include "tools/cli/option_table.h"

const char program_summary[] = "find which of many keywords occur where in rows of text, on a GPU or the CPU";
const char exit_summary[] = "grep exits with 0 if a record was selected, 1 if none was, and 2 on error. "
                            "The other commands exit with 0 or 2.";

#define SCAN_ARGUMENTS "(-f LIST | -e KEYWORD)... [OPTION]... [FILE]..."

const command_text command_table[] = {
    {"find", SCAN_ARGUMENTS, "Write a table of every match, with its row and offsets",
     "kwscan find -f names.txt -iw --column text tweets.csv --out events.arrow"},
    {"grep", SCAN_ARGUMENTS, "Write the records that match",
     "kwscan grep -f bad.txt -iw -v shard.jsonl.zst --out clean.jsonl.zst --rest dropped.jsonl"},
    {"count", SCAN_ARGUMENTS, "Count matches, in all or by keyword, label, row or file",
     "kwscan count -f policy.csv --by keyword week.jsonl"},
    {"redact", SCAN_ARGUMENTS, "Write every record, with its matches replaced",
     "tail -F app.jsonl | kwscan redact -f names.txt -iw --from jsonl --with '[{label}]'"},
    {"compile", "(-f LIST | -e KEYWORD)... [OPTION]... --out FILE", "Save keywords as a dictionary that loads at once",
     "kwscan compile -f hosts --list-format hosts --out ads.kws"},
    {"inspect", "(-f LIST | -e KEYWORD)... [OPTION]...", "Describe a dictionary, and its duplicate or suspect entries",
     "kwscan inspect -f ads.kws"},
    {"bench", SCAN_ARGUMENTS, "Time each engine on each device, on your own keywords and text",
     "kwscan bench -f words.txt corpus.txt --size 1G"},
};

enum {
    FIND = 1 << COMMAND_FIND,
    GREP = 1 << COMMAND_GREP,
    COUNT = 1 << COMMAND_COUNT,
    REDACT = 1 << COMMAND_REDACT,
    COMPILE = 1 << COMMAND_COMPILE,
    INSPECT = 1 << COMMAND_INSPECT,
    BENCH = 1 << COMMAND_BENCH,
    TABLES = FIND | COUNT,
    WRITERS = TABLES | GREP | REDACT,
    READERS = WRITERS | BENCH,
    ALL = READERS | COMPILE | INSPECT
};

#define HEADING(title)                                                                                                 \
    { NULL, 0, NULL, 0, OPTION_HEADING, 0, 0, title }
#define AT(field) offsetof(options, field)

const option_text option_table[] = {
    HEADING("Keywords"),
    {"file", 'f', "FILE", ALL, OPTION_SOURCE, AT(sources), true,
     "a keyword list, or a compiled dictionary; may be repeated"},
    {"keyword", 'e', "KEYWORD", ALL, OPTION_SOURCE, AT(sources), false,
     "one keyword, taken literally; may be repeated"},
    {"list-format", 0, "lines|raw|csv|hosts", ALL, OPTION_CHOICE, AT(list_format), 0,
     "how to read lists (default: csv for .csv and .tsv, otherwise lines)"},
    {"list-encoding", 0, "NAME", ALL, OPTION_TEXT, AT(list_encoding), 0,
     "the encoding of lists, by its iconv name (default: UTF-8)"},
    {"empty-ok", 0, NULL, ALL, OPTION_SET, AT(empty_ok), true, "accept a list that has no entries"},

    HEADING("Matching"),
    {"ignore-case", 'i', NULL, ALL, OPTION_BITS, AT(flags), KWS_IGNORE_CASE, "fold case, in every script"},
    {"normalize", 0, NULL, ALL, OPTION_BITS, AT(flags), KWS_NORMALIZE,
     "ignore case, width, ligatures, how accents are composed, and invisible characters"},
    {"strip-accents", 0, NULL, ALL, OPTION_BITS, AT(flags), KWS_STRIP_ACCENTS, "ignore accents"},
    {"collapse-space", 0, NULL, ALL, OPTION_BITS, AT(flags), KWS_COLLAPSE_SPACE,
     "take a run of white space as one space"},
    {"wildcard", 0, NULL, ALL, OPTION_BITS, AT(flags), KWS_WILDCARD, "let ? in a keyword stand for any one character"},
    {"regex", 'E', NULL, ALL, OPTION_BITS, AT(flags), KWS_REGEX, "keywords are extended regular expressions"},
    {"boundary", 0, "word|word-start|row|domain", ALL, OPTION_BOUNDARY, AT(flags), 0,
     "where a match must begin and end"},
    {"word-regexp", 'w', NULL, ALL, OPTION_BITS, AT(flags), KWS_BOUNDARY_WORD, "whole words: --boundary word"},
    {"line-regexp", 'x', NULL, ALL, OPTION_BITS, AT(flags), KWS_BOUNDARY_ROW, "whole rows: --boundary row"},
    {"fixed-strings", 'F', NULL, ALL, OPTION_SET, AT(fixed), true, "keywords are plain text, as they are by default"},
    {"allow", 0, "FILE", ALL, OPTION_TEXTS, AT(allow), 0,
     "drop a match that lies inside a match of one of these phrases"},
    {"match", 0, "all|leftmost-longest|leftmost-first", ALL, OPTION_CHOICE, AT(match), 0,
     "which of the matches that overlap to keep (default: all)"},

    HEADING("Input"),
    {"recursive", 'r', NULL, READERS, OPTION_SET, AT(recursive), true,
     "read the files under each folder, or under this one if none is named"},
    {"from", 0, "lines|csv|jsonl|file", READERS, OPTION_CHOICE, AT(from), 0,
     "what the rows are (default: by the extension, otherwise lines)"},
    {"column", 0, "COLUMN", READERS, OPTION_TEXTS, AT(columns), 0,
     "scan only this column: a name, a number from 1, or a JSON path such as a.b; may be repeated"},
    {"delimiter", 0, "CHARACTER", READERS, OPTION_DELIMITER, AT(delimiter), 0,
     "what parts CSV fields, or \"tab\" (default: what the first records show)"},
    {"quote", 0, NULL, READERS, OPTION_SET, AT(quote), true, "tab-separated fields may be quoted"},
    {"header", 0, NULL, READERS, OPTION_SET, AT(header), ANSWER_YES,
     "a CSV's first record is its header, even if it holds a match"},
    {"no-header", 0, NULL, READERS, OPTION_SET, AT(header), ANSWER_NO, "a CSV's first record is data"},
    {"encoding", 0, "NAME", READERS, OPTION_TEXT, AT(encoding), 0,
     "the encoding of inputs, by its iconv name (default: UTF-8)"},
    {"bad-records", 0, "FILE", WRITERS, OPTION_TEXT, AT(bad_records), 0,
     "set malformed records aside in this file, and go on"},

    HEADING("Output"),
    {"out", 0, "FILE", WRITERS | COMPILE, OPTION_TEXT, AT(out), 0,
     "write this file, which appears once complete; its extension picks the format and the compression"},
    {"out-dir", 0, "FOLDER", WRITERS, OPTION_TEXT, AT(out_dir), 0, "write one file here for each input"},
    {"to", 0, "tsv|csv|jsonl|arrow", TABLES, OPTION_CHOICE, AT(to), 0, "the format of the table (default: tsv)"},
    {"select", 0, "NAMES", TABLES, OPTION_TEXT, AT(select), 0, "the columns to write, parted by commas"},
    {"key", 0, "COLUMN", TABLES, OPTION_TEXT, AT(key), 0, "add this field of the record as the column \"key\""},
    {"offsets", 0, "bytes|chars", FIND | BENCH, OPTION_CHOICE, AT(offsets), 0,
     "the unit of start and end (default: bytes)"},
    {"max-events", 0, "N", FIND, OPTION_NUMBER, AT(max_events), 1,
     "keep each row's first N events, and add the column \"overflow\""},
    {"by", 0, "keyword|label|row|file", COUNT, OPTION_CHOICE, AT(by), 0,
     "write a table of events and records for each of these"},
    {"with", 0, "TEXT", REDACT, OPTION_TEXT, AT(replacement), 0,
     "what replaces a match; {label} stands for its label (default: [REDACTED])"},

    HEADING("Selecting records"),
    {"where", 0, "RULE", GREP, OPTION_TEXT, AT(where), 0,
     "select by a rule over labels, such as \"payment and count(urgency) > 1 and not support\""},
    {"invert-match", 'v', NULL, GREP, OPTION_SET, AT(invert), true, "select the records that don't match"},
    {"rest", 0, "FILE", GREP, OPTION_TEXT, AT(rest), 0, "write the records that are not selected to this file"},
    {"max-count", 'm', "N", GREP, OPTION_NUMBER, AT(max_count), 0, "select at most N records of each input"},
    {"count", 'c', NULL, GREP, OPTION_SET, AT(count), true, "write only the number of selected records of each input"},
    {"files-with-matches", 'l', NULL, GREP, OPTION_SET, AT(list_files), ANSWER_YES,
     "write only the names of inputs that have a selected record"},
    {"files-without-match", 'L', NULL, GREP, OPTION_SET, AT(list_files), ANSWER_NO,
     "write only the names of inputs that have none"},
    {"only-matching", 'o', NULL, GREP, OPTION_SET, AT(only_matching), true, "write only the matches, one a line"},
    {"quiet", 'q', NULL, GREP, OPTION_SET, AT(quiet), true, "write nothing, and stop at the first selected record"},
    {"line-number", 'n', NULL, GREP, OPTION_SET, AT(line_number), true, "put each record's line number before it"},
    {"with-filename", 'H', NULL, GREP, OPTION_SET, AT(with_names), ANSWER_YES,
     "put the input's name before each record"},
    {"no-filename", 'h', NULL, GREP, OPTION_SET, AT(with_names), ANSWER_NO, "never do that"},
    {"color", 0, "auto|always|never", GREP, OPTION_COLOR, AT(color), 0,
     "when to colour matches (default: auto, on a terminal unless NO_COLOR is set)"},

    HEADING("Running"),
    {"device", 0, "auto|cpu|cuda", READERS, OPTION_DEVICE, AT(device), 0,
     "where to scan; cuda:N names a GPU (default: auto, which adds the GPU when that pays)"},
    {"engine", 0, "auto|ac|pfac|filter", READERS, OPTION_CHOICE, AT(engine), 0, "how to scan (default: auto)"},
    {"threads", 0, "N", READERS, OPTION_NUMBER, AT(threads), 0, "use at most N threads (default: one for each CPU)"},
    {"batch-size", 0, "SIZE", WRITERS, OPTION_SIZE, AT(batch_bytes), 1,
     "the text that a thread takes at once, such as 1M (default: chosen as it runs)"},
    {"stats", 0, NULL, WRITERS, OPTION_SET, AT(stats), true, "report sizes, times and work on standard error"},
    {"job", 0, "find|bounded|count|contains", BENCH, OPTION_CHOICE, AT(job), 0, "what to time (default: find)"},
    {"size", 0, "SIZE", BENCH, OPTION_SIZE, AT(size), 0, "repeat the text to at least this size, such as 1G"},
    {"help", 0, NULL, ALL, OPTION_SET, AT(help), true, "describe the command"},
    {"version", 'V', NULL, ALL, OPTION_SET, AT(version), true, "write the version"},
};

const size_t option_count = COUNT_OF(option_table);
_Static_assert(COUNT_OF(option_table) < MOST_OPTIONS, "the parser's arrays must hold every option");
