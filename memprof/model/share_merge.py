"""Keeps the figures of each process name apart while contexts are merged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memprof.base.arrays import Index
from memprof.base.arrays.ragged import Ragged
from memprof.model.measures import MEASURES
from memprof.model.mibs import Mibs, MibSums
from memprof.model.processes import RecordedProcess
from memprof.model.shares import MISSING, UNKNOWN_PROCESS, ProcessShares


def sole_name(processes: Sequence[RecordedProcess], lacks_probe: bool) -> str:
    """The process name of all contexts of a profile that has no `ProcessShares`."""
    names = {process.name for process in processes}
    return names.pop() if len(names) == 1 and not lacks_probe else UNKNOWN_PROCESS


def member_mibs(shares: ProcessShares, mibs: Mibs) -> Mibs:
    """The figures of each of `shares.members.values`. Histograms cannot be split, so a shared
    context's members have none."""
    split, is_shared = mibs.take(shares.members.row_of_values()), shares.is_shared
    known = np.zeros(len(shares.figures), np.uint64)
    for column, values in zip(shares.columns, shares.figures.T, strict=True):
        split.columns[column] = split[column].astype(np.uint64)
        split.columns[column][is_shared] = np.where(values == MISSING, 0, values)
        known |= (values != MISSING).astype(np.uint64) << MEASURES[column].bit
    split.known[is_shared] = known
    cells = split.histograms
    return replace(split, histograms=cells.keep(~np.repeat(is_shared, cells.lengths)))


class ShareSums:
    """Sums for each pair of a context and a name. It does no work until it sees a second name."""

    def __init__(self, totals: MibSums) -> None:
        self._totals = totals  # the merger's sums by context
        self._sums = MibSums()
        self._pairs = 0
        # For each name, the contexts that it has, sorted, and their rows of `_sums`.
        self._rows: dict[str, tuple[Index, Index]] = {}

    def add(
        self, rows: Index, mibs: Mibs, weight: int, shares: ProcessShares | None, name: str
    ) -> None:
        """Call this before the same figures go into the totals. `name` applies without `shares`."""
        names = shares.names if shares else (name,)
        was_single = len(self._rows) < 2
        for each in names:
            self._rows.setdefault(each, (np.zeros(0, np.int64), np.zeros(0, np.int64)))
        if len(self._rows) < 2:
            return
        if was_single:
            so_far = self._totals.so_far()
            self._sums.add(self._number(next(iter(self._rows)), np.arange(len(so_far))), so_far)
        mibs = replace(mibs, histograms=Ragged.blank(len(mibs), np.uint64))
        if shares is None:
            self._sums.add(self._number(name, rows), mibs, weight)
            return
        contexts = rows[shares.members.row_of_values()]
        pairs = np.zeros(len(contexts), np.int64)
        of_names = Ragged.from_groups(shares.members.values, np.arange(len(pairs)), len(names))
        for code, each in enumerate(names):
            pairs[of_names[code]] = self._number(each, contexts[of_names[code]])
        self._sums.add(pairs, member_mibs(shares, mibs), weight)

    def result(self, order: Index) -> ProcessShares | None:
        """The shares of the contexts in this order."""
        if len(self._rows) < 2:
            return None
        names, ranks = sorted(self._rows), np.argsort(order)
        contexts, codes = np.zeros((2, self._pairs), np.int32)
        for code, name in enumerate(names):
            own, pairs = self._rows[name]
            contexts[pairs], codes[pairs] = ranks[own], code
        pairs = np.lexsort((codes, contexts))
        members = Ragged.from_lengths(codes[pairs], np.bincount(contexts, minlength=len(order)))
        mibs = self._sums.result(pairs[np.repeat(members.lengths > 1, members.lengths)])
        figures = [np.where(mibs.has(c), mibs[c], np.uint64(MISSING)) for c in MEASURES]
        return ProcessShares(tuple(names), members, tuple(MEASURES), np.column_stack(figures))

    def _number(self, name: str, contexts: Index) -> Index:
        """The row of each context's pair with this name; new pairs get new rows."""
        known, pairs = self._rows[name]
        if len(new := np.setdiff1d(contexts, known)):
            at = np.searchsorted(known, new)
            known = np.insert(known, at, new)
            pairs = np.insert(pairs, at, np.arange(len(new)) + self._pairs)
            self._rows[name], self._pairs = (known, pairs), self._pairs + len(new)
        return pairs[np.searchsorted(known, contexts)]
