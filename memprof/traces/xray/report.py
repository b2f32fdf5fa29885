"""The per-function table in llvm-xray's two formats."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from memprof.traces.xray.statistics import LATENCY_COLUMNS

_TEXT_HEADER = (
    "   funcid      count [      min,       med,       90p,       99p,       max]       sum"
    "  function    \n"
)
_TEXT_ROW = "%9d %10d [%9.6f, %9.6f, %9.6f, %9.6f, %9.6f] %9.6f  %s: %s\n"
_CSV_HEADER = "funcid,count,min,median,90%ile,99%ile,max,sum,debug,function\n"
_CSV_ROW = '%d,%d,%e,%e,%e,%e,%e,%e,"%s","%s"\n'

FunctionColumns = dict[str, np.ndarray]


def ordered(table: FunctionColumns, column: str, descending: bool, top: int) -> list[int]:
    """Return the rows to print, sorted by `column`. Ties stay in order of function id."""
    keys = table[column].tolist()
    rows = sorted(range(len(keys)), key=keys.__getitem__, reverse=descending)
    return rows[:top] if top > 0 else rows


def as_text(table: FunctionColumns, rows: list[int]) -> str:
    title = f"Functions with latencies: {len(table['count'])}\n"
    return title + _TEXT_HEADER + "".join(_TEXT_ROW % row for row in _rows(table, rows, '"'))


def as_csv(table: FunctionColumns, rows: list[int]) -> str:
    return _CSV_HEADER + "".join(_CSV_ROW % row for row in _rows(table, rows, '""'))


def _rows(table: FunctionColumns, rows: list[int], quote: str) -> Iterator[tuple[Any, ...]]:
    numbers = (table[name][rows].tolist() for name in ("function_id", "count", *LATENCY_COLUMNS))
    texts = (
        [text.replace('"', quote) for text in table[name][rows]]
        for name in ("location", "function")
    )
    return zip(*numbers, *texts, strict=True)
