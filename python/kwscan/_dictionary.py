"""Dictionaries, and the scans that they offer."""

from __future__ import annotations

import functools
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, overload

from kwscan import _native
from kwscan._results import ON_HOST, BoundedEvents, Column, Events
from kwscan._rows import Rows, answer_like, import_rows, is_missing

Boundary: TypeAlias = Literal["word", "word-start", "row", "domain"]
Match: TypeAlias = Literal["all", "leftmost-longest", "leftmost-first"]
Engine: TypeAlias = Literal["auto", "ac", "pfac", "filter"]
Offsets: TypeAlias = Literal["bytes", "chars"]

# In the order of the C library's enumerations.
_MATCHES = ("all", "leftmost-longest", "leftmost-first")
_ENGINES = ("auto", "ac", "pfac", "filter")
_DEVICES = ("auto", "cpu", "cuda")
_OFFSETS = ("bytes", "chars")


class ScanOptions(TypedDict, total=False):
    """How to scan. None of these changes a result."""

    device: str
    """"auto", "cpu", "cuda" or "cuda:N". Rows that are on a GPU are scanned there."""
    engine: Engine
    threads: int | None
    """The most threads for one call. None is as many as the process may use."""


def _choose(option: str, value: object, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def _scanner_settings(rows_device: int, options: ScanOptions) -> tuple[int, int, int, int]:
    if unknown := options.keys() - ScanOptions.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    device, threads = options.get("device", "auto"), options.get("threads")
    parsed = re.fullmatch(r"auto|cpu|cuda(?::([0-9]{1,4}))?", str(device))
    if not parsed:
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    index = int(parsed[1] or max(rows_device, 0))
    if rows_device != ON_HOST and (device == "cpu" or index != rows_device):
        raise ValueError(f"the rows are on cuda:{rows_device}, but device is {device!r}")
    if threads is not None and (not hasattr(threads, "__index__") or not 0 < threads < 2**31):
        raise ValueError(f"threads must be a whole number from 1, or None, not {threads!r}")
    engine = _choose("engine", options.get("engine", "auto"), _ENGINES)
    return _DEVICES.index(parsed[0].partition(":")[0]), index, engine, threads or 0


def _as_list(name: str, values: Any, length: int | None = None) -> list[Any]:
    if isinstance(values, (str, bytes)):
        raise TypeError(f"{name} must be a list, not one {type(values).__name__}")
    if isinstance(values, Mapping):
        raise TypeError(f"{name} must be a list, not a mapping: give its keys() as keywords and its values() as labels")
    listed: list[Any] = values.to_pylist() if hasattr(values, "to_pylist") else list(values)
    if length is not None and len(listed) != length:
        raise ValueError(f"there are {length} keywords but {len(listed)} {name}")
    return listed


def _parse_labels(labels: Any, count: int) -> str | list[Any]:
    if labels is None or isinstance(labels, str):
        return "keyword" if labels is None else labels
    return [str(label) if hasattr(label, "__index__") else label for label in _as_list("labels", labels, count)]


def _parse_own_options(options: list[Any], shared: int) -> list[int]:
    flags = {None: shared, "": shared}
    for index, words in enumerate(options):
        if words not in flags:
            try:
                flags[words] = shared if is_missing(words) else _native.parse_options(words)
            except (ValueError, TypeError) as error:
                raise type(error)(f"the options of keyword {index}: {error}") from None
    return [flags[words] for words in options]


def _as_text(keyword: bytes) -> str | bytes:
    try:
        return keyword.decode()
    except UnicodeDecodeError:
        return keyword


class Dictionary:
    """Keywords, compiled once. Any number of threads may scan with one dictionary, and it can be pickled.

    Args:
        keywords: str or bytes. A keyword's id is its place here, from 0.
        labels: one label for all the keywords, or one for each, as str or int. The default is "keyword".
        ignore_case: Unicode simple case folding.
        normalize: NFKC_Casefold, so that case, width, ligatures and invisible characters stop mattering.
        strip_accents: "cafe" finds "café".
        collapse_space: a run of white space equals one space.
        wildcard: "?" in a keyword stands for one character.
        regex: keywords are POSIX extended regular expressions, each with the matches that `grep -oE` gives.
        boundary: where a match may start and end.
        options: for each keyword, None or words such as "ignore-case boundary=word", in place of the seven above.
        allow: phrases. A match that lies wholly inside a match of one of them is dropped.
        match: "all" reports overlapping matches too. The other two choose among them.
        scan_options: `device`, `engine` and `threads`, for the scans that don't give their own.

    Each scan takes its rows as a list of str or bytes, a pandas or Polars series, Arrow data on the host or a GPU, a
    (bytes, offsets) pair of arrays, or one str or bytes. A scan releases the GIL.
    """

    def __init__(
        self,
        keywords: Iterable[str | bytes],
        labels: str | Iterable[str | int] | None = None,
        *,
        ignore_case: bool = False,
        normalize: bool = False,
        strip_accents: bool = False,
        collapse_space: bool = False,
        wildcard: bool = False,
        regex: bool = False,
        boundary: Boundary | None = None,
        options: Iterable[str | None] | None = None,
        allow: Iterable[str | bytes] = (),
        match: Match = "all",
        **scan_options: Unpack[ScanOptions],
    ) -> None:
        switches = {
            "ignore-case": ignore_case,
            "normalize": normalize,
            "strip-accents": strip_accents,
            "collapse-space": collapse_space,
            "wildcard": wildcard,
            "regex": regex,
            f"boundary={boundary}": boundary is not None,
        }
        shared = _native.parse_options(" ".join(word for word, is_on in switches.items() if is_on))
        listed = _as_list("keywords", keywords)
        if isinstance(keywords, set | frozenset) and not (options is None and isinstance(labels, str | None)):
            raise TypeError("keywords must be a list to have labels or options of their own: a set has no order")
        own = shared if options is None else _parse_own_options(_as_list("options", options, len(listed)), shared)
        compiled = _native.compile(
            listed,
            _parse_labels(labels, len(listed)),
            own,
            _as_list("allow", allow),
            shared,
            _choose("match", match, _MATCHES),
        )
        self._open(compiled, scan_options)
        idle, first = _native.idle_keywords(compiled)
        if idle:
            others = f" (as do {idle - 1} more)" if idle > 1 else ""
            warnings.warn(f"keyword {first} is empty or folds to nothing{others}, and never matches", stacklevel=2)

    def _open(self, compiled: _native._Dictionary, scan_options: ScanOptions) -> None:
        _scanner_settings(ON_HOST, scan_options)
        self._compiled = compiled
        self._scan_options = scan_options
        self._idle_scanners: dict[object, list[_native._Scanner]] = {}

    def _scan(
        self,
        job: str,
        rows: Rows,
        options: ScanOptions,
        offsets: Offsets | None = None,
        capacity: int = 0,
        text: str | None = None,
    ) -> _native._Scanned:
        source, is_text, device = import_rows(rows)
        in_characters = is_text if offsets is None else _choose("offsets", offsets, _OFFSETS)
        # A scanner serves one thread at a time. Taking one from a list, and putting it back, needs no lock.
        key = (device, *options.items()) if options else device
        try:
            scanner = self._idle_scanners[key].pop()
        except LookupError:
            scanner = _native.new_scanner(self._compiled, *_scanner_settings(device, self._scan_options | options))
            self._idle_scanners.setdefault(key, [])
        try:
            return _native.scan(scanner, source, job, in_characters, capacity, text)
        finally:
            self._idle_scanners[key].append(scanner)

    @overload
    def find(
        self, rows: Rows, *, capacity: None = None, offsets: Offsets | None = None, **options: Unpack[ScanOptions]
    ) -> Events: ...
    @overload
    def find(
        self, rows: Rows, *, capacity: int, offsets: Offsets | None = None, **options: Unpack[ScanOptions]
    ) -> BoundedEvents: ...
    def find(
        self, rows: Rows, *, capacity: int | None = None, offsets: Offsets | None = None, **options: Unpack[ScanOptions]
    ) -> Events | BoundedEvents:
        """Every match, or with `capacity`, each row's first few and its true count, in fixed memory.

        By default, offsets count characters for text, so that `row[start:end]` is the match, and bytes for binary.
        """
        if capacity is None:
            return Events(self._scan("find", rows, options, offsets))
        return BoundedEvents(self._scan("bounded", rows, options, offsets, capacity))

    def contains(self, rows: Rows, *, where: str | None = None, **options: Unpack[ScanOptions]) -> Any:
        """For each row, whether anything matches, or whether a rule on labels holds: "payment and not support".

        A null row gives null. The answer is a pandas or Polars series or a pyarrow array if the rows are, a bool for
        one string, and otherwise a Column.
        """
        if where is not None and not isinstance(where, str):
            raise TypeError(f"where must be str, not {type(where).__name__}")
        return answer_like(rows, self._scan("contains", rows, options, None, 0, where))

    @overload
    def count(self, rows: Rows, *, by: None = None, **options: Unpack[ScanOptions]) -> int: ...
    @overload
    def count(self, rows: Rows, *, by: Literal["keyword"], **options: Unpack[ScanOptions]) -> Column: ...
    @overload
    def count(self, rows: Rows, *, by: Literal["label"], **options: Unpack[ScanOptions]) -> dict[str, int]: ...
    @overload
    def count(self, rows: Rows, *, by: Literal["row"], **options: Unpack[ScanOptions]) -> Any: ...
    def count(self, rows: Rows, *, by: str | None = None, **options: Unpack[ScanOptions]) -> Any:
        """The number of matches: in all, for each keyword id, for each label, or for each row.

        Counts by row come in the form that `contains` gives, with 0 for a null row.
        """
        if by is None:
            return _native.read_values(_native.to_host(self._scan("count", rows, options)[0]), 0, 0, 1)[0]
        _choose("by", by, ("keyword", "label", "row"))
        if by == "row":
            return answer_like(rows, self._scan("count by row", rows, options))
        counts = self._scan("count by keyword", rows, options)
        if by == "keyword":
            return Column(counts, 0)
        totals = _native.sum_by_label(self._compiled, _native.to_host(counts[0]))
        return dict(zip(self._distinct_labels, totals, strict=True))

    def redact(self, rows: Rows, replacement: str = "[REDACTED]", **options: Unpack[ScanOptions]) -> Any:
        """The rows, with each run of overlapping matches replaced, in the form that `contains` gives.

        "{label}" in the replacement stands for the label of the run's longest match. The rows must be on the host.
        """
        if not isinstance(replacement, str):
            raise TypeError(f"replacement must be str, not {type(replacement).__name__}")
        return answer_like(rows, self._scan("redact", rows, options, None, 0, replacement))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a dictionary file, for `kwscan.load` and the command's -f. It appears only once it is complete."""
        os.stat(os.path.dirname(path) or ".")  # for Python's usual errors, such as FileNotFoundError
        _native.save(self._compiled, os.fsencode(path))

    @functools.cached_property
    def keywords(self) -> tuple[str | bytes, ...]:
        """The keywords by id: str, or bytes for one that is not UTF-8."""
        return tuple(_as_text(_native.keyword_at(self._compiled, index)[0]) for index in range(len(self)))

    @functools.cached_property
    def labels(self) -> tuple[str, ...]:
        """The keywords' labels, by keyword id."""
        decode = functools.cache(os.fsdecode)  # a default label comes from a file's name
        return tuple(decode(_native.keyword_at(self._compiled, index)[1]) for index in range(len(self)))

    @functools.cached_property
    def _distinct_labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.labels))

    def __len__(self) -> int:
        return _native.keyword_count(self._compiled)

    def __repr__(self) -> str:
        return f"<kwscan.Dictionary of {len(self)} keywords>"

    def __getstate__(self) -> tuple[bytes, ScanOptions]:
        return _native.to_bytes(self._compiled), self._scan_options

    def __setstate__(self, state: tuple[bytes, ScanOptions]) -> None:
        self._open(_native.from_bytes(state[0]), state[1])


def load(path: str | os.PathLike[str], **scan_options: Unpack[ScanOptions]) -> Dictionary:
    """Maps a file from `Dictionary.save` or `kwscan compile`. It carries its own match options."""
    os.stat(path)  # for Python's usual errors, such as FileNotFoundError
    dictionary = Dictionary.__new__(Dictionary)
    dictionary._open(_native.load(os.fsencode(path)), scan_options)
    return dictionary
