"""A table as CSV that a spreadsheet can open safely. A missing value is an empty cell."""

from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.csv

from memprof.analysis.table import Column, Labels, Numbers, Table
from memprof.base.arrays.arrow import to_arrow, to_strings
from memprof.base.notices import warn
from memprof.base.units import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(table: Table, out: BinaryIO) -> None:
    """Write a table of numbers and text, with a header row."""
    arrays = {name: _array(name, column) for name, column in table.columns.items()}
    pyarrow.csv.write_csv(pa.Table.from_arrays(list(arrays.values()), list(arrays)), out)


def _array(name: str, column: Column) -> Any:
    if isinstance(column, Numbers):
        return to_arrow(column.values, column.present)
    assert isinstance(column, Labels)
    texts = [_as_text(text) for text in column.names]
    changed = {code for code, text in enumerate(texts) if text != column.names[code]}
    if changed and not changed.isdisjoint(column.codes.tolist()):
        warn(
            f"in the column {name}, control characters were escaped, and ' was put before text "
            "that a spreadsheet would run as a formula"
        )
    return to_strings(texts).take(to_arrow(column.codes, column.codes >= 0))


def _as_text(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
