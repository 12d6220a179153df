#!/usr/bin/env python3
"""Times each case of breadth.toml through the command, the C library and Python, and checks that the answers agree.

A cell has milliseconds, then the multiple of the first case's time. The command's time includes its start and
compiling; the others' are of a warm call on rows in host memory.
"""

import argparse
import fnmatch
import itertools
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from breadth_inputs import Inputs
from commands import amount
from python_timing import Timing, measure, read_lines
from records import Record, append_records, read_records

BUILD = Path(__file__).parents[2] / "build"


@dataclass
class Case:
    name: str
    command: str = ""
    library: str = ""
    python: str = ""
    input: str = ""
    options: list[str] = field(default_factory=list)
    offsets: str = ""
    total: str = "events"
    largest: str = "1024G"

    def __post_init__(self) -> None:
        if not self.command and not self.input:
            self.library = self.python = "count"
        self.command, self.input = self.command or "count", self.input or "lines"


@dataclass
class Bench:
    keywords: Path
    inputs: Inputs
    settings: argparse.Namespace


def call(words: list[str], piped: Path | None = None) -> str:
    """Gives what the program wrote to standard error."""
    words = ["sh", "-c", 'cat "$0" | "$@"', str(piped), *words] if piped else words
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0 and not (done.returncode == 1 and "grep" in words):
        raise ChildProcessError(done.stderr.strip() or f"status {done.returncode}")
    return done.stderr


def through_command(bench: Bench, case: Case, device: str) -> Timing:
    words = [word.format(scratch=bench.inputs.folder, list=bench.keywords) for word in case.command.split()]
    words = [bench.settings.kwscan, *words, "-f", str(bench.keywords), "--list-format=raw", f"--device={device}"]
    words += [f"--{option}" for option in case.options] + ([f"--offsets={case.offsets}"] if case.offsets else [])
    if case.input not in ("csv", "jsonl") and "--from" not in words:
        words.append("--from=lines")
    path = bench.inputs.path(case.input)
    run = partial(call, words, path) if case.input == "pipe" else partial(call, [*words, str(path)])
    if case.total:
        run.args[0].append("--stats")
    total = re.compile(f"^{case.total}: ([0-9]+)", re.MULTILINE)
    return measure(run, lambda stats: int(total.findall(stats)[0]) if case.total else 0, bench.settings.patience)


def through_library(bench: Bench, case: Case, device: str) -> Timing:
    keys = [f"list={bench.keywords.resolve()}", f"text={bench.inputs.path('lines')}"]
    keys += [option for option in case.options if option.startswith("match=")]
    if rest := [option for option in case.options if option not in keys]:
        keys.append("options=" + ",".join(rest))
    keys += [f"offsets={case.offsets}"] if case.offsets else []
    out = bench.inputs.folder / "suite.tsv"
    words = [f"--job={case.library}", f"--device={'cuda-host' if device == 'cuda' else 'cpu'}", f"--out={out}"]
    words += ["--engine=auto", "--threads=0", "--size=1", "--runs=21", f"--patience={bench.settings.patience}"]
    call([bench.settings.suite, *words, str(bench.settings.corpus), " ".join(["breadth", *keys])])
    last = read_records(out)[-1]
    return last.seconds, last.total


@cache
def column_of(inputs: Inputs) -> Any:
    import pyarrow as pa  # here, as the other routes need only the standard library

    return pa.concat_arrays([pa.array(inputs.lines, pa.large_string())] * inputs.copies)


def through_python(bench: Bench, case: Case, device: str) -> Timing:
    from python_jobs import JOBS

    import kwscan

    pairs = (option.partition("=") for option in [*case.options, f"device={device}"])
    options: dict[str, Any] = {name.replace("-", "_"): value or True for name, _, value in pairs}
    terms = kwscan.Dictionary(filter(None, read_lines(bench.keywords)), **options)
    job, total = JOBS[case.python]
    scan = partial(job, terms, column_of(bench.inputs))
    scan()
    return measure(scan, total if case.total else lambda _: 0, bench.settings.patience)


ROUTES: dict[str, Callable[[Bench, Case, str], Timing]] = {
    "command": through_command,
    "library": through_library,
    "python": through_python,
}


