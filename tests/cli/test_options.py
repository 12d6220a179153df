import pytest
from command import output, refusal, run, save

COMMANDS = ["find", "grep", "count", "redact", "compile", "inspect", "bench"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "no command"),
        ("search -e a", "'search' is not a command"),
        ("find", "no keywords"),
        ("find -e a --nope", "unknown option --nope"),
        ("find -e a -Z", "unknown option -Z"),
        ("find -e", "--keyword takes KEYWORD"),
        ("find -e a --stats=1", "--stats takes no value"),
        ("find -e a --to xml", "--to takes tsv|csv|jsonl|arrow, not 'xml'"),
        ("find -e a --threads -1", "--threads takes a whole number"),
        ("find -e a --max-events 99999999999999999999", "--max-events takes a whole number"),
        ("find -e a --batch-size 0", "--batch-size takes a size"),
        ("find -e a --device cpu:1", "--device takes"),
        ("find -e a --device cuda:999", "GPU"),
        ("find -e a --delimiter ab", "--delimiter takes one"),
        ("find -e a -v", "--invert-match is not an option of find"),
        ("find -e a --out a --out b", "--out is given twice"),
        ("find -e a --out a.parquet", "cannot write .parquet"),
        ("find -e a --out no/such/folder", "no/such/folder: No such file"),
        ("find -e a --out-dir out", "not standard input"),
        ("find -e a -w --boundary domain", "boundary"),
        ("find -e a --column 1", "--column"),
        ("find -e a missing.txt", "missing.txt: No such file or directory"),
        ("find -f missing.txt", "missing.txt: No such file or directory"),
        ("find -f -", "both the list and the input"),
        ("grep -e a -l --rest r", "--rest cannot go with"),
        ("compile -e a", "needs --out"),
        ("inspect -e a text", "reads no input"),
    ],
)
def test_errors_are_one_line_that_names_the_cause(words, cause):
    assert cause in refusal(*words.split(), stdin="a\n")
    assert run(*words.split(), stdin="a\n", status=2).stdout == b""


def test_help_and_version():
    assert output("--version").startswith("kwscan 0.")
    for command in COMMANDS:
        assert f"\n  {command} " in output("--help")
        assert output(command, "--help") == output("help", command)
        assert "--list-format" in output(command, "--help")
    assert "--where" in output("grep", "--help") and "--where" not in output("find", "-h")


def test_options_may_follow_files_until_two_dashes():
    assert output("grep", save("a", "X\n"), "-ie", "x", "--", save("-c", "x\n")) == "a:X\n-c:x\n"


def test_lists_with_no_keywords():
    for words in (["-f", save("empty.txt", "# nothing\n")], ["-e", ""]):
        assert "--empty-ok" in refusal("grep", *words, stdin="a\n")
        assert run("grep", "-v", *words, "--empty-ok", stdin="a\n").stdout == b"a\n"


def test_warnings():
    assert b"holds a line feed" in run("grep", "-e", "a\nb", stdin="a\nb\n", status=1).stderr
    assert b"never matches" in run("count", "--normalize", "-e", "\u200b").stderr
    assert b"--encoding" in run("count", "-e", "é", stdin=b"caf\xe9\n").stderr
    assert output("count", "-e", "e", stdin=b"caf\xe9\n") == "0\n"
    names = [save(name, b"caf\xe9\n") for name in ("one.txt", "two.txt")]
    assert run("count", "-e", "é", *names).stderr.count(b"--encoding") == 2
    assert output("count", "-e", "caf", *names) == "2\n"
    assert output("count", "-e", "é", "--encoding", "latin1", stdin=b"caf\xe9\n") == "1\n"


def test_allow():
    assert output("count", "-ie", "ass", "--allow", save("fine.txt", "class\n"), stdin="CLASS ass") == "1\n"


def test_stats():
    result = run("find", "-e", "a", "--engine", "ac", "--max-events", "2", "--stats", stdin="aaa\nb\n")
    stats = dict(line.split(": ") for line in result.stderr.decode().splitlines())
    assert [stats[name] for name in ("bytes", "rows", "events", "engine", "overflowed_rows")] == [*"622", "ac", "1"]
    assert float(stats["total_seconds"]) > 0 and int(stats["transitions"]) > 0
    assert stats.keys() >= {"device", "compile_seconds", "read_seconds", "copy_seconds", "kernel_seconds", "tiles"}


def test_bench():
    lines = output("bench", "-e", "a", save("a.csv", "x,y\naa,a\n"), "--column", "x", "--device", "cpu").splitlines()
    header, *results = (line.split("\t") for line in lines)
    assert {result[header.index("events")] for result in results} == {"2"}
    assert {result[header.index("engine")] for result in results} >= {"ac", "pfac", "filter"}


def test_options_that_would_be_ignored():
    assert "not both" in refusal("grep", "-EF", "-e", "a")
    assert "from 1" in refusal("find", "-e", "a", "--max-events", "0")
    assert b"no input was read as CSV" in run("grep", "-e", "a", "--delimiter", ";", stdin="a;b\n").stderr
