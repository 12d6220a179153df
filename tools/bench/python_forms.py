"""Times each Python call on each form of rows, and checks that the forms agree.

    PYTHONPATH=build/python python tools/bench/python_forms.py LIST TEXT

The text's lines are repeated, or cut, to each size. A figure is MB/s, or with --microseconds the time of a call.
"""

import argparse
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
from commands import amount
from python_jobs import JOBS
from python_timing import measure, read_lines

import kwscan


def in_chunks(column: pa.Array, rows: int) -> pa.ChunkedArray:
    return pa.chunked_array([column[first : first + rows] for first in range(0, len(column), rows)])


FORMS: dict[str, Callable[[pa.Array], Any]] = {
    "arrow": lambda column: column,
    "arrow-chunks": lambda column: in_chunks(column, 1000),
    "arrow-views": lambda column: column.cast(pa.string_view()),
    "polars": pl.Series,
    "pandas": lambda column: column.to_pandas(),
    "pandas-object": lambda column: pd.Series(column.to_pylist(), dtype=object),
    "list": lambda column: column.to_pylist(),
}


def make_column(lines: list[str], size: int) -> pa.Array:
    ends = itertools.accumulate(len(line.encode()) for line in lines)
    if count := next((count for count, end in enumerate(ends, 1) if end >= size), 0):
        return pa.array(lines[:count], pa.large_string())
    once = pa.array(lines, pa.large_string())
    return pa.concat_arrays([once] * -(-size // once.buffers()[2].size))


def time_forms(terms: kwscan.Dictionary, column: pa.Array, options: argparse.Namespace) -> None:
    size = column.buffers()[2].size
    answers: dict[str, int] = {}
    print(f"{size:<14}", *(f"{job:>10}" for job in JOBS))
    for form in options.forms.split(","):
        rows, cells = FORMS[form](column), []
        for job, (call, sum_up) in JOBS.items():
            seconds, answer = measure(lambda: call(terms, rows), sum_up, options.patience)  # noqa: B023
            if answers.setdefault(job, answer) != answer:
                raise SystemExit(f"{form}, {job}: the answer is {answer}, not {answers[job]}")
            cells.append(f"{seconds * 1e6:10.1f}" if options.microseconds else f"{size / seconds / 1e6:10.0f}")
        print(f"{form:14}", *cells, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("list", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--sizes", default="1K,10M,1G")
    parser.add_argument("--forms", default=",".join(FORMS))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--patience", type=float, default=0.2, help="repeat each call for this many seconds")
    parser.add_argument("--microseconds", action="store_true")
    options = parser.parse_args()
    terms = kwscan.Dictionary(filter(None, read_lines(options.list)), device=options.device)
    lines = read_lines(options.text)
    for size in options.sizes.split(","):
        column = make_column(lines, amount(size))
        terms.count(column)  # builds the tables
        time_forms(terms, column, options)


if __name__ == "__main__":
    main()
