import os

import pytest

import kwscan


def why_no_gpu():
    try:
        kwscan.Dictionary(["a"]).contains("a", device="cuda")
    except RuntimeError as error:
        return str(error)
    return None


@pytest.fixture(scope="session")
def gpu():
    if reason := why_no_gpu():
        assert os.environ.get("KWS_REQUIRE_GPU") != "1", reason
        pytest.skip(reason)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="session")
def sample():
    """Keywords, rows with nulls and long and short text, and their events as (row, keyword_id, start, end)."""
    keywords = ["né", "ab", "abc", "日本", "a much longer keyword"]
    pieces = [*keywords, "", "x", " ", "é", "no match here at all"]
    rows = [
        None if i % 7 == 3 else "".join(pieces[(i * j + j // 2) % len(pieces)] for j in range(i % 5))
        for i in range(203)
    ]
    found = sorted(
        (row, start, start + len(keyword), keyword_id)
        for row, text in enumerate(rows)
        for keyword_id, keyword in enumerate(keywords)
        for start in range(len(text or ""))
        if text.startswith(keyword, start)
    )
    return keywords, rows, [(row, keyword_id, start, end) for row, start, end, keyword_id in found]
