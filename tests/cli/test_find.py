import csv
import gzip
import io
import json

import pytest
from command import ALL_KEYWORDS, CUTS, KINDS, ROOT, Dataset, each, output, refusal, run, save, table


def test_default_table():
    assert output("find", "-e", "he", "-f", save("pronouns.txt", "she\nhers\n"), stdin="-\nushers") == (
        "file\tline\trow\tcolumn\tstart\tend\tkeyword_id\tkeyword\tlabel\tmatch\n"
        "(standard input)\t2\t1\t\t1\t4\t1\tshe\tpronouns\tshe\n"
        "(standard input)\t2\t1\t\t2\t4\t0\the\tkeyword\the\n"
        "(standard input)\t2\t1\t\t2\t6\t2\thers\tpronouns\thers\n"
    )


def test_no_events_leave_a_header():
    assert output("find", "-e", "x", "--select", "row,end") == "row\tend\n"


@pytest.mark.parametrize("kind", KINDS)
def test_events_are_those_of_a_naive_scan_however_the_work_is_cut(kind):
    data = Dataset(kind)
    expected = list(data.events())
    save("packed." + kind + ".gz", gzip.compress(data.text.encode()))
    for cut in CUTS:
        assert table("find", *ALL_KEYWORDS, data.name, *cut) == expected
        unnamed = [event | {"file": None} for event in expected]
        for found in (
            table("find", *ALL_KEYWORDS, "packed." + kind + ".gz", *cut),
            table("find", *ALL_KEYWORDS, "--from", kind.replace("txt", "lines"), *cut, stdin=data.text),
        ):
            assert [event | {"file": None} for event in found] == unnamed


@pytest.mark.parametrize("engine", ["ac", "pfac", "filter"])
def test_engines(engine):
    data = Dataset("txt")
    assert table("find", *ALL_KEYWORDS, data.name, "--engine", engine) == list(data.events())


def test_many_files_keep_their_order():
    sets = [Dataset(KINDS[seed % 3], seed, count=seed % 5 * 20) for seed in range(40)]
    expected = [event for data in sets for event in data.events()]
    for cut in CUTS:
        assert table("find", *ALL_KEYWORDS, *(data.name for data in sets), *cut) == expected


