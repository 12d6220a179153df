"""Times the Python package beside Polars, ahocorasick-rs, pyahocorasick and the C library, and checks their counts.

    pip install ahocorasick-rs pyahocorasick polars pyarrow
    PYTHONPATH=build/python python tools/bench/python_peers.py CORPUS [WORKLOAD...]

Each workload's lines are one Arrow column. Every tool gets its input in the form that it prefers, and no tool's
compilation is timed: Polars compiles in each call, so its time on one row is taken off.
"""

import argparse
import csv
import ctypes
import statistics
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ahocorasick
import ahocorasick_rs
import polars as pl
import pyarrow as pa
from python_timing import Timing, measure, read_lines

import kwscan

JOBS = ("contains", "find")
PEERS = ("polars", "ahocorasick-rs", "pyahocorasick")
Timings = Iterator[tuple[str, str, Timing]]  # by tool and job


def time_kwscan(keywords: list[str], column: pa.Array) -> Timings:
    dictionary = kwscan.Dictionary(keywords, device="cpu")
    dictionary.find(column)  # builds the tables
    dictionary.contains(column)
    yield "kwscan", "contains", measure(lambda: dictionary.contains(column), lambda mask: mask.true_count)
    yield "kwscan", "find", measure(lambda: dictionary.find(column), len)


def time_library(path: str, keywords: list[str], column: pa.Array) -> Timings:
    library = ctypes.CDLL(path)
    dictionary, scanner = ctypes.c_void_p(), ctypes.c_void_p()
    schema, array, rows, events = ((ctypes.c_int64 * 32)() for _ in range(4))  # room for these structures
    options = (ctypes.c_int32 * 32)(1, 0, 0, 0, 0, 1)  # the CPU, and offsets in characters
    bits = ctypes.create_string_buffer(len(column) // 8 + 1)
    texts = (ctypes.c_char_p * len(keywords))(*map(str.encode, keywords))
    column._export_to_c(ctypes.addressof(array), ctypes.addressof(schema))
    library.kws_compile(texts, None, ctypes.c_size_t(len(keywords)), 0, ctypes.byref(dictionary), None)
    library.kws_scanner_new(dictionary, options, ctypes.byref(scanner), None)
    library.kws_rows_from_arrow(schema, array, rows, None)
    library.kws_find(scanner, rows, events, None)
    library.kws_contains(scanner, rows, None, bits, None)

    def count_bits(_: object) -> int:
        return int.from_bytes(bits.raw).bit_count()

    yield "C", "contains", measure(lambda: library.kws_contains(scanner, rows, None, bits, None), count_bits)
    yield "C", "find", measure(lambda: library.kws_find(scanner, rows, events, None), lambda _: events[0])
    library.kws_scanner_free(scanner)
    library.kws_dictionary_free(dictionary)


def time_polars(keywords: list[str], column: pa.Array) -> Timings:
    frame, patterns = pl.DataFrame({"text": column}), pl.lit(pl.Series(keywords)).implode()
    text = pl.col("text").str
    expressions = text.contains_any(patterns), text.find_many(patterns, overlapping=True).list.len()

    def run(rows: pl.DataFrame, expression: pl.Expr, engine: Any) -> Timing:
        return measure(lambda: rows.lazy().select(expression.sum()).collect(engine=engine).item())

    for job, expression in zip(JOBS, expressions, strict=True):
        seconds, found = min(run(frame, expression, engine) for engine in ("in-memory", "streaming"))
        compiling = min(run(frame.head(1), expression, engine) for engine in ("in-memory", "streaming"))[0]
        yield "polars", job, (seconds - compiling if seconds > 1.2 * compiling else seconds, found)


def time_row_by_row(keywords: list[str], lines: list[str]) -> Timings:
    search = ahocorasick_rs.AhoCorasick(keywords).find_matches_as_indexes
    yield "ahocorasick-rs", "contains", measure(lambda: sum(1 for line in lines if search(line)))
    yield "ahocorasick-rs", "find", measure(lambda: sum(len(search(line, overlapping=True)) for line in lines))
    automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
    for keyword in keywords:
        automaton.add_word(keyword)
    automaton.make_automaton()
    yield "pyahocorasick", "contains", measure(lambda: sum(1 for line in lines if next(automaton.iter(line), None)))
    yield "pyahocorasick", "find", measure(lambda: sum(len(list(automaton.iter(line))) for line in lines))


def compare(arguments: argparse.Namespace, workload: dict[str, str]) -> Iterator[tuple[str, float, float]]:
    """Prints a line for each job, and gives our speed over the fastest peer's and over the C library's."""
    # pyahocorasick reports equal keywords once, so no tool gets them twice.
    keywords = list(dict.fromkeys(filter(None, read_lines(arguments.corpus / "lists" / workload["list"]))))
    text = arguments.corpus / "text" / workload["text"]
    lines = read_lines(text) * -(-arguments.megabytes * 10**6 // text.stat().st_size)
    column = pa.array(lines, pa.string())
    runs = [
        time_kwscan(keywords, column),
        time_library(arguments.library, keywords, column),
        time_polars(keywords, column),
        time_row_by_row(keywords, lines),
    ]
    timings = {(tool, job): timing for run in runs for tool, job, timing in run}
    for job in JOBS:
        counts = {tool: timing[1] for (tool, its_job), timing in timings.items() if its_job == job}
        if len(set(counts.values())) > 1:
            raise SystemExit(f"{workload['name']}, {job}: the counts differ: {counts}")
        speeds = {tool: column.buffers()[2].size / timings[tool, job][0] / 1e6 for tool in counts}
        ratios = speeds["kwscan"] / max(speeds[peer] for peer in PEERS), speeds["kwscan"] / speeds["C"]
        cells = [f"{speed:.0f}" for speed in speeds.values()] + [f"{ratio:.2f}" for ratio in ratios]
        print(workload["name"], job, *cells, sep="\t", flush=True)
        yield job, *ratios


def time_short_calls() -> None:
    dictionary, row = kwscan.Dictionary(["invoice", "urgent", "gift card"]), "Please pay the attached invoice today."
    for job in JOBS:
        for shape, rows in ("a string", row), ("a list of one", [row]):
            timer = timeit.Timer("scan(rows)", globals={"scan": getattr(dictionary, job), "rows": rows})
            print(f"{job} on {shape}: {statistics.median(timer.repeat(9, 1000)) * 1000:.1f} microseconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--megabytes", type=int, default=16, help="repeat each text to at least this size")
    parser.add_argument("--library", default="build/include/libkwscan.so")
    arguments = parser.parse_args()
    with (arguments.corpus / "workloads.tsv").open() as table:
        workloads = list(csv.DictReader(table, delimiter="\t"))
    chosen = [each for each in workloads if each["name"] in arguments.workloads or not arguments.workloads]
    print("workload", "job", *(f"{tool} MB/s" for tool in ("kwscan", "C", *PEERS)), "over peers", "over C", sep="\t")
    ratios = [ratio for workload in chosen for ratio in compare(arguments, workload)]
    for job in JOBS:
        over_peers = statistics.geometric_mean(ratio for its_job, ratio, _ in ratios if its_job == job)
        over_c = statistics.geometric_mean(ratio for its_job, _, ratio in ratios if its_job == job)
        print(f"{job}, geometric means: {over_peers:.1f} times the fastest peer, {over_c:.2f} times the C library")
    time_short_calls()


if __name__ == "__main__":
    main()
