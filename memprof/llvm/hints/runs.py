"""Read the inputs of an index: runs, whose verdicts are compared, or other indexes."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.arrays import U64
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.base.units import some_of
from memprof.formats.indexed.reader import IndexFile
from memprof.llvm.hints.index_inputs import IndexInputs, warn_of_disputes
from memprof.llvm.hints.verdicts import Verdicts
from memprof.loading.collect import Watcher
from memprof.loading.inputs import Input
from memprof.loading.reading import ProfileFile
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.merge import context_ids
from memprof.model.mibs import Mibs, MibSums
from memprof.schemas.mib import MibField


class _Run(NamedTuple):
    ids: U64  # of its contexts, as a heap has them
    mibs: Mibs


class RunComparison(Watcher):
    """`fields` are those that will be written for runs. With none, runs are only summed.

    Inputs that are indexes stay out of the heap, and go to `indexes`.
    """

    def __init__(self, thresholds: Thresholds, fields: Sequence[MibField]) -> None:
        self.indexes = IndexInputs(thresholds)
        self._compares_runs = bool(fields)
        self._verdicts = Verdicts(thresholds, [field for field in fields if field.rule])
        self._open: dict[Hashable, _Run] = {}
        self._first: _Run | None = None  # waits for a second: one run needs no verdicts
        self._runs = 0
        self._summed: list[str] = []

    def finish(self, heap: Heap) -> Heap:
        if self._runs > 1:
            mibs, disputed = self._verdicts.settle(heap.ids, heap.mibs)
            heap = replace(heap, mibs=mibs)
            warn_of_disputes("runs", int(np.count_nonzero(disputed)))
        if self._summed:
            warn(summed_runs_warning(some_of(self._summed)))
        return heap

    def see_dump(self, item: Input, run: Hashable, hashes: U64, dump: Dump) -> None:
        if self._compares_runs:
            part = _Run(context_ids(hashes), Mibs.of_dump(dump))
            self._open[run] = _joined(self._open[run], part) if run in self._open else part
            if dump.note and dump.note.runs > 1:
                self._summed.append(item.name)

    def end_run(self, run: Hashable) -> None:
        if run in self._open:
            self._add_run(self._open.pop(run))

    def end_file(self, file: ProfileFile) -> None:
        item, heap = file.item, file.contents
        if self._compares_runs and isinstance(heap, Heap):
            self._add_run(_Run(heap.ids, heap.mibs))
            if heap.runs > 1:
                self._summed.append(item.name)

    def take_index(self, item: Input, file: IndexFile) -> bool:
        self.indexes.add_file(item, file)
        return True

    def _add_run(self, run: _Run) -> None:
        self._runs += 1
        if self._runs == 1:
            self._first = run
            return
        for each in filter(None, (self._first, run)):
            ids = np.sort(each.ids)
            self._verdicts.add(*(_joined(each) if np.any(ids[1:] == ids[:-1]) else each))
        self._first = None


def summed_runs_warning(name: str) -> str:
    return (
        f"{name}: its runs are already summed, so each context gets the hint of its sum, even if "
        "some runs disagree; to have them compared, give the runs to `memprof merge` on one machine"
    )


def _joined(*parts: _Run) -> _Run:
    """The dumps of one process as one, with each context once."""
    ids, rows = factorize(np.concatenate([part.ids for part in parts]))
    sums, start = MibSums(), 0
    for _, mibs in parts:
        blank = Ragged.blank(len(mibs), np.uint64)
        sums.add(rows[start : start + len(mibs)], replace(mibs, histograms=blank))
        start += len(mibs)
    return _Run(ids, sums.result(np.arange(len(ids))))
