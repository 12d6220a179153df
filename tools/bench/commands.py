#!/usr/bin/env python3
"""Times whole commands that count matching lines: kwscan, ripgrep, ugrep and GNU grep, compiling included."""

import argparse
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from records import Record, append_records, read_tsv

JOBS = {"grep": ["-F"], "grep-iw": ["-F", "-i", "-w"], "grep-E": ["-E"]}
SHORTEST_TIMEOUT = 0.1
GREP = ["-a", "-c"]
KWSCAN = ["grep", "-c", "--list-format", "raw", "--from", "lines"]
OURS = {"kwscan": KWSCAN, "kwscan-cpu": [*KWSCAN, "--device", "cpu"], "kwscan-cuda": [*KWSCAN, "--device", "cuda"]}
PEERS = {
    "rg": ["rg", "--no-config", *GREP],
    "rg-ascii": ["rg", "--no-config", "--no-unicode", *GREP],
    "ugrep": ["ugrep", *GREP],
    "grep": ["grep", *GREP],
}


def amount(text: str) -> int:
    return int(text[:-1]) << 10 * ("KMG".index(text[-1]) + 1) if text[-1:] in ("K", "M", "G") else int(text)


def write_text(source: Path, target: Path, size: int) -> None:
    """Whole copies up to at least `size`, or the lines that begin within it."""
    text = source.read_bytes().removesuffix(b"\n") + b"\n"
    text = text[: text.index(b"\n", min(size, len(text)) - 1) + 1]
    with target.open("wb") as out:
        for _ in range(-(-size // len(text))):
            out.write(text)


def run_once(command: list[str], locale: str, timeout: float) -> tuple[float, int]:
    environment = {**os.environ, "LC_ALL": locale}
    start = time.perf_counter()
    # With a timeout, subprocess polls for the exit in sleeps that would swamp a short command.
    done = subprocess.run(["timeout", str(timeout), *command], capture_output=True, env=environment, check=False)
    seconds = time.perf_counter() - start
    if done.returncode == 124:
        raise TimeoutError
    if done.returncode not in (0, 1):
        raise ChildProcessError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200])
    return seconds, int(done.stdout or 0)


def time_command(record: Record, command: list[str], timeout: float, options: argparse.Namespace) -> None:
    locale = "C.UTF-8" if "-i" in JOBS[record.job] else "C"  # GNU grep is faster on bytes, but folds only ASCII there
    times: list[float] = []
    try:
        while len(times) < options.runs and sum(times) < options.patience:
            seconds, record.total = run_once(command, locale, timeout)
            times.append(seconds)
    except TimeoutError:
        if not times:
            record.check, times = "timeout", [timeout]
    except ChildProcessError as error:
        print(f"commands: {record.workload}, {record.engine}: {error}", file=sys.stderr)
        record.check = "FAILED"
        return
    record.seconds, record.runs = statistics.median(times), len(times)
    record.gb_per_s = record.bytes / record.seconds / 1e9


def judge(records: list[Record]) -> None:
    """Exact counts must be equal. The tools define words and case differently, so with -i -w they may differ."""
    counted = [record for record in records if record.check == "unchecked"]
    totals = [record.total for record in counted]
    for record in counted if len(counted) > 1 else []:
        agreed = 2 * totals.count(record.total) > len(totals)
        record.check = "agreed" if agreed else "differs" if "-i" in JOBS[record.job] else "WRONG"


def cell(record: Record) -> str:
    if record.check in ("WRONG", "FAILED"):
        return record.check
    return {"timeout": ">", "differs": "~"}.get(record.check, "") + f"{record.seconds * 1e3:.1f}"


def fastest_peer(records: list[Record]) -> float:
    """In seconds. If every peer was stopped, it is less than the true time."""
    return min((record.seconds for record in records if record.engine in PEERS and not record.void), default=math.inf)


def lead(records: list[Record]) -> float:
    """How many times faster the first tool is than the fastest peer."""
    return math.nan if records[0].void else fastest_peer(records) / records[0].seconds


