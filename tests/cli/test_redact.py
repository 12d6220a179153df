import csv
import io
import json

import pytest
from command import ALL_KEYWORDS, CUTS, KINDS, Dataset, load, naive_events, output, run, save


def naive_redact(row, replacement):
    result, end = "", 0
    for start, stop, _ in naive_events(row):
        if start >= end:
            result += row[end:start] + replacement
        end = max(end, stop)
    return result + row[end:]


def parse(kind, text):
    if kind == "csv":
        return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    lines = [line.removesuffix("\r") for line in text.split("\n")[:-1]]
    return [json.loads(line) for line in lines if line] if kind == "jsonl" else [{None: line} for line in lines]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("replacement", ["#", "", '"#, \\'])
def test_output_parses_and_has_every_run_replaced(kind, replacement):
    data = Dataset(kind)
    texts = {output("redact", *ALL_KEYWORDS, data.name, "--with", replacement, *cut) for cut in CUTS}
    assert len(texts) == 1
    assert parse(kind, texts.pop()) == [
        {column: naive_redact(row, replacement) for column, row in rows.items()} for _, _, rows in data.records
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_other_bytes_stay(kind):
    text = "\ufeff" + Dataset(kind).text.rstrip("\r\n")
    assert output("redact", "-e", "never", save("marked." + kind, text), *CUTS[2]) == text


def test_labels_and_overlaps():
    save("list.csv", "keyword,label\nann,first\nanna lee,full\nlee,last\n")
    assert output("redact", "-f", "list.csv", stdin="anna lee, annlee") == "[REDACTED], [REDACTED][REDACTED]"
    assert output("redact", "-f", "list.csv", "--with", "<{label}>", stdin="anna lee, ann") == "<full>, <first>"


def test_a_number_becomes_a_string():
    assert output("redact", "-e", "555", "--from", "jsonl", "--with", "x", stdin='{"555": -15550.5, "b": 1}\n') == (
        '{"555": "-1x0.5", "b": 1}\n'
    )


def test_a_match_in_part_of_an_escape_takes_all_of_it():
    assert run("redact", "-e", b"\xa9", "--from", "jsonl", "--with", "x", stdin='["\\u00e9\\u00e9!"]').stdout == (
        b'["xx!"]'
    )


def test_tabs_that_cannot_be_quoted():
    assert output("redact", "-e", "x", save("a.tsv", "a\tb\nx\t1\n"), "--with", "1\t2") == "a\tb\n1 2\t1\n"


@pytest.mark.parametrize("replacement", ["", " "])
def test_a_record_never_becomes_a_blank_line(replacement):
    save("a.csv", "name\nann\n ann\nbob ann\n")
    assert output("redact", "-e", "ann", "a.csv", "--with", replacement) == (
        'name\n"_"\n" _"\nbob _\n'.replace("_", replacement)
    )


@pytest.mark.parametrize(
    ("title", "expression", "replacement", "clean"),
    [
        ("Notes on ann\n", "ann", "_", "Notes on _\n"),
        ("Notes on ann,\nby ann\n", "ann", "a,b", '"Notes on a,b",\n"by a,b"\n'),
        ("ann's notes", "ann", '"', '"""\'s notes"'),
        ('"Notes, on ann"\n', "ann.*", '"', '"Notes, on """\n'),
        ('"On ""ann"""\n', 'On "ann"', "_", '"_"\n'),
        ('5" disks\n', "ann", "_", '5" disks\n'),
        ("ann\n", "ann", "", "\n"),
    ],
)
def test_a_title_is_redacted_as_a_field(title, expression, replacement, clean):
    records = "\nid,text\n1,cat\n2,bob\n"
    assert output("redact", "-E", "-e", expression, save("a.csv", title + records), "--with", replacement) == (
        clean + records
    )


def test_bad_records_do_not_leak():
    save("a.jsonl", '["ann"]\n["ann\n\n["bob"]\nann')
    for cut in CUTS:
        assert run("redact", "-e", "ann", "a.jsonl", "--with", "_", "--bad-records", "bad", *cut).stdout == (
            b'["_"]\n\n["bob"]\n'
        )
        assert load("bad") == '["ann\nann'


@pytest.mark.parametrize("kind", KINDS)
def test_more_runs_than_are_held_at_once(kind):
    """Only the last replacement in a long CSV field makes it need quotes."""
    save("list.csv", 'keyword,label\naa,x\né,y\nend,"p,q"\n')
    rows = ["aaa é " * 30000 + "end", "aa", 'aaa"é\\' * 20000]
    clean = ["x y " * 30000 + "p,q", "x", 'x"y\\' * 20000]

    def written(texts):
        if kind == "csv":
            return "text,n\n" + "".join(
                ('"' + text.replace('"', '""') + '"' if '"' in text or "," in text else text) + ",1\n" for text in texts
            )
        return "".join((json.dumps(text) if kind == "jsonl" else text) + "\n" for text in texts)

    assert output("redact", "-f", "list.csv", "--with", "{label}", save(f"a.{kind}", written(rows))) == written(clean)


@pytest.mark.parametrize(("parts", "count"), [([b"\x82"], 1), ([b"\xe2"], 1), ([b"\xe2", b"\xac"], 2)])
def test_part_of_a_character_takes_all_of_it_in_json(parts, count):
    words = [word for part in parts for word in ("-e", part)]
    redacted = output("redact", *words, "--from", "jsonl", "--with", "*", stdin='["a€é", "\\u20ac"]\n')
    assert redacted == '["aXé", "X"]\n'.replace("X", "*" * count)


def test_a_stray_byte_takes_nothing_beside_it_in_json():
    result = run("redact", "-e", b"\xa9", "--from", "jsonl", "--with", "*", stdin=b'["\xa9x\xa9\\n\xa9\x80"]\n')
    assert result.stdout == b'["*x*\\n*\x80"]\n'
