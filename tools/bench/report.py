#!/usr/bin/env python3
"""Turns a TSV file of measurements into results.md and SVG charts, in the same folder."""

import argparse
import math
import sys
from pathlib import Path
from statistics import geometric_mean

from charts import Speeds, dot_chart, line_chart
from records import Record, read_records

LATENCY_BYTES = 1 << 20
SWEEPS = {"keywords": "keywords", "rows": "bytes a row", "spacing": "bytes between planted keywords"}

# A table is one group of workloads on one device and job: its records by workload, then by engine.
Table = dict[str, dict[str, Record]]


def make_tables(records: list[Record]) -> dict[tuple[str, str, str], Table]:
    """Of two measurements of the same thing, the later stands."""
    tables: dict[tuple[str, str, str], Table] = {}
    for record in records:
        group, _, name = record.workload.rpartition("/")
        table = tables.setdefault((group or "corpus", record.device, record.job), {})
        table.setdefault(name, {})[record.engine] = record
    return tables


def speeds(table: Table) -> Speeds:
    return {
        name: {engine: record.gb_per_s for engine, record in row.items() if record.gb_per_s and not record.void}
        for name, row in table.items()
    }


def means(table: Table) -> dict[str, float]:
    """For the engines that ran every workload."""
    rows = list(speeds(table).values())
    complete = [engine for engine in rows[0] if all(engine in row for row in rows)]
    return {engine: geometric_mean(row[engine] for row in rows) for engine in complete} if len(rows) > 1 else {}


def figure(value: float) -> str:
    """Three significant digits, or all those before the point."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}" if value > 0 else "0"


def cell(record: Record | None) -> str:
    if record is None or record.void:
        return record.check if record else ""
    if record.job == "compile":
        return f"{figure(record.seconds * 1e3)} ms, {figure(record.bytes / 1e6)} MB"
    if record.bytes < LATENCY_BYTES:
        return f"{figure(record.seconds * 1e6)} µs"
    return {"timeout": "<", "differs": "~"}.get(record.check, "") + figure(record.gb_per_s)


def markdown(table: Table) -> str:
    engines = list(dict.fromkeys(engine for row in table.values() for engine in row))
    lines = [["workload", *engines], ["---", *["--:"] * len(engines)]]
    lines += [[name, *(cell(row.get(engine)) for engine in engines)] for name, row in table.items()]
    if (mean := means(table)) and all(r.bytes >= LATENCY_BYTES for row in table.values() for r in row.values()):
        lines.append(["geometric mean", *(figure(mean[engine]) if engine in mean else "" for engine in engines)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def chart(group: str, device: str, job: str, table: Table, machine: str) -> str | None:
    if job != "find" or not any(speeds(table).values()):
        return None
    title = f"Complete events, GB/s, {machine or device}"
    if group == "corpus":
        return dot_chart(title, speeds(table) | ({"geometric mean": mean} if (mean := means(table)) else {}))
    return line_chart(title, SWEEPS[group], speeds(table)) if group in SWEEPS else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("--gpu", default="", help="the card's name, for the titles of its charts")
    options = parser.parse_args()
    folder = options.measurements.parent
    page = (
        "# Results\n\nGB/s where no unit is given. `<` marks a command that timed out, and `~` a count that differs.\n"
    )
    for (group, device, job), table in make_tables(read_records(options.measurements)).items():
        page += f"\n## {group}: {job}, {device}\n\n{markdown(table)}"
        if drawing := chart(group, device, job, table, options.gpu if device == "cuda" else ""):
            (folder / f"{group}-{device}.svg").write_text(drawing, encoding="utf-8")
            page += f"\n![{group} on {device}]({group}-{device}.svg)\n"
    (folder / "results.md").write_text(page, encoding="utf-8")
    print(f"wrote {folder / 'results.md'}")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"report: {error}")
