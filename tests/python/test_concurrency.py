import multiprocessing
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import kwscan

ROWS = pa.array([f"row {number} of some text" for number in range(60_000)])


def test_threads_share_a_dictionary():
    dictionary = kwscan.Dictionary(["7 of", "some"])
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(lambda skipped: len(dictionary.find(ROWS[skipped * 10 :])), range(32)))
    assert counts == [66_000 - 11 * skipped for skipped in range(32)]


def test_a_forked_child_keeps_working():
    dictionary = kwscan.Dictionary(["7 of"], threads=2, device="cpu")

    def count():
        assert len(dictionary.find(ROWS)) == 6000

    count()
    child = multiprocessing.get_context("fork").Process(target=count, daemon=True)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # pyarrow has threads of its own
        child.start()
    child.join(120)
    assert child.exitcode == 0


def terabyte_of_views():
    text = pa.array(["ab" * 500_000], pa.string_view())
    _, view, data = text.buffers()
    return pa.Array.from_buffers(text.type, 1_000_000, [None, pa.py_buffer(view.to_pybytes() * 1_000_000), data])


def terabyte_of_chunks():
    return pa.chunked_array([pa.array(["ab" * 5_000_000])] * 100_000)


@pytest.mark.parametrize("make_rows", [terabyte_of_views, terabyte_of_chunks])
def test_ctrl_c_stops_a_scan_that_has_released_the_gil(make_rows):
    dictionary, rows = kwscan.Dictionary(["ab"], device="cpu"), make_rows()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
            dictionary.count(rows)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert dictionary.count(["abab"]) == 2