def run_case(bench: Bench, case: Case, record: Record, answers: dict[Any, int]) -> None:
    try:
        record.seconds, record.total = ROUTES[record.engine](bench, case, record.device)
    except (ChildProcessError, TypeError, ValueError) as error:
        print(f"breadth: {record.workload}, {record.engine}, {record.device}: {error}", file=sys.stderr)
        record.check = "FAILED"
        return
    record.gb_per_s = record.bytes / record.seconds / 1e9
    key = (case.total, *case.options, case.offsets)
    if case.total and key in answers:
        record.check = "agreed" if answers[key] == record.total else "WRONG"
    answers.setdefault(key, record.total)


def run_table(title: str, bench: Bench, cases: list[Case]) -> list[Record]:
    columns = list(itertools.product(bench.settings.routes, bench.settings.devices))
    print(f"\n{title:16} {'total':>10}", *(f"{route + ' ' + device:>17}" for route, device in columns))
    records: list[Record] = []
    answers: dict[Any, int] = {}
    first: dict[tuple[str, str], float] = {}
    for case in cases:
        cells, start = [], len(records)
        for route, device in columns:
            if not getattr(case, route):
                cells.append("")
                continue
            record = Record(f"{title}/{case.name}", device, "breadth", route, "unchecked", bytes=bench.inputs.size)
            run_case(bench, case, record, answers)
            records.append(record)
            base = first.setdefault((route, device), record.seconds) or record.seconds
            cells.append(record.check if record.void else f"{record.seconds * 1e3:.3f} {record.seconds / base:5.1f}")
        if any(cells):
            print(f"{case.name:16} {records[start].total or '':>10}", *(f"{cell:>17}" for cell in cells), flush=True)
    column_of.cache_clear()
    return records


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    words = partial(str.split, sep=",")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("cases", nargs="*", default=["*"], help="names or shell patterns")
    parser.add_argument("--pairs", type=words, help="names in the plan, parted by commas as the next three are")
    parser.add_argument("--sizes", type=words, default="1K,10M,1G", help="of the text")
    parser.add_argument("--routes", type=words, default=",".join(ROUTES), help="python needs kwscan on its path")
    parser.add_argument("--devices", type=words, default="cpu", help="cpu, cuda or both")
    parser.add_argument("--plan", type=Path, default=Path(__file__).with_suffix(".toml"), help="the cases")
    parser.add_argument("--kwscan", default=str(BUILD / "kwscan"), help="the command")
    parser.add_argument("--suite", default=str(BUILD / "tools/bench/kwscan-suite"), help="which calls the library")
    parser.add_argument("--patience", type=float, default=0.2, help="repeat each case for this many seconds")
    parser.add_argument("--out", type=Path, help="append every measurement to this TSV file")
    settings = parser.parse_intermixed_args()
    if not set(settings.routes) <= set(ROUTES):
        parser.error(f"the routes are {', '.join(ROUTES)}")
    return settings


def main() -> int:
    settings = parse_settings()
    plan = tomllib.loads(settings.plan.read_text(encoding="utf-8"))
    named = (name for name in plan["cases"] if any(fnmatch.fnmatch(name, pattern) for pattern in settings.cases))
    cases = [Case(name, **plan["cases"][name]) for name in named]
    records: list[Record] = []
    for pair, size in itertools.product(settings.pairs or plan["pairs"], settings.sizes):
        list_name, text_name = plan["pairs"][pair]
        keywords, text = settings.corpus / "lists" / list_name, settings.corpus / "text" / text_name
        if not settings.pairs and not (keywords.exists() and text.exists()):
            continue
        lines = [line.removesuffix("\r") for line in read_lines(text)]
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(keywords, Inputs(lines, amount(size), Path(scratch), settings.kwscan), settings)
            table = run_table(f"{pair}-{size}", bench, [case for case in cases if amount(size) <= amount(case.largest)])
        records += table
        if settings.out:
            append_records(settings.out, table)
    return int(not records or any(record.void for record in records))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, KeyError, ValueError) as error:
        sys.exit(f"breadth: {error}")
