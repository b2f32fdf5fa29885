"""Read the inputs of an index: runs, whose verdicts are compared, or other indexes."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memprof.analysis.hotness import Thresholds
from memprof.base.arrays import U64
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.base.units import plural, shell_word, some_of
from memprof.errors import MemprofError
from memprof.formats.indexed.profile import IndexedProfile
from memprof.formats.indexed.reader import IndexFile
from memprof.llvm.hints.index_merge import IndexMerger
from memprof.llvm.hints.verdicts import Verdicts
from memprof.loading.collect import Watcher
from memprof.loading.inputs import Input
from memprof.loading.reading import ProfileFile
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.merge import context_ids
from memprof.model.mibs import Mibs, MibSums
from memprof.schemas.mib import MEASURED_FIELDS, MibField


class _Run(NamedTuple):
    ids: U64  # of its contexts, as a heap has them
    mibs: Mibs


class RunComparison(Watcher):
    """`fields` are those that will be written for runs. With none, runs are only summed."""

    def __init__(self, thresholds: Thresholds, fields: Sequence[MibField]) -> None:
        self.index: IndexedProfile | None = None  # if the inputs were indexes; the heap is empty
        self._thresholds, self._compares_runs = thresholds, bool(fields)
        self._verdicts = Verdicts(thresholds, fields)
        self._open: dict[Hashable, _Run] = {}
        self._first: _Run | None = None  # waits for a second: one run needs no verdicts
        self._runs = 0
        self._summed: list[str] = []
        self._indexes: IndexMerger | None = None
        self._index_fields: set[MibField] = set()

    def finish(self, heap: Heap) -> Heap:
        index, disputed = self._indexes.result() if self._indexes else (None, 0)
        if self._runs > 1:
            mibs, mask = self._verdicts.settle(heap.ids, heap.mibs)
            heap, disputed = replace(heap, mibs=mibs), int(np.count_nonzero(mask))
        if disputed:
            warn(
                f"the {'indexes' if index else 'runs'} disagree about whether "
                f"{plural(disputed, 'context is', 'contexts are')} cold; a wrong cold hint costs "
                "more than a missed one, so each has the figures of its largest not-cold run"
            )
        if self._summed:
            warn(summed_runs_warning(some_of(self._summed)))
        if index and (lost := self._index_fields.difference(index.fields)):
            names = some_of([field.name for field in MEASURED_FIELDS if field in lost])
            warn(f"only some of the indexes hold {names}, so those fields are left out")
        self.index = index
        return heap

    def see_dump(self, item: Input, run: Hashable, hashes: U64, dump: Dump) -> None:
        if self._compares_runs:
            part = _Run(context_ids(hashes), Mibs.of_dump(dump))
            self._open[run] = _joined(self._open[run], part) if run in self._open else part
            self._summed += [item.name] * bool(dump.note and dump.note.runs > 1)

    def end_run(self, run: Hashable) -> None:
        if run in self._open:
            self._add_run(self._open.pop(run))

    def end_file(self, file: ProfileFile) -> None:
        item, heap = file.item, file.contents
        if self._compares_runs and isinstance(heap, Heap):
            self._add_run(_Run(heap.ids, heap.mibs))
            self._summed += [item.name] * (heap.runs > 1)

    def take_index(self, item: Input, file: IndexFile) -> bool:
        _require_mergeable(file)
        profile = file.profile
        if profile.extras:
            warn(f"{file.name}: left out {' and '.join(profile.extras)}, which only V4 can hold")
        self._index_fields |= {f for f in MEASURED_FIELDS if profile.mibs.has(f.column).any()}
        self._indexes = self._indexes or IndexMerger(self._thresholds)
        self._indexes.add(profile, item.weight)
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


def _require_mergeable(file: IndexFile) -> None:
    if file.has_counters:
        raise MemprofError(
            "also holds PGO counters, which a merge would lose",
            path=file.name,
            remedy="keep it for -fprofile-use, and merge its heap profile alone: `memprof show "
            f"{shell_word(file.name)} -o heap.yaml` writes that",
        )
    if not file.profile.can_hint:
        remedy = "record again with clang 16 or later" if file.format else "add the missing fields"
        raise MemprofError(
            "can give no hints, as clang's rule needs AllocCount, TotalLifetime and the density "
            "in TotalLifetimeAccessDensity",
            path=file.name,
            remedy=remedy,
        )
