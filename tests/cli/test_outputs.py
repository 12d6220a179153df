"""Files appear whole or not at all, whatever goes wrong."""

import gzip
import os
import pty
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command import ALL_KEYWORDS, CUTS, Dataset, command_line, load, output, refusal, run, save


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def start(*words, **more):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command_line(*words), bufsize=0, **(pipes | more))


@pytest.mark.parametrize("form", ["tsv", "csv", "jsonl"])
def test_the_extension_picks_the_format(form):
    words = ["find", *ALL_KEYWORDS, Dataset("txt").name]
    assert output(*words, "--out", "events." + form.upper()) == ""
    assert load("events." + form.upper()) == output(*words, "--to", form)


@pytest.mark.parametrize("packing", ["gz", "zst"])
def test_compression_is_the_same_however_the_work_is_cut(packing):
    words = ["find", *ALL_KEYWORDS, save("big.txt", Dataset("txt").text * 80)]
    name, packed = "events.jsonl." + packing, set()
    for cut in (CUTS[0], CUTS[3]):
        run(*words, "--out", name, *cut)
        packed.add(Path(name).read_bytes())
    assert len(packed) == 1
    expected = output(*words, "--to", "jsonl")
    assert output("redact", "-e", "never", name) == expected
    if packing == "gz":
        assert gzip.decompress(packed.pop()).decode() == expected
    run("grep", "-e", "never", "big.txt", "--out", "none." + packing, status=1)
    assert Path("none." + packing).stat().st_size > 0 and output("count", "-e", "a", "none." + packing) == "0\n"


def test_out_dir():
    save("in/a.csv", "id,text\n1,cat\n2,dog\n")
    save("in/deep/b.csv.gz", gzip.compress(b"other,names\n3,cat\n"))
    run("grep", "-re", "cat", "in", "--out-dir", "kept")
    run("find", "-re", "cat", "in", "--out-dir", "found/", "--select", "row")
    assert load("kept/a.csv") == "id,text\n1,cat\n"
    assert gzip.decompress(Path("kept/deep/b.csv.gz").read_bytes()) == b"other,names\n3,cat\n"
    assert load("found/a.csv.tsv") == load("found/deep/b.csv.tsv") == "row\n0\n"


def test_out_dir_leaves_out_an_input_that_fails():
    save("bad.jsonl", '["cat"]\n[')
    assert "bad.jsonl:2: " in refusal("grep", "-e", "cat", "bad.jsonl", save("good", "cat"), "--out-dir", "out")
    assert files() == ["bad.jsonl", "good", "out/good"]


def test_no_output_overwrites_an_input_or_another():
    save("in", "cat\n")
    save("sub/in", "cat\n")
    save("list", "cat\n")
    os.symlink("in", "link")
    for words in (["--out", "./in"], ["--rest", "link"], ["--bad-records", "list"], ["--out-dir", "."]):
        assert "would overwrite an input" in refusal("grep", "-f", "list", "in", *words)
    for words in (["--out", "x", "--rest", "./x"], ["sub/in", "--out-dir", "out"]):
        assert "two outputs" in refusal("grep", "-f", "list", "in", *words)
    with open("in", "ab") as same:
        assert start("grep", "-e", "cat", "in", stdout=same).wait() == 2
    assert files() == ["in", "link", "list", "sub/in"] and load("in") == "cat\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [("b.csv", b"PK\3\4"), ("b.csv", "no,name\n" + "5,cat\n" * 99999), ("b.txt", "cat\n")],
    ids=["zip", "header", "lines"],
)
def test_a_failed_input_loses_no_record_that_others_set_aside(name, data):
    save("in/a.csv", "id,t\n1,cat\n2,x,y\n3,dog\n")
    save("in/" + name, data)
    save("in/c.csv", "id,t\n4,cat\n")
    run("grep", "-vre", "cat", "in", "--out-dir", "out", "--rest", "rest", "--bad-records", "bad", status=2)
    assert sorted(os.listdir("out")) == ["a.csv", "c.csv"]
    assert (load("out/a.csv"), load("rest"), load("bad")) == ("id,t\n3,dog\n", "id,t\n1,cat\n4,cat\n", "2,x,y\n")


