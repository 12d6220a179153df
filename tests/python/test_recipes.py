"""Runs the blocks of the README and docs/python.md that are marked `python`, in order, and checks what they made."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).parents[2]
REPEATS = 20_000  # enough for several batches


def run_blocks(page):
    made = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(block, made)
    return made


def test_the_readme():
    assert len(run_blocks("README.md")["events"]) == 2


def test_the_recipes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bodies = ["nothing", "Invoice, urgent invoice", None, "é urgent"] * REPEATS
    pq.write_table(pa.table({"id": range(100, 100 + len(bodies)), "body": bodies}), "mail.parquet")
    made = run_blocks("docs/python.md")

    events = pq.read_table("events.parquet")
    assert events.num_rows == 4 * REPEATS
    assert events[-1:].to_pylist() == [{"id": 99 + len(bodies), "keyword_id": 1, "start": 2, "end": 8}]
    assert made["flagged"]["id"].to_list() == list(range(101, 100 + len(bodies), 2))
    assert list(made["frame"]["matches"]) == [0, 3, 0, 1] * REPEATS
    assert made["frame"]["body"][1] == "[payment], [urgency] [payment]"
    assert made["by_label"] == [("payment", 2 * REPEATS, REPEATS), ("urgency", 2 * REPEATS, 2 * REPEATS)]