def compare(name: str, keywords: Path, text: Path, job: str, options: argparse.Namespace) -> list[Record]:
    records: list[Record] = []
    for tool in options.tools:
        program = [options.kwscan, *OURS[tool]] if tool in OURS else PEERS[tool]
        beaten = math.inf if tool in OURS else max(options.race * fastest_peer(records), SHORTEST_TIMEOUT)
        records.append(Record(name, "command", job, tool, "unchecked", bytes=text.stat().st_size))
        flags = [flag for flag in JOBS[job] if (program[0], flag) != ("rg", "-E")]  # ripgrep's default
        command = [*program, *flags, "-f", str(keywords), str(text)]
        time_command(records[-1], command, min(options.timeout, beaten), options)
    judge(records)
    cells = (f"{cell(record):>11}" for record in records)
    print(f"{name:20} {job:8} {records[0].total:>10}", *cells, f"{lead(records):6.2f}", flush=True)
    return records


def expression_rows(corpus: Path) -> list[dict[str, str]]:
    """The suite's workloads that have only regular expressions, and the lines of a text that this corpus has."""
    here = Path(__file__).resolve().parent
    found = re.findall(r"^(\S+) +expressions=(\S+) text=(\S+) events=", (here / "workloads.txt").read_text(), re.M)
    return [
        {"name": name, "list": str(here / "expressions" / f"{stem}.txt"), "text": text}
        for name, stem, text in found
        if (corpus / "text" / text).exists()
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    installed = [name for name, command in PEERS.items() if shutil.which(command[0])]
    parser.add_argument("corpus", type=Path)
    parser.add_argument("workloads", nargs="*", help="names in CORPUS/workloads.tsv; all of them if none is given")
    parser.add_argument("--kwscan", default=str(Path(__file__).parents[2] / "build/kwscan"), help="the program")
    parser.add_argument("--tools", default=",".join(["kwscan", *installed]), help=f"of {', '.join(OURS | PEERS)}")
    parser.add_argument("--jobs", default="grep,grep-iw", help="plain and with -i -w; or grep-E, for regex/ workloads")
    parser.add_argument("--size", default="256M", help="of the text")
    parser.add_argument("--runs", type=int, default=5, help="the median is of this many")
    parser.add_argument("--patience", type=float, default=2, help="stop repeating after this many seconds")
    parser.add_argument("--timeout", type=float, default=30, help="seconds before a command is stopped")
    parser.add_argument("--race", type=float, default=1.2, help="stop a peer at this multiple of the best peer's time")
    parser.add_argument("--out", type=Path, help="append every measurement to this TSV file")
    options = parser.parse_intermixed_args()
    options.tools, options.jobs = options.tools.split(","), options.jobs.split(",")
    rows = expression_rows(options.corpus) if "grep-E" in options.jobs else read_tsv(options.corpus / "workloads.tsv")
    options.table = {row["name"]: row for row in rows}
    for names, known in ((options.tools, OURS | PEERS), (options.jobs, JOBS), (options.workloads, options.table)):
        if unknown := [name for name in names if name not in known]:
            parser.error(f"'{unknown[0]}' is not one of {', '.join(known)}")
    return options


def main() -> int:
    options = parse_options()
    print(f"{'milliseconds':20} {'job':8} {'lines':>10}", *(f"{tool:>11}" for tool in options.tools), f"{'lead':>6}")
    faulty = False
    leads: dict[str, list[float]] = {job: [] for job in options.jobs}
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "text")
        for name in options.workloads or options.table:
            keywords = options.corpus / "lists" / options.table[name]["list"]
            write_text(options.corpus / "text" / options.table[name]["text"], text, amount(options.size))
            for job in options.jobs:
                records = compare(f"{options.size}/{name}", keywords, text, job, options)
                faulty |= any(r.check == "WRONG" or (r.engine in OURS and r.check == "FAILED") for r in records)
                leads[job].append(lead(records))
                if options.out:
                    append_records(options.out, records)
    for job, ratios in leads.items():
        if all(map(math.isfinite, ratios)):
            print(f"{job}: the lead is {statistics.geometric_mean(ratios):.2f} on average, {min(ratios):.2f} at least")
    return int(faulty)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError) as error:
        sys.exit(f"commands: {error}")
