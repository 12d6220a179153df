"""Refuses each of the command's allocations in turn. It must give its usual output, or say that memory ran out."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(os.environ["KWS_BUILD"]) / "tests/kwscan-refusing"
FILES = {
    "list.csv": "keyword,label,options\nab,one,\né,two,normalize\nb+c,two,regex\n".encode(),
    "hosts": b"0.0.0.0 abc.example\n",
    "allow.txt": b"abab\n",
    "in/lines.txt": "abc É abab\n".encode() * 20,
    "in/table.csv": b"id,text\n" + b'1,"a ""abc"" b"\n' * 20,
    "in/log.jsonl.gz": gzip.compress(b'{"id": 1, "a": {"text": "\\u00e9 abc"}}\n' * 20),
    "bad.csv": b"id,text\n1,ab\n2,ab,ab\n3,c\n",
    "wide.txt": "abc é\n".encode("utf-16"),
}
JOBS = [
    "find -f list.csv --allow allow.txt -r in --threads 1",
    "find -e ab -r in --threads 3 --batch-size 200 --offsets chars --to arrow",
    "find -e ab --key id --column text --max-events 1 in/table.csv --to csv --out out",
    "grep -f list.csv --where two -n in/log.jsonl.gz",
    "grep -e ab -o --header bad.csv --bad-records out",
    "grep -e ab -c wide.txt",
    "count -f list.csv --by label -r in",
    "count -e ab --by keyword in/lines.txt --out out.zst",
    "redact -f list.csv --with {label} in/log.jsonl.gz --out out.gz",
    "compile -f hosts --list-format hosts --out out",
    "inspect -f list.csv",
]


def run(job, folder, refused):
    """The run, and the files that it made."""
    environment = {**os.environ, "KWS_REFUSE": str(refused)}
    done = subprocess.run([PROGRAM, *job.split()], cwd=folder, env=environment, capture_output=True, timeout=120)
    made = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name not in FILES}
    for name in made:
        (folder / name).unlink()
    return done, made


@pytest.mark.parametrize("job", JOBS)
def test_any_allocation_may_fail(job, tmp_path):
    (tmp_path / "in").mkdir()
    for name, contents in FILES.items():
        (tmp_path / name).write_bytes(contents)
    usual, usual_files = run(job, tmp_path, 0)
    assert usual.returncode == 0, usual.stderr
    for refused in range(1, int(usual.stderr.split()[-1]) + 1):
        done, files = run(job, tmp_path, refused)
        if done.returncode:
            assert done.returncode == 2 and b"memory" in done.stderr and not files, (refused, done.stderr)
        else:
            assert (done.stdout, files) == (usual.stdout, usual_files), refused
