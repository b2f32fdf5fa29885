"""Keep a sum over runs from calling a context cold when one of the runs does not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memprof.analysis.tables.hotness import COLD, Thresholds, classify
from memprof.base.arrays import U64, Index, Mask, grown
from memprof.base.arrays.interning import KeyIndex
from memprof.model.mibs import Mibs
from memprof.schemas.mib import MibField

# What makes one run's figures larger than another's. Ties go on, so order does not matter.
_RANKING = ("total_size", "alloc_count", "total_lifetime_access_density", "total_lifetime")


class Verdicts:
    """For each context: whether a run found it cold, and the largest run that did not."""

    def __init__(self, thresholds: Thresholds, fields: Sequence[MibField]) -> None:
        self._thresholds = thresholds
        self._keys = KeyIndex()
        self._was_cold = np.zeros(0, bool)
        self._was_busy = np.zeros(0, bool)
        self._largest = {field.column: np.zeros(0, np.uint64) for field in fields}

    def add(self, keys: U64, run: Mibs) -> None:
        """One run, with a distinct key for each of its contexts."""
        rows = self._rows(keys)
        is_cold = classify(run, self._thresholds) == COLD
        self._was_cold[rows[is_cold]] = True
        is_larger = ~self._was_busy[rows] & ~is_cold
        tied = np.flatnonzero(self._was_busy[rows] & ~is_cold)
        for column in _RANKING:
            new, old = run[column][tied], self._largest[column][rows[tied]]
            is_larger[tied[new > old]] = True
            tied = tied[new == old]
        rows = rows[is_larger]
        self._was_busy[rows] = True
        for column, values in self._largest.items():
            values[rows] = run[column][is_larger]

    def settle(self, keys: U64, sums: Mibs) -> tuple[Mibs, Mask]:
        """The figures to write, and the contexts for which they are one run's, not the sum.

        Means can make a sum cold although no run is, so the sum counts as a verdict too.
        """
        rows = self._rows(keys)
        is_cold = self._was_cold[rows] | (classify(sums, self._thresholds) == COLD)
        disputed = is_cold & self._was_busy[rows]
        settled = {
            column: np.where(disputed, values[rows], sums[column])
            for column, values in self._largest.items()
        }
        return replace(sums, columns=sums.columns | settled), disputed

    def _rows(self, keys: U64) -> Index:
        rows, count = self._keys.add(keys), self._keys.count
        self._was_cold, self._was_busy = grown(self._was_cold, count), grown(self._was_busy, count)
        self._largest = {name: grown(values, count) for name, values in self._largest.items()}
        return rows.astype(np.intp)
