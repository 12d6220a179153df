"""Find which of many keywords occur where in a column of rows, on a GPU or the CPU.

>>> import kwscan
>>> fruit = kwscan.Dictionary(["apple", "pear"], ignore_case=True, boundary="word")
>>> fruit.find(["An APPLE a day", "spears", None]).to_pylist()
[{'row': 0, 'keyword_id': 0, 'start': 3, 'end': 8}]
"""

from kwscan._dictionary import Dictionary, load
from kwscan._native import version as __version__
from kwscan._results import OK, OVERFLOW, SKIPPED, BoundedEvents, Column, Events

__all__ = ["OK", "OVERFLOW", "SKIPPED", "BoundedEvents", "Column", "Dictionary", "Events", "__version__", "load"]
