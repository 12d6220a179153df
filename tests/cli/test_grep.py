import os
import random
import re
import subprocess

import pytest
from command import ALL_KEYWORDS, CUTS, KINDS, Dataset, each, load, output, refusal, run, save

LIKE_GREP = [
    *("", "-v", "-c", "-cv", "-l", "-L", "-lv", "-n", "-H", "-h", "-nH", "-o", "-on", "-ov", "-oc", "-q", "-qv", "-x"),
    *("-m0", "-m1", "-m7 -n", "-m7 -c", "-m7 -v", "-m3 -o", "-i", "-lc"),
    *("--color=always -nH", "--color=always -o", "--color=always -c", "--color=always -l", "--color=never"),
]


@pytest.mark.parametrize("options", LIKE_GREP)
def test_as_gnu_grep(options):
    lines = ["", "cat", "a dog and a CAT", "nothing", "dogs chase cats", "hot dog stand", "none"]
    save("pets.txt", "\n".join(lines[n * n % 11 % 7] for n in range(60)) + "\nlast cat")
    save("other.txt", "bird\n")
    save("empty.txt", "")
    for files in (["pets.txt"], ["other.txt"], ["pets.txt", "other.txt", "empty.txt", "pets.txt"]):
        words = ["-F", "-e", "cat", "-e", "dog", "-e", "dogs", *options.split(), *files]
        peer = subprocess.run(["grep", *words], capture_output=True, env={"PATH": os.environ["PATH"]})
        for cut in (CUTS[0], CUTS[1]):
            assert run("grep", *words, *cut, status=peer.returncode).stdout == peer.stdout


@pytest.mark.parametrize("kind", KINDS)
def test_records_are_partitioned(kind):
    data = Dataset(kind)
    matching, others = (data.header + "".join(data.sources(wanted)) for wanted in (True, False))
    for cut in CUTS:
        assert output("grep", *ALL_KEYWORDS, data.name, *cut) == matching
        assert output("grep", *ALL_KEYWORDS, data.name, "-c", *cut) == f"{len(data.sources(True))}\n"
        run("grep", *ALL_KEYWORDS, data.name, "-v", "--out", "out", "--rest", "rest", *cut)
        assert (load("out"), load("rest")) == (others, matching)


def test_files_of_records_keep_their_bytes():
    run("grep", "-e", "a", save("1", "b\na"), save("2", "a\r\nb"), "--out", "out", "--rest", "rest")
    assert (load("out"), load("rest")) == ("a\na\r\n", "b\nb")


def test_rest_takes_what_max_count_leaves():
    for cut in CUTS:
        assert output("grep", "-e", "a", "-m2", "--rest", "rest", *cut, stdin="a1\nb\na2\na3\nb\n") == "a1\na2\n"
        assert load("rest") == "b\na3\nb\n"


def test_large_records():
    long = "x" * 5_000_000
    run("grep", "-e", "a", save("in", f"a\n{long}a\n{long}\nb\n{long}a\n"), "--out", "out", "--rest", "rest")
    assert (load("out"), load("rest")) == (f"a\n{long}a\n{long}a\n", f"{long}\nb\n")


def test_folders():
    for name in ("tree/b.txt", "tree/a/z.txt", "tree/.hidden", "tree/-"):
        save(name, "cat\n")
    os.symlink("..", "tree/loop")
    assert output("grep", "-rle", "cat", "tree/") == "tree/-\ntree/.hidden\ntree/a/z.txt\ntree/b.txt\n"
    assert output("grep", "-re", "cat", "tree/a") == "tree/a/z.txt:cat\n"
    assert "tree: is a folder; -r" in refusal("grep", "-e", "cat", "tree")
    os.chdir("tree")
    assert output("grep", "-rle", "cat") == "./-\n.hidden\na/z.txt\nb.txt\n"


def test_goes_on_after_a_missing_file():
    result = run("grep", "-e", "a", "missing", save("a.txt", "a\n"), status=2)
    assert (result.stdout, result.stderr) == (b"a.txt:a\n", b"kwscan: missing: No such file or directory\n")
    run("grep", "-qe", "a", "missing", "a.txt", status=0)


def test_csv_prefixes_and_headers():
    save("1.csv", 'id,text\n1,"a\ncat"\n2,cat')
    save("2.csv", '"id","text"\r\n3,cat\r\n')
    save("3.csv", "id,body\n4,cat\n")
    assert output("grep", "-e", "cat", "1.csv", "2.csv") == 'id,text\n1,"a\ncat"\n2,cat\n3,cat\r\n'
    assert output("grep", "-ne", "cat", "1.csv") == 'id,text\n2:1,"a\ncat"\n4:2,cat\n'
    assert output("grep", "-e", "dog", "1.csv", status=1) == "id,text\n"
    assert output("grep", "-ce", "cat", "1.csv", "3.csv") == "1.csv:2\n3.csv:1\n"
    assert "3.csv: its header differs from that of 1.csv" in refusal("grep", "-e", "cat", "1.csv", "3.csv")


