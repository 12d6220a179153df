"""The GPU writes the same bytes as the CPU."""

import os

import pytest
from command import ALL_KEYWORDS, KINDS, Dataset, run, save


@pytest.fixture(scope="module", autouse=True)
def gpu():
    result = run("count", "-e", "a", "--device", "cuda", status=None)
    if result.returncode and os.environ.get("KWS_REQUIRE_GPU") == "1":
        pytest.fail(result.stderr.decode())
    if result.returncode:
        pytest.skip(result.stderr.decode().strip())


@pytest.mark.parametrize(
    "job",
    [
        "find",
        "find -iw --offsets chars --max-events 2 --to arrow --batch-size 20K",
        "grep -vnH --batch-size 20K",
        "grep -o --where count(keyword)>1",
        "count --by row --engine pfac",
        "count --by keyword --match leftmost-longest --engine ac",
        "redact --with {label}",
    ],
)
def test_same_output(job):
    names = [save("big." + kind, Dataset(kind).text * 30) for kind in KINDS]
    for name in names:
        words = [*job.split(), *ALL_KEYWORDS, name, "--threads", "3"]
        on_gpu = run(*words, "--device", "cuda", "--stats")
        assert on_gpu.stdout == run(*words, "--device", "cpu").stdout
        assert b"cuda\n" in on_gpu.stderr
