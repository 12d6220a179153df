"""The benchmark suite, on a corpus small enough to count by eye. Nothing here depends on a speed."""

import csv
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("KWS_BUILD", ROOT / "build"))
ENGINES = ["auto", "ac", "pfac", "filter"]


@pytest.fixture
def corpus(tmp_path):
    """A copy of the text has 4 events in 2 of its 4 rows, and 20 bytes. One more "he" crosses a line's end."""
    for folder in ("lists", "text"):
        (tmp_path / folder).mkdir()
    (tmp_path / "lists/words.txt").write_text("he\nshe\nhers\n")
    (tmp_path / "text/lines.txt").write_text("ushers\n\nfish\nend of the\n")
    (tmp_path / "workloads.tsv").write_text(
        "name\tlist\ttext\tevents\tleftmost_longest\none\twords.txt\tlines.txt\t4\t2\ntwo\twords.txt\tlines.txt\t4\t2\n"
    )
    return tmp_path


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def suite(corpus, *arguments):
    program = BUILD / "tools/bench/kwscan-suite"
    return run(program, "--size=2000", "--runs=1", "--out", corpus / "out.tsv", corpus, *arguments)


def measurements(corpus):
    with open(corpus / "out.tsv") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def test_every_engine_device_and_job_is_checked(corpus):
    done = suite(corpus, "--device=all", "--engine=all", "--job=all", "--counters", "one")
    assert done.returncode == 0, done.stderr
    found = {(row["job"], row["engine"]): row for row in measurements(corpus) if row["device"] == "cpu"}
    for engine in ENGINES:
        for job in ("find", "bounded", "count", "histogram"):
            assert (found[job, engine]["total"], found[job, engine]["check"]) == ("400", "right")
        assert (found["contains", engine]["total"], found["contains", engine]["check"]) == ("200", "agreed")
        assert int(found["compile", engine]["bytes"]) > 0
    assert (found["find", "ac"]["rows"], found["find", "ac"]["bytes"], found["find", "ac"]["ran"]) == (
        "400",
        "2000",
        "ac",
    )


def test_a_wrong_count_voids_the_timing(corpus):
    done = suite(corpus, "bad from=one events=5")
    assert done.returncode == 1
    assert "total of 400" in done.stderr
    assert {(row["check"], row["gb_per_s"]) for row in measurements(corpus)} == {("WRONG", "")}


@pytest.mark.parametrize(
    ("fields", "total", "rows"),
    [
        ("from=one rows=whole size=240", 40, 1),
        ("from=one rows=3 size=24", 1, 8),
        ("from=one size=4", 2, 1),
        ("from=one add=f{1}\\x69", 500, 400),
        ("from=one add-random=4K domains=100", 400, 400),
        ("from=one keywords=1", 100, 400),
        ("from=one options=boundary=word add=fish", 100, 400),
        ("from=one match=leftmost-longest events=leftmost_longest", 200, 400),
        ("add=a{3} fill=a rows=10 size=100", 80, 10),
        ("add=needle near-misses=any size=6", 0, 1),
    ],
)
def test_workloads_are_made_from_their_fields(corpus, fields, total, rows):
    done = suite(corpus, f"mine {fields}")
    assert done.returncode == 0, done.stderr
    assert {(int(row["total"]), int(row["rows"])) for row in measurements(corpus)} == {(total, rows)}


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("three", "three"),
        ("x from=three", "three"),
        ("x from=one colour=red", "colour"),
        ("x from=one rows=4Q", "4Q"),
        ("x from=one add=a{", "{"),
        ("x from=one list=absent.txt", "absent.txt"),
        ("--engine=fast", "fast"),
    ],
)
def test_mistakes_are_named(corpus, argument, cause):
    done = suite(corpus, argument)
    assert done.returncode in (1, 2)
    assert cause in done.stderr


def test_the_report_has_tables_and_charts(corpus):
    assert suite(corpus, "--device=cpu", "--size=1M", "corpus", "rows/8 from=one rows=8").returncode == 0
    assert run(sys.executable, "-B", ROOT / "tools/bench/report.py", corpus / "out.tsv").returncode == 0
    page = (corpus / "results.md").read_text()
    assert f"| workload | {' | '.join(ENGINES)} |" in page
    assert "| geometric mean |" in page
    for name, label in (("corpus-cpu.svg", "two"), ("rows-cpu.svg", "bytes a row")):
        assert {label, *ENGINES} <= set(ElementTree.parse(corpus / name).getroot().itertext())


@pytest.mark.parametrize(("job", "events"), [("find", "20"), ("bounded", "20"), ("count", "20"), ("contains", "10")])
def test_kwscan_bench_times_each_engine(corpus, job, events):
    keywords, text = corpus / "lists/words.txt", corpus / "text/lines.txt"
    done = run(BUILD / "kwscan", "bench", "--size=90", "--job", job, "-f", keywords, text)
    assert done.returncode == 0, done.stderr
    rows = list(csv.DictReader(done.stdout.splitlines(), delimiter="\t"))
    assert [row["engine"] for row in rows if row["device"] == "cpu"] == ENGINES
    assert {(row["job"], row["events"]) for row in rows} == {(job, events)}
    assert all(int(row["table_bytes"]) > 0 for row in rows)
    assert all(int(row["transitions"]) > 0 for row in rows if row["engine"] == "ac")


def test_whole_commands_are_compared(corpus):
    options = [
        "--kwscan",
        BUILD / "kwscan",
        "--tools=kwscan,grep",
        "--size=1K",
        "--runs=1",
        "--out",
        corpus / "out.tsv",
    ]
    done = run(sys.executable, "-B", ROOT / "tools/bench/commands.py", corpus, "one", *options)
    assert done.returncode == 0, done.stderr
    assert [(row["job"], row["total"], row["check"]) for row in measurements(corpus)] == [
        *[("grep", "86", "agreed")] * 2,
        *[("grep-iw", "0", "agreed")] * 2,
    ]


def test_the_breadth_matrix_agrees_across_routes_and_inputs(corpus):
    plan = (ROOT / "tools/bench/breadth.toml").read_text()
    (corpus / "plan.toml").write_text(plan.replace("[pairs]\n", '[pairs]\none = ["words.txt", "lines.txt"]\n'))
    routes = ["command", "library", *(["python"] if list(BUILD.glob("python/kwscan/*.so")) else [])]
    options = [f"--kwscan={BUILD}/kwscan", f"--suite={BUILD}/tools/bench/kwscan-suite", f"--plan={corpus}/plan.toml"]
    options += ["--sizes=240", "--patience=1e-9", f"--routes={','.join(routes)}", f"--out={corpus}/out.tsv"]
    done = run(sys.executable, "-B", ROOT / "tools/bench/breadth.py", corpus, *options)
    assert done.returncode == 0, done.stderr
    totals = {(row["workload"], row["engine"]): row["total"] for row in measurements(corpus)}
    for route in routes:
        assert (totals["one-240/find", route], totals["one-240/grep-c", route]) == ("40", "20")
    assert totals["one-240/jsonl", "command"] == totals["one-240/small-files", "command"] == "40"
