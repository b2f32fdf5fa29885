"""Tables as pandas frames, with exact integers and categorical names."""

from typing import Any

import numpy as np
import pandas as pd

from memprof.analysis.table import Column, Labels, Lists, Numbers, Table


def to_frame(table: Table) -> pd.DataFrame:
    """Return the table as a pandas DataFrame."""
    return pd.DataFrame(
        {name: _array(column, table.is_fresh) for name, column in table.columns.items()}, copy=False
    )


def _array(column: Column, is_fresh: bool) -> Any:
    if isinstance(column, Labels):
        names = pd.Index(list(column.names), dtype=str)
        categorical = pd.Categorical.from_codes(column.codes, names)
        return categorical if isinstance(column.names, tuple) else _without_unused(categorical)
    if isinstance(column, Lists):
        return pd.Series(column.to_list(), dtype=object)
    return _numbers(column, is_fresh)


def _without_unused(categorical: "pd.Categorical[Any]") -> Any:
    """Drop the unused categories, and sort the rest so that the column sorts alphabetically."""
    used = np.bincount(categorical.codes + 1, minlength=len(categorical.categories) + 1)[1:] > 0
    return categorical.set_categories(categorical.categories[used].sort_values())


def _numbers(column: Numbers, is_fresh: bool) -> Any:
    values, present = column.values if is_fresh else column.values.copy(), column.present
    # Signed, so that differences work: numpy turns uint64 minus int64 into float64.
    if values.dtype == np.uint64 and values.max(initial=0) < 2**63:
        values = values.view(np.int64)
    if present is None or present.all():
        return values
    if values.dtype.kind == "f":
        return np.where(present, values, np.nan)
    nullable = pd.arrays.BooleanArray if values.dtype == bool else pd.arrays.IntegerArray
    return nullable(values, np.logical_not(present, out=present if is_fresh else None))