def test_a_folder_may_hold_its_own_redirected_output():
    save("in", "cat\n")
    with open("result", "wb") as result:
        assert start("grep", "-re", "cat", stdout=result).wait() == 0
    assert load("result") == "in:cat\n"


def test_replacing_a_file_keeps_its_mode_and_its_links():
    os.chmod(save("private", "old"), 0o600)
    os.symlink("private", "link")
    run("grep", "-e", "a", "--out", "link", stdin="a\n")
    assert load("private") == "a\n" and os.stat("private").st_mode & 0o777 == 0o600 and os.path.islink("link")


@pytest.mark.parametrize(
    ("name", "data", "place"),
    [
        ("cut.gz", gzip.compress(os.urandom(50000).hex().replace("0", "\n").encode())[:-5000], "cut.gz:"),
        ("open.csv", 'id,text\n1,a\n2,"a\n3,a\n', "open.csv:3: "),
        ("wide.csv", "id,text\n1,a\n2,a\n3,a\n4,a,a\n", "wide.csv:5: "),
    ],
    ids=["archive", "quote", "fields"],
)
def test_a_broken_input_leaves_the_old_file(name, data, place):
    save(name, data)
    save("out", "old")
    for cut in (CUTS[0], CUTS[2]):
        assert place in refusal("grep", "-e", "a", name, "--out", "out", "--rest", "rest", *cut)
    assert files() == sorted([name, "out"]) and load("out") == "old"


def test_output_before_a_bad_record_is_the_same_however_the_work_is_cut():
    save("a.jsonl", '["a"]\n' * 50 + "[oops]\n" + '["a"]\n' * 500)
    for cut in CUTS:
        result = run("grep", "-e", "a", "a.jsonl", *cut, status=2)
        assert result.stdout == b'["a"]\n' * 50 and result.stderr.startswith(b"kwscan: a.jsonl:51: ")


def test_bad_records_are_set_aside():
    save("a.csv", "id,text\n1,a\n2,a,a\n3,b\n4,a\n")
    for cut in CUTS:
        result = run("grep", "-e", "a", "a.csv", "--rest", "rest", "--bad-records", "bad", *cut)
        assert (result.stdout, load("rest"), load("bad")) == (b"id,text\n1,a\n4,a\n", "id,text\n3,b\n", "2,a,a\n")
        assert b"set aside in bad: 1" in result.stderr


