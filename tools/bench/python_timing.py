"""What the benchmarks of the Python package share."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Timing = tuple[float, int]  # seconds, and a count that checks the answer


def measure(call: Callable[[], Any], count: Callable[[Any], int] = int, patience: float = 0.2) -> Timing:
    """The median of the calls that fit in `patience` seconds, or the time of a single longer one."""
    times: list[float] = []
    spent = 0.0
    while spent < patience:
        answer = None  # the last one is freed off the clock
        began = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - began)
        spent += times[-1]
    return statistics.median(times), count(answer)


def read_lines(path: Path) -> list[str]:
    return path.read_bytes().decode(errors="replace").removesuffix("\n").split("\n")
