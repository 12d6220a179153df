"""Inputs against Python's own readers, on text that is often malformed, and lists and data as people save them."""

import csv
import gzip
import io
import json
import random
import select
import subprocess
import tarfile
from subprocess import PIPE

import pytest
from command import CUTS, command_line, each, load, output, refusal, run, save, table

# With a keyword for each character, the events spell out every row.
LETTERS = [*'ab01-+.eEtrunlfs ,;:"\\/{}[]\t\n\b\x7fé😀\ufffd']
JSON_PIECES = [*'{}[],:"\\ 01-+.eE/\tab\x7f\x01é', "\\u00e9", "\\ud83d", "\\ude00", "\\u", "true", "null", '"a"', "\\b"]


def spelled(name, *options):
    """The rows of each record that has any letters, by its line."""
    select = ["--select", "line,keyword", "--to", "jsonl", "--bad-records", "bad"]
    lines = {}
    for line in run("find", *each("-e", LETTERS), *select, *options, name).stdout.splitlines():
        event = json.loads(line)
        lines[event["line"]] = lines.get(event["line"], "") + event["keyword"]
    return lines


def letters_of(text):
    return "".join(c for c in ("\ufffd" if "\ud800" <= c <= "\udfff" else c for c in text) if c in LETTERS)


def random_value(chance, depth=0):
    if depth < 3 and chance.random() < 0.5:
        items = [random_value(chance, depth + 1) for _ in range(chance.randrange(3))]
        return items if chance.random() < 0.5 else dict(zip("ab", items, strict=False))
    number = chance.choice([0, -1, 0.1, -1e-10, 1e101, int("1" * chance.randint(1, 30))])
    return chance.choice([None, False, number, number, "".join(chance.choices(LETTERS, k=chance.randrange(5)))])


def values_of(value):
    return "".join(map(values_of, value)) if isinstance(value, list) else value if isinstance(value, str) else ""


@pytest.mark.parametrize("cut", [CUTS[0], CUTS[3]])
def test_json_is_accepted_and_decoded_as_python_does(cut):
    chance = random.Random(1)
    lines, expected, bad = [], {}, ""
    for number in range(1, 12000):
        line = json.dumps(random_value(chance), ensure_ascii=chance.random() < 0.5)
        at = chance.randrange(len(line))
        if chance.random() < 0.7:
            line = line[:at] + chance.choice(["", *JSON_PIECES]) + line[at + chance.randrange(2) :]
        line += "\n"
        lines.append(line)
        try:
            value = json.loads(
                line, parse_int=str, parse_float=str, object_pairs_hook=lambda pairs: [item for _, item in pairs]
            )
            expected[number] = letters_of(values_of(value))
        except json.JSONDecodeError:
            bad += line if line.strip() else ""
    assert spelled(save("a.jsonl", "".join(lines)), *cut) == {line: text for line, text in expected.items() if text}
    assert load("bad") == bad
    assert 2000 < bad.count("\n") < 10000


@pytest.mark.parametrize("cut", [CUTS[0], CUTS[3]])
def test_csv_is_accepted_and_decoded_as_python_does(cut):
    chance = random.Random(2)
    text = "".join(chance.choices(['"', '"', '""', ",", ",", "\n", "\r\n", "a", "b", "é", "\\"], k=90000)) + '\n"\n'
    lines = io.StringIO(text, newline="").readlines()
    lenient, expected, bad, start = csv.reader(lines), {}, "", 0
    for record in lenient:
        source = lines[start : lenient.line_num]
        try:
            list(csv.reader(source, strict=True))
            expected[start + 1] = letters_of("".join(record))
        except csv.Error:
            bad += "".join(source)
        start = lenient.line_num
    found = spelled(save("a.csv", text), "--no-header", "--delimiter", ",", *cut)
    assert found == {line: text for line, text in expected.items() if text}
    assert load("bad") == bad
    assert len(found) > 2000 and len(bad) > 2000


def as_people_save(text):
    windows = text.replace("\n", "\r\n")
    return [
        text.encode("utf-8-sig"),
        windows.encode(),
        windows.encode("utf-16"),
        gzip.compress(("\ufeff" + windows).encode("utf-16-be")),
        ("\n" + text.replace("\n", "\n \n")).encode(),
        text.rstrip().encode(),
    ]


def test_lists_and_tables_as_people_save_them():
    words, data = "café\nwire transfer\n", 'id,text\n1,a café\n2,"now, a wire transfer"\n'
    lists = [*as_people_save(words), words.replace("\n", " \t\n")]
    tables = [*as_people_save(data), "Export\n\n" + data, data.replace("text", "TEXT ")]
    tables.append("id;text\n1;a café\n2;now, a wire transfer\n")
    for saved_list, saved_table in [(one, data) for one in lists] + [(words, one) for one in tables]:
        events = table("find", "-f", save("words", saved_list), "--column", "text", save("a.csv", saved_table))
        assert [(event["row"], event["start"], event["keyword_id"]) for event in events] == [(0, 2, 0), (1, 7, 1)]


def test_records_of_one_column_are_not_lost_as_titles():
    name = save("a.csv", "text\nsome spam\nyes, please\nno, thanks\n")
    assert "the text above its table holds a match" in refusal("count", "-e", "spam", name)
    assert output("count", "-e", "spam", "--no-header", name) == "1\n"
    assert "a.csv:3: this record has 2 fields" in refusal("count", "-e", "spam", "--header", name)
    assert b"is taken for titles" in run("count", "-e", "eggs", name).stderr
    titled = run("count", "-e", "spam", save("b.csv", "On spam\nid,text\n1,spam\n"))
    assert titled.stdout == b"1\n" and b"holds a match, but is taken for a title" in titled.stderr


