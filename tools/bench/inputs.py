#!/usr/bin/env python3
"""Checks the command's events on the corpus's CSV and JSONL against Python's readers, and times it beside Polars."""

import argparse
import bisect
import csv
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

TABLES = {
    "tweets.csv": "text",
    "ieee_oui.csv": "Organization Name",
    "tweets_derived.jsonl": "text",
    "gsm8k_train.jsonl": "question",
}
SETTINGS = [[], ["--threads", "3", "--batch-size", "50000"], ["--threads", "1", "--batch-size", "997"]]
Event = tuple[int, str, int, int, int]


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as text:
        return list(csv.DictReader(text)) if path.suffix == ".csv" else [json.loads(line) for line in text]


def plain_scan(table: list[dict[str, str]], keywords: list[bytes]) -> list[Event]:
    places = [(row, column) for row, record in enumerate(table) for column in record]
    cells = [table[row][column].encode() for row, column in places]
    starts = list(itertools.accumulate((len(cell) + 1 for cell in cells), initial=0))
    text, found = b"\0".join(cells), []
    for keyword_id, keyword in enumerate(keywords):
        at = -1
        while (at := text.find(keyword, at + 1)) >= 0:
            cell = bisect.bisect(starts, at) - 1
            found.append((cell, at - starts[cell], at - starts[cell] + len(keyword), keyword_id))
    return [(*places[cell], start, end, keyword_id) for cell, start, end, keyword_id in sorted(found)]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout


def check(path: Path, column: str, keywords: list[bytes], arguments: list[str], options: argparse.Namespace) -> None:
    events = plain_scan(read_table(path), keywords)
    find = [options.kwscan, "find", *arguments, "--select", "row,column,start,end,keyword_id", "--header", str(path)]
    for setting, chosen in itertools.product(SETTINGS, ([], ["--column", column])):
        expected = ["\t".join(map(str, event)) for event in events if not chosen or event[1] == column]
        if output_of([*find, *setting, *chosen]).splitlines()[1:] != expected:
            sys.exit(f"inputs: {path.name}: the events differ with {' '.join(setting + chosen)}")
    print(f"{path.name}: the same {len(events)} events")


def count_with_polars(path: Path, column: str, keywords: list[bytes]) -> str:
    import polars  # checking needs only the standard library

    table = polars.scan_csv(path, infer_schema=False) if path.suffix == ".csv" else polars.scan_ndjson(path)
    matches = polars.col(column).str.contains_any([keyword.decode() for keyword in keywords])
    return f"{table.select(matches.sum()).collect().item()}\n"


def median_time(job: Callable[[], str], runs: int) -> tuple[float, str]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return statistics.median(times), answer


def measure(path: Path, column: str, keywords: list[bytes], arguments: list[str], options: argparse.Namespace) -> None:
    text = path.read_bytes()
    head = text.index(b"\n") + 1 if path.suffix == ".csv" else 0
    with tempfile.NamedTemporaryFile(suffix=path.suffix) as large:
        large.write(text[:head] + text[head:] * -(-(options.mib << 20) // len(text)))
        large.flush()
        grep = [options.kwscan, "grep", "-c", *arguments, large.name]
        lines, _ = median_time(partial(output_of, [*grep, "--from", "lines"]), options.runs)
        ours, count = median_time(partial(output_of, [*grep, "--column", column]), options.runs)
        polars, wanted = median_time(partial(count_with_polars, Path(large.name), column, keywords), options.runs)
    if count != wanted:
        sys.exit(f"inputs: {path.name}: {count.strip()} records match, but Polars has {wanted.strip()}")
    print(
        f"{path.name}: lines {lines * 1e3:.0f} ms, column {ours * 1e3:.0f} ms ({ours / lines:.1f} times lines), "
        f"Polars {polars * 1e3:.0f} ms ({polars / ours:.1f} times ours)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["check", "time"])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--kwscan", default="build/kwscan")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--list", default="profanity_en.txt")
    parser.add_argument("--mib", type=int, default=256, help="time: repeat each file's records to this size")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    words = options.corpus / "lists" / options.list
    keywords = [line for line in words.read_bytes().split(b"\n") if line]
    arguments = ["-f", str(words), "--list-format", "raw", "--device", options.device]
    job = check if options.job == "check" else measure
    for name, column in TABLES.items():
        job(options.corpus / "text" / name, column, keywords, arguments, options)


if __name__ == "__main__":
    main()
