"""The TSV file of measurements that kwscan-suite and commands.py append to."""

import csv
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any


@dataclass
class Record:
    workload: str
    device: str
    job: str
    engine: str
    check: str
    gb_per_s: float = 0
    seconds: float = 0
    runs: int = 0
    bytes: int = 0
    rows: int = 0
    keywords: int = 0
    total: int = 0
    ran: str = ""

    @property
    def void(self) -> bool:
        return self.check in ("WRONG", "FAILED")


def read_tsv(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def read_records(path: Path) -> list[Record]:
    kinds: dict[str, Any] = {field.name: field.type for field in fields(Record)}
    return [Record(**{key: kinds[key](value) for key, value in row.items() if value}) for row in read_tsv(path)]


def append_records(path: Path, records: list[Record]) -> None:
    with path.open("a", newline="") as out:
        table = csv.writer(out, delimiter="\t", lineterminator="\n")
        if not out.tell():
            table.writerow(field.name for field in fields(Record))
        table.writerows(map(astuple, records))