def test_a_header_that_holds_a_match_must_be_settled():
    save("a.csv", "cat,text\n1,cat\n")
    assert "--header" in refusal("grep", "-e", "cat", "a.csv")
    for settled in (["--header"], ["--column", "TEXT"]):
        assert output("grep", "-ce", "cat", "a.csv", *settled) == "1\n"
    assert output("grep", "-ce", "cat", "a.csv", "--no-header") == "2\n"


def test_colour_and_matches_inside_escapes():
    save("a.jsonl", '{"a": "no", "b": "un caf\\u00e9!"}\n{"a": "x"}\n')
    assert output("grep", "-oe", "café", "a.jsonl") == "café\n"
    assert output("grep", "--color=always", "-e", "café", "a.jsonl") == (
        '{"a": "no", "b": "un \33[01;31m\33[Kcaf\\u00e9\33[m\33[K!"}\n'
    )


def test_only_matching_with_overlaps():
    words = ["grep", "-o", "-e", "ab", "-e", "abc", "-e", "cd"]
    assert output(*words, stdin="abcd") == "abc\n"
    assert output(*words, "--match", "all", stdin="abcd") == "ab\nabc\ncd\n"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("payment and urgency", [0, 1]), ("payment and not support", [0, 2]), ("not *", [3]), ("count(payment) > 1", [2])],
)
def test_where_judges_whole_records(rule, expected):
    save("policy.csv", "keyword,label\nwire,payment\nnow,urgency\nticket,support\n")
    records = ["wire,now\n", "wire now,ticket\n", "wire,wire\n", "hello,there\n"]
    selected = "".join(records[number] for number in expected)
    for kind in ("lines", "csv"):
        words = ["grep", "-f", "policy.csv", "--where", rule, "--from", kind, "--no-header"]
        for cut in CUTS[:2]:
            assert output(*words, *cut, stdin="".join(records)) == selected


def test_where_errors():
    assert "nope" in refusal("grep", "-e", "a", "--where", "keyword and nope")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-i",
        "-w",
        "-x",
        "--boundary=word-start",
        "--boundary=domain",
        "--normalize",
        "--collapse-space",
        "--wildcard",
    ],
)
def test_no_match_crosses_a_line_end(options):
    """Few matches are found without splitting lines, except under -n, so the two ways must agree."""
    chance = random.Random(options)
    pieces = ["a", "B", "b", ".", "-", "%2", "0", " ", "\u0301", "世", "\n", "\n", "\r\n", "\r"]
    save("text", "".join(chance.choices(pieces, k=3000)))
    for keywords in (["ab", "a b", "a?b", "b.", "\u0301a", "世", "0"], ["a\nb", "b\r", "0a"]):
        words = [*each("-e", keywords), *options.split(), "text", "--batch-size", "40"]
        for invert in ([], ["-v"]):
            numbered = run("grep", *words, *invert, "-n", status=None).stdout
            assert run("grep", *words, *invert, status=None).stdout == re.sub(rb"(?m)^\d+:", b"", numbered)
            assert int(run("grep", *words, *invert, "-c", status=None).stdout) == numbered.count(b"\n")
        assert int(run("count", *words).stdout) == run("find", *words).stdout.count(b"\n") - 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("option", ["-o", "--color=always"])
def test_matches_are_shown_alike_whether_few_or_all_records_of_a_chunk_are_selected(kind, option):
    words = ["grep", "-e", "ab", "-e", "c,", "-n", option, Dataset(kind).name]
    shown = output(*words)
    assert 5 < shown.count("ab") < 100 and shown == output(*words, "--batch-size", "1")


def test_a_csv_file_keeps_its_byte_order_mark():
    save("a.csv", "\ufeffid,text\n1,café\n2,tea\n")
    run("grep", "-e", "café", "a.csv", "a.csv", "--out", "out.csv", "--rest", "rest.csv")
    assert (load("out.csv"), load("rest.csv")) == ("\ufeffid,text\n1,café\n1,café\n", "\ufeffid,text\n2,tea\n2,tea\n")
    assert output("grep", "-e", "tea", "a.csv") == "id,text\n2,tea\n"


def test_a_rule_may_name_a_list_that_is_empty():
    words = ["--empty-ok", "-f", save("spam.txt", ""), "-e", "cat"]
    run("compile", *words, "--out", "all.kws")
    for keywords in (words, ["-f", "all.kws"]):
        assert output("grep", *keywords, "--where", "keyword and not spam", stdin="cat\ndog\n") == "cat\n"
    assert output("grep", *words[:3], "--where", "distinct(spam) = 0", stdin="dog\n") == "dog\n"
    run("compile", *words[:3], "--out", "none.kws")
    assert output("count", "--empty-ok", "-f", "none.kws", "--by", "label") == "label\tevents\trecords\nspam\t0\t0\n"