def test_a_full_disk():
    save("in", "cat\n" * 10000)
    limited = start(
        *("grep", "-e", "cat", "in", "--out", "out"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert b"out: cannot write past byte 1000" in limited.communicate()[1]
    assert limited.returncode == 2 and files() == ["in"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt(number):
    process = start("grep", "-e", "a", "--rest", "rest", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    process.stdin.write(b"a\nb\n")
    assert process.stdout.readline() == b"a\n"
    process.send_signal(number)
    assert process.wait() == -number
    message = process.stderr.read()
    assert message.startswith(b"kwscan: (standard input):") and message.endswith(b": interrupted\n")
    assert files() == []


def test_a_closed_pipe_ends_the_run_quietly():
    process = start("grep", "-e", "a", save("in", "a\nb\n" * 500000), "--rest", "rest")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(), process.stderr.read(), files()) == (-signal.SIGPIPE, b"", ["in"])


@pytest.mark.parametrize("cut", CUTS[:2])
def test_a_slow_pipe_is_answered_line_by_line(cut):
    process = start("redact", "-e", "ann", "--with", "_", *cut)
    for number in range(3):
        process.stdin.write(b"ann %d\n" % number)
        assert process.stdout.readline() == b"_ %d\n" % number
    assert process.communicate() == (b"", b"")


@pytest.mark.parametrize("option", ["-q", "-l", "-m1"])
def test_grep_stops_without_waiting_for_the_end_of_a_pipe(option):
    process = start("grep", "-e", "a", option, *CUTS[1])
    process.stdin.write(b"b\nb\nb\na\n")
    assert process.wait(timeout=60) == 0


def read_terminal(ours):
    text = b""
    try:
        while part := os.read(ours, 4096):
            text += part
    except OSError:  # how a terminal says that its other end is closed
        pass
    os.close(ours)
    return text


def on_terminal(*words):
    ours, theirs = pty.openpty()
    process = start(*words, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm", "NO_COLOR": ""})
    os.close(theirs)
    text = read_terminal(ours)
    process.communicate()
    return text


def test_text_cannot_send_a_terminal_escapes():
    name = save("a\33[2Jb", "cat \33]0;title\7 \x9b\rover\n")
    shown = b" \\x1b]0;title\\x07 \\xc2\\x9b\\rover\r\n"
    assert on_terminal("grep", "-e", "cat", name) == b"\33[01;31m\33[Kcat\33[m\33[K" + shown
    assert on_terminal("grep", "-He", "cat", "--color=never", name) == b"a\\x1b[2Jb:cat" + shown
    assert on_terminal("redact", "-e", "cat", "--with", "_", name) == b"_" + shown
    assert b"\33" not in on_terminal("find", "-e", "\33]0", name, "no\33[2J")
    assert b"not for a terminal" in on_terminal("find", "-e", "cat", name, "--to", "arrow")


def test_progress_shows_on_a_terminal_and_is_wiped():
    ours, theirs = pty.openpty()
    process = start("grep", "-e", "a", stderr=theirs)
    os.close(theirs)
    for pause in (1.1, 0):
        process.stdin.write(b"b\n" * 600000 + b"a\n")
        assert process.stdout.readline() == b"a\n"
        time.sleep(pause)
    process.communicate()
    text = read_terminal(ours)
    assert b" MB/s" in text and text.endswith(b"\r\33[K")


@pytest.mark.parametrize("command", ["grep", "redact"])
def test_an_output_of_records_has_the_one_format_that_it_is_named_for(command):
    save("a.csv", "id,text\n1,cat\n")
    save("a.jsonl", '["cat"]\n')
    for source, name in (("a.csv", "x.jsonl"), ("a.jsonl", "x.csv.gz"), ("a.csv", "x.arrow")):
        assert "records are not converted" in refusal(command, "-e", "cat", source, "--out", name)
    assert "JSONL cannot share an output with CSV" in refusal(command, "-e", "cat", "a.csv", "a.jsonl", "--out", "x")
    assert files() == ["a.csv", "a.jsonl"]
    run(command, "-e", "cat", "--from", "lines", "a.jsonl", "--out", "x.jsonl")


def test_errors_keep_their_place_among_results():
    process = start("grep", "-ce", "a", save("one", "a\n"), "lost", save("two", "b\n"), stderr=subprocess.STDOUT)
    assert process.communicate()[0] == b"one:1\nkwscan: lost: No such file or directory\ntwo:0\n"


@pytest.mark.parametrize(
    "job", ["find", "find --to arrow", "grep -nm2", "grep -L", "count --by row --to arrow", "count --by file", "redact"]
)
def test_a_folder_of_small_large_empty_and_broken_files_on_few_descriptors(job):
    chance = random.Random(0)
    for number in range(1100):  # enough for two threads to list
        text = b"a cat\ndog\n" * chance.choice([0, 1, 1, 3, 9] if number % 100 else [30000])
        packed = gzip.compress(text)
        save(f"in/{number:04}", chance.choice([text, text, text, packed, packed[:-9]]))
    results = set()
    for threads in ("1", "3", "16"):
        process = start(
            *(*job.split(), "-re", "cat", "in", "--threads", threads),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)),
        )
        results.add((*process.communicate(), process.returncode))
    ((written, errors, status),) = results
    assert status == 2 and len(written) > 500 and b"open files" not in errors
