"""Every way of giving rows gives the same results."""

import itertools
import os
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kwscan


def chunked(kind):
    """Chunks that are slices, and that start within bytes of the bitmaps."""

    def make(rows):
        whole = pa.array(["ab", *rows], kind)
        cuts = [1, 4, 4, 21, 25, 130, len(whole)]
        return pa.chunked_array([whole[start:end] for start, end in itertools.pairwise(cuts)])

    return make


class PlainArray:
    def __init__(self, rows):
        self.__arrow_c_array__ = pa.array(rows).__arrow_c_array__


COLUMNS = {
    "list": list,
    "generator": lambda rows: (row for row in rows),
    "numpy": lambda rows: np.array(rows, dtype=object),
    "plain array": PlainArray,
    "string": pa.array,
    "sliced large string": lambda rows: pa.array(["ab"] * 3 + rows + ["ab"], pa.large_string())[3:-1],
    "view": lambda rows: pa.array(rows, pa.string_view()),
    "chunked": chunked(pa.string()),
    "chunked view": chunked(pa.string_view()),
    "dictionary": lambda rows: pa.array(rows).dictionary_encode(),
    "polars": pl.Series,
    "polars categorical": lambda rows: pl.Series(rows, dtype=pl.Categorical),
    "pandas": pd.Series,
    "pandas object": lambda rows: pd.Series(rows, dtype=object),
    "pandas object with NaN": lambda rows: pd.Series([np.nan if row is None else row for row in rows], dtype=object),
    "pandas list": lambda rows: pd.Series(rows).tolist(),
    "pandas array": lambda rows: pd.Series(rows).array,
    "pandas python string": lambda rows: pd.Series(rows, dtype="string[python]"),
    "pandas arrow": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(pa.string())),
    "pandas category": lambda rows: pd.Series(rows, dtype="category"),
}


def as_list(answer):
    return pa.array(answer, from_pandas=True).to_pylist()


def blank_out(text, spans):
    pieces, at = [], 0
    for start, end in spans:
        if start >= at:
            pieces += [text[at:start], "#"]
        at = max(at, end)
    return "".join(pieces) + text[at:]


@pytest.mark.parametrize("name", COLUMNS)
def test_every_result(name, sample, device):
    keywords, rows, events = sample
    dictionary, column = kwscan.Dictionary(keywords, device=device), COLUMNS[name]
    by_row = [[event for event in events if event[0] == row] for row in range(len(rows))]

    assert [tuple(event.values()) for event in dictionary.find(column(rows))] == events
    assert as_list(dictionary.contains(column(rows))) == [
        None if text is None else bool(found) for text, found in zip(rows, by_row, strict=True)
    ]
    assert dictionary.count(column(rows)) == len(events)
    assert as_list(dictionary.count(column(rows), by="row")) == [len(found) for found in by_row]
    assert list(dictionary.count(column(rows), by="keyword")) == [
        sum(event[1] == keyword_id for event in events) for keyword_id in range(len(keywords))
    ]
    assert as_list(dictionary.redact(column(rows), "#")) == [
        text and blank_out(text, [event[2:] for event in found]) for text, found in zip(rows, by_row, strict=True)
    ]
    for text, found, line in zip(rows, by_row, dictionary.find(column(rows), capacity=2), strict=True):
        code = kwscan.SKIPPED if text is None else kwscan.OVERFLOW if len(found) > 2 else kwscan.OK
        slots = list(zip(line["keyword_id"], line["start"], line["end"], strict=True))
        assert (line["count"], line["code"]) == (len(found), code)
        assert slots == ([event[1:] for event in found] + [(-1, -1, -1)] * 2)[:2]


def test_threads_share_many_small_chunks(sample, device):
    keywords, rows, _ = sample
    dictionary, whole = kwscan.Dictionary(keywords, device=device, threads=3), pa.array(rows * 1500)
    cuts = [0, *sorted(np.random.default_rng(1).integers(len(whole), size=300).tolist() * 2), len(whole)]
    chunks = pa.chunked_array([whole[start:end] for start, end in itertools.pairwise(cuts)])
    for capacity in None, 2:
        assert pa.table(dictionary.find(chunks, capacity=capacity)) == pa.table(
            dictionary.find(whole, capacity=capacity)
        )
    for by in "row", "keyword":
        assert pa.array(dictionary.count(chunks, by=by)) == pa.array(dictionary.count(whole, by=by))
    assert dictionary.contains(chunks) == dictionary.contains(whole)
    assert dictionary.count(chunks) == len(dictionary.find(whole))


@pytest.mark.parametrize("kind", [None, pa.binary(), pa.large_binary(), pa.binary_view()])
def test_binary_counts_bytes_unless_asked(kind):
    rows = ["éb".encode() + b"\xff"]
    rows = pa.array(rows, kind) if kind else rows
    dictionary = kwscan.Dictionary(["b"])
    assert dictionary.find(rows).start[0] == 2
    assert dictionary.find(rows, offsets="chars").start[0] == 1
    assert as_list(dictionary.redact(rows, "_")) == ["é_".encode() + b"\xff"]


def test_one_string_gets_one_answer():
    dictionary = kwscan.Dictionary(["b"])
    assert dictionary.contains("éb") is True
    assert dictionary.contains(b"") is False
    assert dictionary.contains(bytearray(b"b")) is True
    assert (dictionary.count("bb"), dictionary.count("bb", by="row")) == (2, 2)
    assert (dictionary.redact("abc"), dictionary.redact(b"b", "")) == ("a[REDACTED]c", b"")
    assert dictionary.find("éb", offsets="bytes").to_pylist() == [{"row": 0, "keyword_id": 0, "start": 2, "end": 3}]


