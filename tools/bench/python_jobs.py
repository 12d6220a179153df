"""The Python package's calls, as the benchmarks make them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import kwscan


def total(values: Any) -> int:
    return int(np.asarray(values).sum())


def text_bytes(values: Any) -> int:
    return total(pc.binary_length(pa.array(values).cast(pa.large_string())))


# Each call, and a number that sums up its answer.
JOBS: dict[str, tuple[Callable[[kwscan.Dictionary, Any], Any], Callable[[Any], int]]] = {
    "contains": (lambda terms, rows: terms.contains(rows), total),
    "find": (lambda terms, rows: terms.find(rows), len),
    "bounded": (lambda terms, rows: terms.find(rows, capacity=4), lambda events: total(events.count)),
    "count": (lambda terms, rows: terms.count(rows), int),
    "by-row": (lambda terms, rows: terms.count(rows, by="row"), total),
    "by-keyword": (lambda terms, rows: terms.count(rows, by="keyword"), total),
    "by-label": (lambda terms, rows: terms.count(rows, by="label"), lambda counts: sum(counts.values())),
    "redact": (lambda terms, rows: terms.redact(rows), text_bytes),
}
