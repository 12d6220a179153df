"""Other libraries take results without a copy, and keep them alive."""

import doctest
import gc

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import kwscan

DICTIONARY = kwscan.Dictionary(["a", "b"])
ROWS = ["ab", None, "", "éa"]
EVENTS = [(0, 0, 0, 1), (0, 1, 1, 2), (3, 0, 1, 2)]


def test_the_example_in_the_docstring():
    assert doctest.testmod(kwscan) == (0, 3)


def test_events_are_a_table():
    events = DICTIONARY.find(ROWS)
    table = pa.table(events)
    table.validate(full=True)
    assert table.schema.types == [pa.int64(), pa.int32(), pa.int32(), pa.int32()]
    assert table.schema.metadata == {b"offsets": b"chars"}
    assert table.to_pydict() == events.to_pydict()
    assert pl.DataFrame(events).rows() == EVENTS
    assert duckdb.sql("from events").fetchall() == EVENTS
    assert repr(events.row) == "<kwscan.Column of 3 on cpu: [0, 0, 3]>"


@pytest.mark.parametrize("capacity", [0, 1, 3])
def test_bounded_events_are_a_table(capacity):
    bounded = DICTIONARY.find(ROWS, capacity=capacity)
    table = pa.table(bounded)
    table.validate(full=True)
    assert table.schema.field("start").type == pa.list_(pa.int32(), capacity)
    assert table.to_pylist() == bounded.to_pylist()
    assert list(bounded.count) == [2, 0, 0, 1]
    assert np.from_dlpack(bounded.start).tolist() == [
        slots[:capacity] for slots in ([0, 1, -1], *[[-1] * 3] * 2, [1, -1, -1])
    ]


def test_a_negative_capacity_is_refused():
    with pytest.raises(ValueError, match="capacity"):
        DICTIONARY.find(ROWS, capacity=-1)


def test_consumers_share_the_memory_and_outlive_the_result():
    events = DICTIONARY.find(["a"] * 100_000)
    through_arrow, through_dlpack = pa.array(events.row), np.from_dlpack(events.row)
    assert through_arrow.buffers()[1].address == through_dlpack.ctypes.data
    del events
    gc.collect()
    DICTIONARY.find(["", "b"] * 100_000)
    assert np.array_equal(through_dlpack, np.arange(100_000))
    assert through_arrow[-1].as_py() == 99_999


def test_a_column_reads_like_a_list():
    mask = DICTIONARY.contains(ROWS)
    assert (len(mask), mask[-1], mask[1:3], mask[::-2], mask[9:]) == (4, True, [None, False], [True, None], [])
    assert pa.array(mask).null_count == 1
    assert np.from_dlpack(mask).tolist() == [True, False, False, True]
    assert np.asarray(DICTIONARY.contains(["a", "c"])).dtype == bool
    with pytest.raises(IndexError):
        mask[4]
    with pytest.raises(TypeError, match="any"):
        bool(mask)
    with pytest.raises(BufferError):
        np.from_dlpack(DICTIONARY.redact(ROWS))
