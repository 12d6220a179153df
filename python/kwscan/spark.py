"""Scanning a Spark DataFrame. Each function takes the frame, a dictionary and the name of a string or binary column.

The dictionary goes to each executor once, as a file that its workers map into memory. A task uses a GPU only if Spark
assigned it one, and as many threads as it has CPUs. Every worker needs kwscan and pyarrow installed.
"""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import SparkFiles, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.types import BinaryType, IntegerType, StringType, StructField, StructType

from kwscan._dictionary import Dictionary, Offsets, ScanOptions, load

__all__ = ["filter", "find", "redact"]

_EVENT_FIELDS = [
    StructField("keyword_id", IntegerType()),
    StructField("start", IntegerType()),
    StructField("end", IntegerType()),
    StructField("keyword", StringType()),
    StructField("label", StringType()),
]

# For each dictionary, its file and the Spark applications that have been given it.
_shipped: weakref.WeakKeyDictionary[Dictionary, tuple[str, set[str]]] = weakref.WeakKeyDictionary()


def _ship(frame: DataFrame, dictionary: Dictionary) -> str:
    if dictionary not in _shipped:
        folder = tempfile.mkdtemp(prefix="kwscan-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)  # executors may fetch it at any later time
        path = os.path.join(folder, f"{uuid.uuid4().hex}.kws")
        dictionary.save(path)
        _shipped[dictionary] = path, set()
    path, applications = _shipped[dictionary]
    context = frame.sparkSession.sparkContext
    if context.applicationId not in applications:
        context.addFile(path)
        applications.add(context.applicationId)
    return os.path.basename(path)


def _task_options(task: Any) -> ScanOptions:
    gpus = task.resources().get("gpu")
    return {"device": f"cuda:{gpus.addresses[0]}" if gpus and gpus.addresses else "cpu", "threads": task.cpus()}


@functools.lru_cache(maxsize=8)
def _worker_dictionary(name: str, **options: Any) -> Dictionary:
    return load(SparkFiles.get(name), **options)


@functools.lru_cache(maxsize=8)
def _names(dictionary: Dictionary) -> tuple[pa.Array, pa.Array]:
    keywords = [
        text if isinstance(text, str) else text.decode(errors="backslashreplace") for text in dictionary.keywords
    ]
    return pa.array(keywords, pa.string()), pa.array(dictionary.labels, pa.string())


def _map_batches(
    frame: DataFrame,
    dictionary: Dictionary,
    schema: StructType,
    convert: Callable[[Dictionary, pa.RecordBatch], list[pa.Array]],
) -> DataFrame:
    name = _ship(frame, dictionary)
    # mapInArrow trips over names that hold a dot or repeat, so inside it the columns are numbered.
    numbered = StructType(
        [StructField(str(place), field.dataType, field.nullable, field.metadata) for place, field in enumerate(schema)]
    )

    def convert_all(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        loaded = _worker_dictionary(name, **_task_options(TaskContext.get()))
        for batch in batches:
            yield pa.record_batch(convert(loaded, batch), names=numbered.names)

    return _number_columns(frame).mapInArrow(convert_all, numbered).toDF(*schema.names)


def _number_columns(frame: DataFrame) -> DataFrame:
    return frame.toDF(*map(str, range(len(frame.columns))))


def _place_of(frame: DataFrame, column: str) -> int:
    if frame.columns.count(column) != 1:
        raise ValueError(f"the frame needs one column named {column!r}, and has {', '.join(frame.columns)}")
    return frame.columns.index(column)


def _text_column(frame: DataFrame, column: str) -> int:
    place = _place_of(frame, column)
    kind = frame.schema[place].dataType
    if not isinstance(kind, StringType | BinaryType):
        raise TypeError(f"column {column!r} must be string or binary, not {kind.simpleString()}")
    return place


def find(
    frame: DataFrame,
    dictionary: Dictionary,
    column: str,
    keys: str | Sequence[str] = (),
    *,
    offsets: Offsets | None = None,
) -> DataFrame:
    """A row for each match: the `keys` columns of its row, then keyword_id, start, end, keyword and label."""
    place = _text_column(frame, column)
    key_names = [keys] if isinstance(keys, str) else list(keys)
    if taken := {field.name for field in _EVENT_FIELDS}.intersection(name.lower() for name in key_names):
        raise ValueError(f"the events have a column {min(taken)!r} of their own: rename that key")
    key_places = [_place_of(frame, name) for name in key_names]
    schema = StructType([*(frame.schema[key] for key in key_places), *_EVENT_FIELDS])

    def convert(loaded: Dictionary, batch: pa.RecordBatch) -> list[pa.Array]:
        *key_values, rows = batch.columns
        row, keyword_id, start, end = pa.record_batch(loaded.find(rows, offsets=offsets)).columns
        names = [values.take(keyword_id) for values in _names(loaded)]
        return [*(values.take(row) for values in key_values), keyword_id, start, end, *names]

    return _map_batches(_number_columns(frame).select(*map(str, key_places), str(place)), dictionary, schema, convert)


def filter(
    frame: DataFrame, dictionary: Dictionary, column: str, *, where: str | None = None, invert: bool = False
) -> DataFrame:
    """The rows that match, or for which the rule `where` holds. With `invert`, all the others, null ones included."""
    index = _text_column(frame, column)
    dictionary.contains("", where=where, device="cpu")  # a bad rule should fail here, not in every task

    def convert(loaded: Dictionary, batch: pa.RecordBatch) -> list[pa.Array]:
        matches = loaded.contains(batch.column(index), where=where).fill_null(False)
        return list(batch.filter(pc.invert(matches) if invert else matches).columns)

    return _map_batches(frame, dictionary, frame.schema, convert)


def redact(frame: DataFrame, dictionary: Dictionary, column: str, replacement: str = "[REDACTED]") -> DataFrame:
    """The frame, with each run of overlapping matches in the column replaced. "{label}" stands for its label."""
    index = _text_column(frame, column)

    def convert(loaded: Dictionary, batch: pa.RecordBatch) -> list[pa.Array]:
        columns = list(batch.columns)
        columns[index] = loaded.redact(columns[index], replacement).cast(columns[index].type)
        return columns

    return _map_batches(frame, dictionary, frame.schema, convert)
