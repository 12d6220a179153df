"""One text in each form that the command reads, at one size."""

import csv
import gzip
import io
import itertools
import json
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path

LINES_A_FILE = 64
LINES_A_LONG_ROW = 10


class Inputs:
    """The text is its first lines, or whole copies of it, up to at least `size` bytes. Forms are written on demand."""

    def __init__(self, lines: list[str], size: int, folder: Path, kwscan: str) -> None:
        ends = list(itertools.accumulate(len(line.encode()) + 1 for line in lines))
        count = next((count for count, end in enumerate(ends, 1) if end >= size), len(lines))
        self.lines, self.copies = lines[:count], -(-size // ends[count - 1])
        self.size = ends[count - 1] * self.copies
        self.folder, self.kwscan = folder, kwscan
        self.path = cache(self._write)

    def _write(self, form: str) -> Path:
        text = joined(self.lines)
        match form:
            case "lines":
                return self._repeat("text.txt", text)
            case "pipe":
                return self.path("lines")
            case "gzip":
                return self._repeat("text.gz", gzip.compress(text, 1))
            case "zstd":
                return self._repeat("text.zst", self._zstd(text))
            case "utf-16":
                return self._repeat("utf-16.txt", text.decode().encode("utf-16-le"), b"\xff\xfe")
            case "long-rows":
                return self._repeat("long.txt", joined(map(" ".join, in_groups(self.lines, LINES_A_LONG_ROW))))
            case "csv":
                table = io.StringIO()
                csv.writer(table).writerows(enumerate(self.lines))
                return self._repeat("text.csv", table.getvalue().encode(), b"id,text\r\n")
            case "jsonl":
                records = (json.dumps({"id": number, "text": line}) for number, line in enumerate(self.lines))
                return self._repeat("text.jsonl", joined(records))
            case "folder":
                return self._scatter()
        raise ValueError(f"there is no input form '{form}'")

    def _repeat(self, name: str, unit: bytes, head: bytes = b"") -> Path:
        with (self.folder / name).open("wb") as out:
            out.writelines([head, *[unit] * self.copies])
        return self.folder / name

    def _zstd(self, text: bytes) -> bytes:
        """Python has no zstd, but a redaction that finds nothing is a copy."""
        unit = self.folder / "unit.zst"
        copy = [self.kwscan, "redact", "-e", "\n\n", "--from", "lines", "--out", str(unit)]
        subprocess.run(copy, input=text, check=True, stderr=subprocess.DEVNULL)
        return unit.read_bytes()

    def _scatter(self) -> Path:
        files = list(map(joined, in_groups(self.lines, LINES_A_FILE)))
        for copy in range(self.copies):
            folder = self.folder / "files" / str(copy)
            folder.mkdir(parents=True)
            for number, text in enumerate(files):
                (folder / str(number)).write_bytes(text)
        return self.folder / "files"


def joined(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def in_groups(lines: list[str], count: int) -> list[list[str]]:
    return [lines[first : first + count] for first in range(0, len(lines), count)]
