#!/usr/bin/env python3
"""Builds the benchmark corpus of corpus.toml from Debian's packages, which it downloads but does not install."""

import argparse
import gzip
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

TEXT_BYTES = 4_000_000


def unpack(package: str, scratch: Path) -> Path:
    folder = scratch / package
    if not folder.exists():
        subprocess.run(["apt-get", "download", "-qq", "-oAPT::Sandbox::User=root", package], cwd=scratch, check=True)
        subprocess.run(["dpkg-deb", "--extract", next(scratch.glob(f"{package}_*.deb")), folder], check=True)
    return folder


def read_member(path: Path) -> bytes:
    data = path.read_bytes()
    return gzip.decompress(data) if path.suffix in (".gz", ".dz") else data


def make_lines(entry: dict[str, Any], scratch: Path) -> list[bytes]:
    if "lines" in entry:
        return [line.encode() for line in entry["lines"]]
    members = sorted(path for path in unpack(entry["package"], scratch).glob(entry["members"]) if path.is_file())
    data = b"\n".join(map(read_member, members)).replace(b"\r", b"")
    lines: list[bytes] = (
        re.findall(entry["find"].encode(), data, re.MULTILINE) if "find" in entry else data.split(b"\n")
    )
    if not any(lines):
        sys.exit(f"make_corpus: this version of {entry['package']} has nothing of use in {entry['members']}")
    if "wrap" in entry:
        data = b"".join(lines)
        lines = [data[at : at + entry["wrap"]] for at in range(0, len(data), entry["wrap"])]
    return lines


def make_text(entry: dict[str, Any], scratch: Path) -> bytes:
    text = b"\n".join(make_lines(entry, scratch)) + b"\n"
    return text[: text.rindex(b"\n", 0, TEXT_BYTES) + 1]


def make_list(entry: dict[str, Any], scratch: Path) -> bytes:
    keywords = list(dict.fromkeys(filter(None, (line.strip() for line in make_lines(entry, scratch)))))
    count = min(entry.get("keep", len(keywords)), len(keywords))
    return b"".join(keywords[index * len(keywords) // count] + b"\n" for index in range(count))


def count_matches(keywords: set[bytes], text: bytes) -> tuple[int, int]:
    """Every occurrence, and the leftmost-longest ones, by a method too plain to share a fault with the engines."""
    shortest = min(map(len, keywords))
    prefixes = {keyword[:length] for keyword in keywords for length in range(shortest, len(keyword) + 1)}
    events = leftmost = free_from = 0
    for start in range(len(text)):
        end, longest_end = start + shortest, 0
        while end <= len(text) and (piece := text[start:end]) in prefixes:
            if piece in keywords:
                events, longest_end = events + 1, end
            end += 1
        if longest_end and start >= free_from:
            leftmost, free_from = leftmost + 1, longest_end
    return events, leftmost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write text/, lists/ and workloads.tsv")
    folder = parser.parse_args().folder
    manifest = tomllib.loads(Path(__file__).with_name("corpus.toml").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        for kind, make in (("text", make_text), ("lists", make_list)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            for name, entry in manifest[kind].items():
                size = (folder / kind / name).write_bytes(make(entry, Path(scratch)))
                print(f"{kind}/{name}: {size:,} bytes", flush=True)
    table = "name\tlist\ttext\tevents\tleftmost_longest\n"
    for name, (list_name, text_name) in manifest["workloads"].items():
        keywords = set((folder / "lists" / list_name).read_bytes().splitlines())
        events, leftmost = count_matches(keywords, (folder / "text" / text_name).read_bytes())
        print(f"{name}: {len(keywords):,} keywords, {events:,} events", flush=True)
        table += f"{name}\t{list_name}\t{text_name}\t{events}\t{leftmost}\n"
    (folder / "workloads.tsv").write_text(table)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"make_corpus: {error}")
