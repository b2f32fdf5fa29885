"""Keep the best-supported type of each context when heaps are merged."""

import numpy as np

from memprof.base.arrays import Index, grown
from memprof.model.types import AllocationType, ContextTypes, preference


class BestTypes:
    def __init__(self) -> None:
        self._numbers: dict[AllocationType, int] = {}
        self._codes = np.zeros(0, np.int32)

    def add(self, rows: Index, types: ContextTypes) -> None:
        """Offer a type for each of these rows of the merge."""
        numbers = self._numbers
        renumbered = [*(numbers.setdefault(answer, len(numbers)) for answer in types.table), -1]
        table = list(numbers)
        best_first = np.array([*sorted(range(len(table)), key=lambda n: preference(table[n])), -1])
        ranks = np.append(np.argsort(best_first[:-1]), len(table))
        codes = grown(self._codes, int(rows.max(initial=-1)) + 1, -1)
        best = ranks[codes]
        np.minimum.at(best, rows, ranks[renumbered][types.codes])
        self._codes = best_first[best].astype(np.int32)

    def result(self, order: Index) -> ContextTypes | None:
        """Return the types of the rows in this order, or None if no heap had any."""
        if not self._numbers:
            return None
        return ContextTypes.of(grown(self._codes, len(order), -1)[order], list(self._numbers))
