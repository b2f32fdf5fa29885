"""A snapshot's columns with the figures of single runs."""

from typing import Any

import numpy as np
import pyarrow as pa

from memprof.base.arrays.arrow import from_lists, to_lists, whole
from memprof.base.arrays.ragged import Ragged
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs
from memprof.model.run_figures import COLUMNS, MOST_RUNS, RunFigures, figures_of_one_run
from memprof.schemas.snapshot import BY_RUN_SUFFIX

RUN_COLUMN_TYPES = {name + BY_RUN_SUFFIX: pa.list_(pa.uint64()) for name in COLUMNS}


def run_arrays(heap: Heap) -> dict[str, Any]:
    """The columns by name. A single run needs none, as its sums are its figures."""
    if heap.runs == 1:
        return {}
    return {
        name + BY_RUN_SUFFIX: to_lists(Ragged.from_matrix(matrix.T))
        for name, matrix in heap.run_figures.items()
    }


def run_figures_of(table: Any, mibs: Mibs, runs: int) -> RunFigures:
    """Read the columns, whose types have been checked. Raises ValueError if they are damaged."""
    if runs == 1:
        return figures_of_one_run(mibs)
    lists = {
        name: from_lists(whole(table[name + BY_RUN_SUFFIX]), np.uint64)
        for name in COLUMNS
        if name + BY_RUN_SUFFIX in table.column_names and len(table)
    }
    lengths = {length for rows in lists.values() for length in np.unique(rows.lengths).tolist()}
    if len(lengths) > 1 or not all(0 < length <= MOST_RUNS for length in lengths):
        raise ValueError("its contexts have figures for different numbers of runs")
    return {name: rows.values.reshape(len(table), -1).T for name, rows in lists.items()}
