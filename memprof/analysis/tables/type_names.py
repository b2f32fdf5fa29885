"""The types of contexts, for `--by type`."""

import numpy as np

from memprof.analysis.table import Labels, number_distinct
from memprof.base.arrays import Index
from memprof.model.heap import Heap

UNTYPED = "(untyped)"


def type_labels(*heaps: Heap) -> tuple[Labels, list[Index]]:
    """The types of all the heaps by name, and for each heap the type of each context."""
    tables = [
        [*(each.name or UNTYPED for each in heap.types.table), UNTYPED] if heap.types else [UNTYPED]
        for heap in heaps
    ]
    names, numbers = number_distinct(name for table in tables for name in table)
    of_tables = np.split(numbers, np.cumsum([len(table) for table in tables[:-1]], dtype=int))
    members = [
        table[heap.types.codes if heap.types else np.full(len(heap), -1)]
        for heap, table in zip(heaps, of_tables, strict=True)
    ]
    return Labels(np.arange(len(names)), names), members
