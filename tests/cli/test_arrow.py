from pathlib import Path

import pytest
from command import ALL_KEYWORDS, CUTS, KINDS, Dataset, run, save, table

pa = pytest.importorskip("pyarrow")


def read(name):
    result = pa.ipc.open_file(name).read_all()
    result.validate(full=True)
    return result


@pytest.mark.parametrize("kind", KINDS)
def test_events(kind):
    data = Dataset(kind)
    run("find", *ALL_KEYWORDS, data.name, "--out", "events.arrow")
    assert read("events.arrow").to_pylist() == list(data.events())


def test_schema():
    run("find", "-e", "a", "--offsets", "chars", "--max-events", "1", "--out", "none.arrow")
    schema = read("none.arrow").schema
    assert schema.metadata == {b"offsets": b"chars"}
    assert [str(field.type) for field in schema] == [
        *("string", "int64", "int64", "string", "int32", "int32", "int32", "string", "string", "string", "bool")
    ]


def test_a_pipe_gets_the_stream_format():
    data = Dataset("jsonl")
    words = ["find", "-i", *ALL_KEYWORDS, data.name, "--key", "second", "--max-events", "2"]
    stream = run(*words, "--to", "arrow").stdout
    assert pa.ipc.open_stream(stream).read_all().to_pylist() == table(*words)
    run(*words, "--out", "events.arrows")
    assert Path("events.arrows").read_bytes() == stream


def test_many_batches_are_the_same_however_the_work_is_cut():
    long = "k" * 30000
    save("text.txt", "aaaa\n" * 9000 + (long + "\n") * 300 + "a")
    files = set()
    for cut in [CUTS[0], CUTS[3], ["--batch-size", "100K"]]:
        run("find", "-e", "a", "-e", long, "text.txt", "--out", "events.arrow", *cut)
        files.add(Path("events.arrow").read_bytes())
    assert len(files) == 1
    assert pa.ipc.open_file("events.arrow").num_record_batches == 5
    assert read("events.arrow")["match"].to_pylist() == ["a"] * 36000 + [long] * 300 + ["a"]


def test_bytes_that_are_not_utf8():
    save("a.csv", b"id,text\n\xc3,caf\xe9\n\xa9,caf\xe9\n")
    run("find", "-e", b"f\xe9", "a.csv", "--key", "id", "--select", "match", "--out", "events.arrow")
    assert read("events.arrow").to_pydict() == {"match": [b"f\xe9"] * 2, "key": ["\\xc3", "\\xa9"]}


def test_bits_past_the_last_row_are_clear():
    save("a.jsonl", '{"id": 1, "text": "a"}\n{"text": "a"}\n' * 5)
    run("find", "-e", "a", "a.jsonl", "--key", "id", "--out", "events.arrow")
    assert read("events.arrow")["key"].chunk(0).buffers()[0].to_pybytes() == bytes([0b01010101, 0b01])


@pytest.mark.parametrize("by", ["keyword", "label", "row", "file"])
def test_counts(by):
    words = ["count", *ALL_KEYWORDS, Dataset("csv").name, "--by", by]
    run(*words, "--out", "counts.arrow")
    assert read("counts.arrow").to_pylist() == table(*words)


def test_polars():
    polars = pytest.importorskip("polars")
    data = Dataset("txt", count=30)
    run("find", *ALL_KEYWORDS, data.name, "--out", "events.arrow")
    assert polars.read_ipc("events.arrow").to_dicts() == list(data.events())
    stream = run("find", *ALL_KEYWORDS, data.name, "--to", "arrow").stdout
    assert polars.read_ipc_stream(stream).to_dicts() == list(data.events())


def test_duckdb():
    duckdb = pytest.importorskip("duckdb")
    data = Dataset("csv", count=30)
    run("find", *ALL_KEYWORDS, data.name, "--out", "events.arrow")
    assert duckdb.from_arrow(read("events.arrow")).fetchall() == [tuple(event.values()) for event in data.events()]
