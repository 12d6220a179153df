"""Results: Arrow data in host or GPU memory, which other libraries take without a copy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar, NoReturn, Self

from kwscan import _native

OK, OVERFLOW, SKIPPED = 0, 1, 2
"""The codes of rows in BoundedEvents."""

ON_HOST = -1
_WHOLE_TABLE = -1
_DLPACK_CPU, _DLPACK_CUDA = 1, 2
_SHOWN = 6
_ROWS_AT_ONCE = 4096


class _ArrowData:
    __slots__ = ("_device", "_index", "_length", "_result")

    def __init__(self, scanned: _native._Scanned, index: int = _WHOLE_TABLE) -> None:
        self._result, self._length, self._device = scanned
        self._index = index

    def __len__(self) -> int:
        return self._length

    @property
    def device(self) -> str:
        """Where the data is: "cpu" or "cuda:N"."""
        return "cpu" if self._device == ON_HOST else f"cuda:{self._device}"

    def to_host(self) -> Self:
        """The same data in host memory: a copy if it is on a GPU."""
        if self._device == ON_HOST:
            return self
        return type(self)((_native.to_host(self._result), self._length, ON_HOST), self._index)

    def _read(self, first: int, end: int) -> list[Any]:
        raise NotImplementedError

    def to_pylist(self) -> list[Any]:
        """The rows as Python objects."""
        return self.to_host()._read(0, self._length)

    def __iter__(self) -> Iterator[Any]:
        on_host = self.to_host()
        for first in range(0, self._length, _ROWS_AT_ONCE):
            yield from on_host._read(first, min(first + _ROWS_AT_ONCE, self._length))

    def __repr__(self) -> str:
        about = f"kwscan.{type(self).__name__} of {self._length} on {self.device}"
        if self._device != ON_HOST:
            return f"<{about}>"
        shown = ", ".join(map(repr, self._read(0, min(self._length, _SHOWN))))
        return f"<{about}: [{shown}{', ...' if self._length > _SHOWN else ''}]>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a result cannot be pickled: convert it with to_pylist() or to a pyarrow array or table")

    # The two plain Arrow protocols promise host memory, so data on a GPU is copied for them.
    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        result = _native.to_host(self._result)
        return _native.export_schema(result, self._index), _native.export_array(result, self._index)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.export_stream(_native.to_host(self._result), self._index)

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[object, object]:
        if unknown := [name for name, value in options.items() if value is not None]:
            raise NotImplementedError(f"unknown options {unknown}")
        result = self._result
        return _native.export_schema(result, self._index), _native.export_device_array(result, self._index)


class Column(_ArrowData):
    """One column of results. pyarrow, Polars, NumPy, CuPy and PyTorch take it, and it reads like a list."""

    __slots__ = ()

    def _read(self, first: int, end: int) -> list[Any]:
        return _native.read_values(self._result, self._index, first, end)

    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(self._length)[index]
        if isinstance(chosen, int):
            return self.to_host()._read(chosen, chosen + 1)[0]
        if not chosen:
            return []
        low, high = sorted((chosen[0], chosen[-1]))
        return self.to_host()._read(low, high + 1)[:: chosen.step]

    def __eq__(self, other: object) -> bool:
        return self.to_pylist() == list(other) if isinstance(other, list | Column) else NotImplemented

    def __bool__(self) -> bool:
        raise TypeError("a column is neither true nor false: use any(), all() or len()")

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_CPU, 0) if self._device == ON_HOST else (_DLPACK_CUDA, self._device)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: object = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Lends the values, which are complete and so ready on any stream. A mask becomes one bool a row, with False
        for null."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a column is only lent where it is: use to_host(), or copy the array made from it")
        if _native.describe_column(self._result, self._index)[0] == "b":
            return _native.export_tensor(_native.widen_bits(self._result), 0)
        return _native.export_tensor(self._result, self._index)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        arrow_format, has_nulls = _native.describe_column(self._result, self._index)
        if has_nulls or arrow_format in "UZ":
            values = numpy.array(self.to_pylist(), dtype=object)
        else:
            values = numpy.from_dlpack(self.to_host())
        return values.astype(dtype or values.dtype, copy=bool(copy))


class _Table(_ArrowData):
    __slots__ = ()
    column_names: ClassVar[tuple[str, ...]]

    def __getitem__(self, name: str) -> Column:
        if name not in self.column_names:
            raise KeyError(f"no column {name!r}: there are {', '.join(self.column_names)}")
        return Column((self._result, self._length, self._device), self.column_names.index(name))

    def _read(self, first: int, end: int) -> list[Any]:
        columns = [self[name]._read(first, end) for name in self.column_names]
        return [dict(zip(self.column_names, values, strict=True)) for values in zip(*columns, strict=True)]

    def to_pydict(self) -> dict[str, list[Any]]:
        """The columns as Python lists."""
        on_host = self.to_host()
        return {name: on_host[name].to_pylist() for name in self.column_names}

    @property
    def keyword_id(self) -> Column:
        """Each match's keyword, by its place in the dictionary."""
        return self["keyword_id"]

    @property
    def start(self) -> Column:
        """Where in its row each match starts."""
        return self["start"]

    @property
    def end(self) -> Column:
        """Where in its row each match ends, so that the match is `row[start:end]`."""
        return self["end"]


class Events(_Table):
    """A table with a line for each match, ordered by row, start, end and keyword_id.

    `pyarrow.table(events)`, `polars.DataFrame(events)` and DuckDB take it.
    """

    __slots__ = ()
    column_names = ("row", "keyword_id", "start", "end")

    @property
    def row(self) -> Column:
        """Each match's row, from 0."""
        return self["row"]


class BoundedEvents(_Table):
    """A table with a line for each row. `keyword_id`, `start` and `end` hold `capacity` slots for each: the row's
    first events, in order, and then -1."""

    __slots__ = ()
    column_names = ("count", "code", "keyword_id", "start", "end")

    @property
    def count(self) -> Column:
        """Each row's true number of events, which may exceed the capacity."""
        return self["count"]

    @property
    def code(self) -> Column:
        """For each row, kwscan.OK, OVERFLOW, or SKIPPED if it is null."""
        return self["code"]