@pytest.mark.parametrize(
    ("text", "keyword", "meant"),
    [
        ("Name, Vorname;Ort\nDoe, Jane;Ulm\nRoe, Rick\n", "Doe, Jane", ";"),
        ("Export, May\nId;Name, first\n1;Doe, Jane\n", "Doe, Jane", ";"),
        ("name\nSmith, John\nDoe, Jane\n", "Doe, Jane", "tab"),
        ("tags\na|b\nc|d\n", "c|d", ","),
    ],
)
def test_a_doubtful_delimiter_never_cuts_a_match(text, keyword, meant):
    name = save("a.csv", text)
    for words in (["-e", keyword], ["-Ee", "x+"], ["-e", "z", "--column", "2"]):
        assert "could be separated by" in refusal("redact", *words, name)
    assert output("redact", "-e", keyword, "--delimiter", meant, name) == text.replace(keyword, "[REDACTED]")
    unharmed = run("count", "-e", "z", name)
    assert unharmed.stdout == b"0\n" and b"--delimiter settles that" in unharmed.stderr


@pytest.mark.parametrize(
    "text", ["Our export\nid;text\n1;cat\n", "id,tags\n1,cat|b\n2,c|d\n", "id;net, EUR\ncat;1,5\n"]
)
def test_a_clear_delimiter_is_not_doubted(text):
    assert output("count", "-Ee", "cat+", save("a.csv", text)) == "1\n"


@pytest.mark.parametrize(
    "text",
    ["Message,\nhi alice,spam\nbye,ham\n", ",\nalice,a\nb,c\n", "name\nalice, A\nb, B\n", "name\nalice,A\nb,B\n"],
)
def test_a_header_that_looks_like_a_title_lets_no_record_through_unsaid(text):
    name = save("a.csv", text)
    refusal("redact", "-e", "alice", name)
    assert run("redact", "-e", "alice", "--header", name, status=None).stderr
    assert "alice" not in output("redact", "-e", "alice", "--no-header", name)


def test_header_settles_the_record_below_a_padded_title():
    result = run("count", "-e", "text", "--header", save("a.csv", "Export,\nid,text\n1,text\n"))
    assert result.stdout == b"1\n" and b"the second, which holds a match" in result.stderr


def test_quotes_that_stay_in_a_keyword_are_pointed_out():
    result = run("count", "-f", save("a.tsv", 'keyword\tlabel\n"a, b"\tx\n"c"\tx\n'), stdin='a, b "c"\n')
    assert result.stdout == b"1\n" and result.stderr.count(b"these quotes are part of the keyword") == 1


@pytest.mark.parametrize("top", ["Export\n\nid,text", "sep=;\nid;text", "Export;\n\nid;text"])
def test_header_settles_the_record_below_a_clear_title(top):
    name = save("a.csv", f"{top}\n1{top[-5]}text\n")
    assert "the record below its title holds a match: give --header" in refusal("count", "-e", "text", name)
    assert output("count", "-e", "text", "--header", name) == "1\n"


def test_tables_with_other_line_ends_share_no_output():
    names = save("a.csv", "id,t\n1,cat\n"), save("b.csv", "id,t\r2,cat\r3,cat\r")
    assert "or line end" in refusal("grep", "-e", "cat", *names, "--out", "both.csv")


def test_a_mistyped_column_is_named_before_a_pipe_ends():
    words = command_line("redact", "-e", "cat", "--from", "jsonl", "--column", "txt")
    with subprocess.Popen(words, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdin.write(b'{"text": "cat"}\n' * 100)
        process.stdin.flush()
        assert select.select([process.stderr], [], [], 60)[0]
        assert b"no record has the column 'txt'; the first ones have 'text'" in process.stderr.readline()
        process.communicate()
    assert process.returncode == 2


@pytest.mark.parametrize(
    "text", ['[\n  "a",\n  "b"\n]\n', '["a","b"]\n', "<!DOCTYPE html>\n<p>404\n", "spam\n".encode("utf-16-le")]
)
def test_a_list_that_would_match_nothing_is_refused(text):
    assert "this looks like" in refusal("count", "-f", save("words", text))
    assert output("count", "-f", "words", "--list-format", "lines") == "0\n"


def test_data_that_could_hide_matches_is_noticed():
    assert "indented JSON" in refusal("count", "-e", "é", stdin='{\n "a": "\\u00e9"\n}\n')
    assert "tar archive" in refusal("count", "-e", "a", stdin=tarfile.TarInfo("a.gz").tobuf())
    assert b"looks like UTF-16" in run("count", "-e", "spam", stdin="spam\n".encode("utf-16-be")).stderr


def test_a_dictionary_may_be_compressed_or_piped():
    run("compile", "-i", "-f", save("words", "".join(f"w{n}.\n" for n in range(20000))), "--out", "a.kws")
    with open("a.kws", "rb") as file:
        image = file.read()
    data = save("data", "W7. w19999.\n")
    assert output("count", "-f", save("a.kws.gz", gzip.compress(image, 1)), data) == "2\n"
    assert output("count", "-f", "-", data, stdin=image) == "2\n"
    assert "cut short" in refusal("count", "-f", "-", data, stdin=image[:-1])
