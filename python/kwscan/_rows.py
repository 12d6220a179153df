"""Taking rows from other libraries, and answering in their own types. No library is imported that isn't in use."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any, Protocol, TypeAlias

from kwscan import _native
from kwscan._results import Column

_DLPACK_GPUS = (2, 13)  # CUDA's device and managed memory
_NARROW_TYPES = ("string", "binary", "string_view", "binary_view")
_DEFAULT_STREAM = 1  # DLPack's number for CUDA's default stream, on which we scan


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


class ArrowDeviceArray(Protocol):
    def __arrow_c_device_array__(self, requested_schema: Any = None) -> Any: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Rows: TypeAlias = (
    str
    | bytes
    | Iterable[str | None]
    | Iterable[bytes | None]
    | ArrowArray
    | ArrowDeviceArray
    | ArrowStream
    | tuple[Any, Any]
)


@functools.cache
def _types_of(module: ModuleType, names: tuple[str, ...]) -> tuple[type, ...]:
    return tuple(getattr(module, name) for name in names)


def _is_from(rows: object, library: str, *type_names: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(rows, _types_of(module, type_names))


def is_missing(value: object) -> bool:
    """NaN and NA, which pandas leaves in the lists and arrays that it makes of a column with gaps."""
    return math.isnan(value) if isinstance(value, float) else value is getattr(sys.modules.get("pandas"), "NA", None)


def _is_pair(rows: Any) -> bool:
    return (
        len(rows) == 2 and rows[1] is not None and not isinstance(rows[1], str | bytes) and hasattr(rows[1], "__len__")
    )


def _lend_array(array: Any) -> object:
    if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in _DLPACK_GPUS:
        return array.__dlpack__(stream=_DEFAULT_STREAM)  # the lender makes that stream wait for its own
    try:
        return memoryview(array)
    except TypeError:
        if not hasattr(array, "__dlpack__"):
            raise TypeError(f"a (bytes, offsets) pair takes arrays, not {type(array).__name__}") from None
    return array.__dlpack__()


def _decode_categories(rows: Any) -> Any:
    if _is_from(rows, "pyarrow", "Array", "ChunkedArray") and _is_from(rows.type, "pyarrow", "DictionaryType"):
        return rows.cast(rows.type.value_type)
    if _is_from(rows, "polars", "Series") and _is_from(rows.dtype, "polars", "Categorical", "Enum"):
        return rows.cast(str)
    return rows


def import_rows(rows: Any) -> _native._Rows:
    if type(rows) is list:
        return _native.rows_from_iterable(rows, is_missing)
    if isinstance(rows, (str, bytes)):
        return _native.rows_from_value(rows)
    if isinstance(rows, bytearray):
        return _native.rows_from_value(bytes(rows))  # which no other thread can change
    if isinstance(rows, tuple) and _is_pair(rows):
        return _native.rows_from_pair((_lend_array(rows[0]), _lend_array(rows[1])))
    if _is_from(rows, "pandas", "Series", "Index"):
        rows = rows.array
    if _is_from(rows, "pandas.arrays", "ArrowExtensionArray"):
        rows = rows.__arrow_array__()
    elif _is_from(rows, "pandas.api.extensions", "ExtensionArray"):
        rows = sys.modules["numpy"].asarray(rows, dtype=object)
    rows = _decode_categories(rows)
    if hasattr(rows, "__arrow_c_device_array__"):
        return _native.rows_from_array(rows.__arrow_c_device_array__())
    if hasattr(rows, "__arrow_c_array__"):
        return _native.rows_from_array(rows.__arrow_c_array__())
    if hasattr(rows, "__arrow_c_stream__"):
        return _native.rows_from_stream(rows.__arrow_c_stream__())
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise TypeError(f"rows must be text, a list, a series or Arrow data, not {type(rows).__name__}")
    return _native.rows_from_iterable(rows, is_missing)


def _as_pandas(rows: Any, values: Column) -> Any:
    import numpy
    import pandas

    arrow_format, has_nulls = _native.describe_column(values._result, 0)
    if arrow_format == "b" and has_nulls:
        data: Any = pandas.arrays.BooleanArray(numpy.from_dlpack(values).copy(), numpy.array(rows.isna()))
    elif arrow_format in "bl":
        data = numpy.array(values)
    elif _is_from(rows.array, "pandas.arrays", "ArrowExtensionArray") and "dictionary" not in str(rows.dtype):
        data = rows.dtype.__from_arrow__(sys.modules["pyarrow"].chunked_array(values))
    else:
        data = pandas.array(values.to_pylist(), dtype=rows.dtype if rows.dtype == "string" else object)
    return pandas.Series(data, index=rows.index, name=rows.name, dtype=data.dtype, copy=False)


def _as_pyarrow(rows: Any, values: Column) -> Any:
    """Redacted text keeps the rows' type, unless it has outgrown 32-bit offsets."""
    array = sys.modules["pyarrow"].array(values)
    if array.type.num_buffers == 3 and array.nbytes < 2**31 and str(rows.type) in _NARROW_TYPES:
        return array.cast(rows.type)
    return array


def answer_like(rows: Any, scanned: _native._Scanned) -> Any:
    """A result that has a value for each row, in the form that the rows came in."""
    if isinstance(rows, (str, bytes, bytearray)):
        return _native.read_values(scanned[0], 0, 0, 1)[0]
    values = Column(scanned, 0)
    if type(rows) is list:
        return values
    if _is_from(rows, "pandas", "Series"):
        return _as_pandas(rows, values)
    if _is_from(rows, "polars", "Series"):
        return sys.modules["polars"].Series(values).alias(rows.name)
    if _is_from(rows, "pyarrow", "Array", "ChunkedArray"):
        return _as_pyarrow(rows, values)
    return values
