"""Running the command, and the data and naive results that its tests share."""

import csv
import io
import json
import os
import random
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ.get("KWSCAN", ROOT / "build" / "kwscan"))
DEVICE = os.environ.get("KWSCAN_DEVICE")

KEYWORDS = ["ab", "abc", "bc", "é", 'a"b', "c,a", "b\\a", "世界", "😀", "12", "never"]
PIECES = [*"aabbcc  ,é12", '"', "\\", "世界", "😀", "\t", "x"]
# Ways to cut the work, which must all give the same output.
CUTS = [
    ["--threads", "1"],
    ["--threads", "4", "--batch-size", "1"],
    ["--threads", "3", "--batch-size", "97"],
    ["--threads", "8", "--batch-size", "4K"],
]

Word = str | bytes


def command_line(*words: Word) -> list[Word]:
    scans = words and words[0] in ("find", "grep", "count", "redact")
    return [PROGRAM, *words[:1], *(["--device", DEVICE] if DEVICE and scans else []), *words[1:]]


def run(*words: Word, stdin: Word = b"", status: int | None = 0) -> subprocess.CompletedProcess[bytes]:
    data = stdin.encode() if isinstance(stdin, str) else stdin
    result = subprocess.run(command_line(*words), input=data, capture_output=True, timeout=120)
    assert status is None or result.returncode == status, result.stderr.decode(errors="replace")
    return result


def output(*words: Word, stdin: Word = b"", status: int = 0) -> str:
    """What a run writes, given that it has nothing to say on standard error."""
    result = run(*words, stdin=stdin, status=status)
    assert result.stderr == b""
    return result.stdout.decode(errors="surrogateescape")


def table(*words: Word, stdin: Word = b"") -> list[dict[str, Any]]:
    return [json.loads(line) for line in output(*words, "--to", "jsonl", stdin=stdin).split("\n")[:-1]]


def refusal(*words: Word, stdin: Word = b"") -> str:
    """The one line that a failed run gives."""
    message = run(*words, stdin=stdin, status=2).stderr.decode()
    assert message.startswith("kwscan: ") and message.count("\n") == 1, message
    return message


def save(name: str, data: Word) -> str:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def load(name: str) -> str:
    return Path(name).read_bytes().decode()


def each(option: str, values: Sequence[Word]) -> list[Word]:
    return [word for value in values for word in (option, value)]


def naive_events(row: str, keywords: Sequence[str] = KEYWORDS) -> list[tuple[int, int, int]]:
    """(start, end, keyword_id) in characters."""
    return sorted(
        (start, start + len(keyword), number)
        for number, keyword in enumerate(keywords)
        for start in range(len(row))
        if row.startswith(keyword, start)
    )


class Dataset:
    """Random records in a file. `records` has the first line, the source text and the rows by column of each."""

    def __init__(self, kind: str, seed: int = 0, count: int = 300) -> None:
        self.kind = kind
        self.header = "first,second\r\n" if kind == "csv" else ""
        self.records: list[tuple[int, str, dict[Any, str]]] = []
        chance = random.Random(seed)
        pieces = PIECES if kind == "txt" else [*PIECES, "\n"]
        text = self.header
        for _ in range(count):
            first, second = ("".join(chance.choices(pieces, k=chance.choice([0, 1, 3, 20]))) for _ in range(2))
            rows: dict[Any, str] = {None: first} if kind == "txt" else {"first": first, "second": second}
            source = self.source_of(rows, chance)
            self.records.append((text.count("\n") + 1, source, rows))
            text += source + ("\n" if kind != "txt" and chance.random() < 0.1 else "")
        self.text = text
        self.name = save(f"data{seed}.{kind}", text)

    def source_of(self, rows: dict[Any, str], chance: random.Random) -> str:
        if self.kind == "txt":
            return rows[None] + chance.choice(["\n", "\r\n"])
        if self.kind == "jsonl":
            return json.dumps(rows, ensure_ascii=chance.random() < 0.5) + "\n"
        line = io.StringIO()
        csv.writer(line).writerow(rows.values())
        return line.getvalue()

    def events(self) -> Iterator[dict[str, Any]]:
        for number, (line, _, rows) in enumerate(self.records):
            for column, row in rows.items():
                for start, end, keyword_id in naive_events(row):
                    yield {
                        "file": self.name,
                        "line": line,
                        "row": number,
                        "column": column,
                        "start": len(row[:start].encode()),
                        "end": len(row[:end].encode()),
                        "keyword_id": keyword_id,
                        "keyword": KEYWORDS[keyword_id],
                        "label": "keyword",
                        "match": row[start:end],
                    }

    def sources(self, matching: bool) -> list[str]:
        return [source for _, source, rows in self.records if any(map(naive_events, rows.values())) == matching]


KINDS = ["txt", "csv", "jsonl"]
ALL_KEYWORDS = each("-e", KEYWORDS)