def test_redacted_text_stays_valid_when_a_keyword_is_half_a_character():
    assert kwscan.Dictionary([b"\xa9"]).redact("é") == "é"


def test_redacted_text_stays_valid_when_a_label_is_not_utf8(tmp_path):
    keywords = tmp_path / os.fsdecode(b"caf\xe9.txt")
    keywords.write_text("a")
    subprocess.run([os.environ["KWSCAN"], "compile", "-f", keywords, "--out", tmp_path / "a.kws"], check=True)
    dictionary = kwscan.load(tmp_path / "a.kws")
    assert dictionary.redact(["a"], "{label}") == ["caf\\xe9"]
    assert dictionary.redact([b"a"], "{label}") == [b"caf\xe9"]


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [None, None],
        (None, None),
        pa.array([]),
        pa.nulls(9),
        pa.chunked_array([], pa.string()),
        pa.chunked_array([pa.nulls(3), pa.nulls(7)]),
        pl.Series([None]),
        pl.Series([], dtype=pl.String),
        pd.Series([np.nan]),
    ],
    ids=lambda rows: type(rows).__name__,
)
def test_columns_without_text(rows):
    dictionary = kwscan.Dictionary(["a"])
    assert len(pa.table(dictionary.find(rows))) == dictionary.count(rows) == 0
    assert as_list(dictionary.contains(rows)) == as_list(dictionary.redact(rows)) == [None] * len(rows)


def test_answers_fit_their_frames():
    dictionary, texts = kwscan.Dictionary(["b"]), ["ab", None, "c"]
    frame = pd.DataFrame({"text": texts}, index=[7, 8, 9])
    assert list(frame[dictionary.contains(frame["text"])].index) == [7]
    assert dictionary.redact(frame["text"]).dtype == frame["text"].dtype
    frame = pl.DataFrame({"text": texts})
    assert frame.filter(dictionary.contains(frame["text"])).rows() == [("ab",)]
    table = pa.table({"text": texts})
    assert table.filter(dictionary.contains(table["text"])).num_rows == 1
    assert dictionary.redact(table["text"]).type == pa.string()
    assert dictionary.contains(texts) == [True, None, False] != dictionary.contains(texts[::-1])


@pytest.mark.parametrize("offset_type", [np.int32, np.int64])
def test_a_pair_of_host_arrays(offset_type):
    dictionary, offsets = kwscan.Dictionary(["ab"]), np.array([1, 4, 5, 8], offset_type)
    for text in b"-xababab", np.frombuffer(b"-xababab", np.uint8):
        assert dictionary.find((text, offsets)).to_pydict()["start"] == [1, 1]


def with_offsets(*offsets):
    values = np.arange(len(offsets), dtype=np.int32)
    array = pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, pa.py_buffer(values), pa.py_buffer(b"abcd")])
    values[:] = offsets
    return array


@pytest.mark.parametrize(
    ("rows", "kind", "words"),
    [
        (5, TypeError, "not int"),
        (["a", 5], TypeError, "row 1 must be str or bytes"),
        (["a", b"b"], TypeError, "row 1 mixes"),
        (["a", "\udc80"], ValueError, "row 1 holds a lone surrogate"),
        (pa.array([1]), TypeError, "strings or binary"),
        (pa.chunked_array([], pa.int8()), TypeError, "strings or binary"),
        (pa.table({"a": ["b"]}), TypeError, "one of its columns"),
        (pl.DataFrame({"a": ["b"]}), TypeError, "one of its columns"),
        ({"a": ["b"]}, TypeError, "not dict"),
        (with_offsets(0, 3, 1, 4), ValueError, "row 1 has bad offsets"),
        (with_offsets(-2, 1, 4), ValueError, "row 0 has bad offsets"),
        (with_offsets(0, 1 << 20, 4), ValueError, "row 0 has bad offsets"),
        (pa.chunked_array([["a", "b"], with_offsets(0, 3, 1, 4)]), ValueError, "starts at row 2, row 1 has bad"),
        (pd.Series(["a", np.nan, 1.5], dtype=object), TypeError, "row 2 must be str or bytes"),
        ((b"abc", np.array([0, 2, 9])), ValueError, "row 1 has bad offsets"),
        ((b"abc", np.array([0.0, 2.0])), TypeError, "int32 or int64"),
        ((b"abc", np.array([0, 2], ">i4")), TypeError, "int32 or int64"),
        ((np.zeros(8, np.uint8)[::2], np.array([0, 2])), TypeError, "contiguous"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rows_are_named(rows, kind, words):
    with pytest.raises(kind, match=words):
        kwscan.Dictionary(["a"]).find(rows)


@pytest.mark.parametrize("array", [pa.array(["a"]), pa.nulls(1)], ids=["string", "null"])
def test_a_released_array_is_refused(array):
    schema, taken = array.__arrow_c_array__()
    pa.array(SimpleNamespace(__arrow_c_array__=lambda _=None: (array.type.__arrow_c_schema__(), taken)))
    with pytest.raises(TypeError, match="released"):
        kwscan.Dictionary(["a"]).find(SimpleNamespace(__arrow_c_array__=lambda: (schema, taken)))


def test_an_error_of_the_rows_own_comes_through():
    with pytest.raises(ZeroDivisionError):
        kwscan.Dictionary(["a"]).find(str(1 / n) for n in (1, 0))


def test_arrow_memory_is_borrowed_and_given_back():
    dictionary, before = kwscan.Dictionary(["a"]), pa.total_allocated_bytes()
    answers = [dictionary.find(pa.array(["a"] * 999)), dictionary.find(pa.chunked_array([["a"] * 999] * 2))]
    assert pa.total_allocated_bytes() == before
    assert [len(answer) for answer in answers] == [999, 1998]