def test_the_cases_of_the_specification():
    for line in (ROOT / "tests" / "cases.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        texts = [*case["keywords"], *case.get("allow", ())]
        if not case["keywords"] or any("\0" in text for text in texts) or any("\n" in text for text in texts):
            continue
        words = [f"--{option}" for option in case["options"]]
        if "allow" in case:
            words += ["--list-format", "raw", "--allow", save("allow", "\n".join(case["allow"]))]
        rows = [save(f"rows/{n}", row.encode(errors="surrogateescape")) for n, row in enumerate(case["rows"])]
        if not rows or any(row.startswith(("\ufeff", "\udcff\udcfe")) for row in case["rows"]):
            continue
        words += each("-e", [keyword.encode(errors="surrogateescape") for keyword in case["keywords"]])
        found = run("find", *words, *rows, "--empty-ok", "--from", "file", "--to", "jsonl").stdout.splitlines()
        events = [[rows.index(e["file"]), e["keyword_id"], e["start"], e["end"]] for e in map(json.loads, found)]
        assert events == case["expect"], case["id"]


def test_match_is_the_source_text_in_either_unit():
    words = ["find", "-i", "-e", "été", "-e", "t", "--select", "start,end,match"]
    assert output(*words, stdin="世 ÉTÉ") == "start\tend\tmatch\n4\t9\tÉTÉ\n6\t7\tT\n"
    assert output(*words, "--offsets", "chars", stdin="世 ÉTÉ") == "start\tend\tmatch\n2\t5\tÉTÉ\n3\t4\tT\n"


def test_columns_in_any_order():
    data = Dataset("csv")
    names = ["keyword", "end", "row", "match", "file", "keyword_id", "column", "start", "label", "line"]
    found = table("find", *ALL_KEYWORDS, data.name, "--select", ",".join(names))
    assert [list(event.items()) for event in found] == [[(n, event[n]) for n in names] for event in data.events()]


def test_numbers_of_every_length():
    starts = [0, 9, 10, 99, 100, 999, 1000, 9999, 10000, 10001, 99999, 100000, 1234567]
    row = bytearray(b"." * (starts[-1] + 1))
    for start in starts:
        row[start] = ord("x")
    assert output("find", "-e", "x", "--select", "start", stdin=bytes(row)).split()[1:] == list(map(str, starts))


def test_long_keywords_and_names():
    keywords = ["k" * length + "." for length in (50, 64, 130, 5000)]
    name = save("n" * 200, (keywords[-1] + "\n") * 3)
    found = table("find", *each("-e", keywords), name)
    assert [(event["file"], event["match"]) for event in found] == [(name, text) for text in keywords[::-1]] * 3


def test_key():
    save("a.jsonl", '{"id": 7, "text": "cat"}\n{"text": "cat"}\n{"text": "a cat", "id": "x\\ty"}\n')
    found = table("find", "-e", "cat", "a.jsonl", "--column", "text", "--key", "id", "--select", "row")
    assert found == [{"row": 0, "key": "7"}, {"row": 1, "key": None}, {"row": 2, "key": "x\ty"}]


def test_max_events():
    words = ["find", "-e", "a", "--select", "row,start", "--max-events"]
    assert output(*words, "2", stdin="aaa\naa\n\na") == (
        "row\tstart\toverflow\n0\t0\ttrue\n0\t1\ttrue\n1\t0\tfalse\n1\t1\tfalse\n3\t0\tfalse\n"
    )
    assert output(*words, "1", stdin="aaa") == "row\tstart\toverflow\n0\t0\ttrue\n"
    assert output(*words, "200000", stdin="a" * 200001).count("true") == 200000
    assert output(*words, "200000", stdin="a" * 200000).count("false") == 200000


def test_dense_output_that_outgrows_its_buffers():
    save("dense.txt", "a" * 150000 + "\n" + "aa\n" * 50000 + "a" * 150000)
    one = output("find", "-e", "a", "-e", "aa", "dense.txt", "--threads", "1")
    assert one.count("\n") == 1 + 2 * 299999 + 3 * 50000
    assert one == output("find", "-e", "a", "-e", "aa", "dense.txt", "--threads", "4", "--batch-size", "100K")


def test_text_stays_text():
    save("raw", b'\x1b[2J\t\\"\xc2\x9b\xff\0\n')
    words = ["find", "-f", "raw", "--list-format", "raw", "raw", "--select", "match", "--to"]
    assert run(*words, "tsv").stdout == b'match\n\\x1b[2J\\t\\\\"\\xc2\\x9b\\xff\\x00\n'
    assert run(*words, "jsonl").stdout == b'{"match":"\\u001b[2J\\t\\\\\\"\\u009b\\udcff\\u0000"}\n'
    assert run(*words, "csv").stdout == b'match\n"\\x1b[2J\t\\""\\xc2\\x9b\\xff\\x00"\n'


def test_csv_cells_never_start_a_formula():
    keywords = ["=1", "+1", "-1", "@a", " =2", "a;=3", 'a,"b"']
    text = output("find", *each("-e", keywords), "-x", "--select", "match", "--to", "csv", stdin="\n".join(keywords))
    assert [row[0] for row in csv.reader(io.StringIO(text))] == [
        *("match", "'=1", "'+1", "'-1", "'@a", "' =2", "a;=3", 'a,"b"')
    ]
    assert '"a;=3"' in text


def test_a_csv_record_is_never_a_blank_line():
    words = ["find", "-e", " ", "--to", "csv", "--select"]
    assert output(*words, "column", stdin="a b") == 'column\n""\n'
    assert output(*words, "match", stdin="a b") == 'match\n" "\n'
    assert output(*words, "column,match", stdin="a b") == "column,match\n, \n"


def test_select_errors():
    assert "no column 'nope'; there are file,line" in refusal("find", "-e", "a", "--select", "row,nope")
    assert "twice" in refusal("find", "-e", "a", "--select", "row,row")
    assert "no column 'key'" in refusal("find", "-e", "a", "--select", "key")
