"""Combine indexes record by record, with the same result in any order."""

from dataclasses import replace

import numpy as np

from memprof.analysis.tables.hotness import COLD, Thresholds, classify
from memprof.base.arrays import U64, U64_MAX, Array, Index, grown
from memprof.base.arrays.interning import KeyIndex, RowIndex, hash_rows
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.profile import (
    FRAME_DTYPE,
    DataAccess,
    IndexedProfile,
    SampledData,
    hash_frames,
    hash_tuples,
    number_tuples,
    ranks_in,
    stored_mibs,
)
from memprof.llvm.hints.verdicts import without_doubtful_cold
from memprof.model.mibs import MibSums
from memprof.model.run_extremes import with_run_extremes
from memprof.schemas.indexed import HINT_FIELDS
from memprof.schemas.mib import MEASURED_FIELDS

_UNSEEN = 2**62


class IndexMerger:
    """Adds up indexes. Each counts as one run.

    A record may hold one stack several times, and clang chooses among such copies. So they stay
    apart, and the n-th of one index is added to the n-th of another, the not-cold ones first.
    They keep their order, because LLVM's summary counts only the first copy.
    """

    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._fields = MEASURED_FIELDS
        self._frames: dict[tuple[int, ...], int] = {}
        self._stacks = RowIndex()
        self._guids = KeyIndex()
        self._allocs = RowIndex()  # of (record, stack, copy)
        self._calls = RowIndex()  # of (record, stack)
        self._first_ranks = np.zeros(0, np.int64)  # of each of `_allocs`, among its copies
        self._callees: dict[int, set[int]] = {}  # of those `_calls` that have any
        self._data_access: list[tuple[DataAccess, int]] = []
        self._names: dict[int, str] = {}
        self._sums = MibSums()

    def add(self, profile: IndexedProfile, weight: int = 1) -> None:
        """Add an index, as if it had been given `weight` times."""
        known = self._frames
        frames = [known.setdefault(frame, len(known)) for frame in profile.frames.tolist()]
        hashes = hash_rows(profile.stacks, profile.frame_hashes())
        stacks = self._stacks.add(profile.stacks.lookup(np.array(frames, np.int32)), hashes)
        records = self._guids.add(profile.guids)

        def sites(lists: Ragged) -> tuple[Index, Index]:
            return records[lists.row_of_values()], stacks[lists.values]

        mibs, allocs = profile.mibs, sites(profile.alloc_sites)
        is_cold = classify(mibs, self._thresholds) == COLD
        figures = [~mibs[field.column] for field in HINT_FIELDS]
        copies = number_tuples(*allocs)
        rows = _number(self._allocs, *allocs, ranks_in(copies, *figures, is_cold))
        self._first_ranks = grown(self._first_ranks, len(self._allocs), _UNSEEN)
        np.minimum.at(self._first_ranks, rows, ranks_in(copies))
        calls = _number(self._calls, *sites(profile.call_sites))
        for site in np.flatnonzero(profile.callees.lengths).tolist():
            self._callees.setdefault(int(calls[site]), set()).update(profile.callees[site].tolist())
        self._data_access.append((profile.data_access, weight))
        self._names.update(profile.names)
        self._sums.add(rows, with_run_extremes(mibs), weight)
        if len(mibs):
            self._fields = tuple(f for f in self._fields if mibs.has(f.column).all())

    def result(self) -> tuple[IndexedProfile, int]:
        """The profile, and how many contexts the indexes disagree about."""
        frames = np.array(list(self._frames), FRAME_DTYPE)
        hashes = hash_frames(frames)
        frame_order, frame_ranks = _sorting(hashes)
        stack_order, stack_ranks = _sorting(hash_rows(self._stacks.rows, hashes))
        record_order, record_ranks = _sorting(self._guids.keys)

        def by_record(index: RowIndex, width: int, *ranks: Index) -> tuple[Ragged, Index]:
            records, stacks, *copies = index.rows.values.reshape(-1, width).T
            records, stacks = record_ranks[records], stack_ranks[stacks]
            order = np.lexsort((*copies, *ranks, stacks, records))
            lengths = np.bincount(records, minlength=len(record_order))
            return Ragged.from_lengths(stacks[order], lengths), order

        allocs, order = by_record(self._allocs, 3, self._first_ranks[: len(self._allocs)])
        calls, call_order = by_record(self._calls, 2)
        callees = [sorted(self._callees.get(site, ())) for site in call_order.tolist()]
        mibs, disputed = without_doubtful_cold(self._sums.result(order), self._thresholds)
        unmeasured = stored_mibs({}, len(mibs)).columns
        profile = IndexedProfile(
            self._fields if len(mibs) else HINT_FIELDS,
            frames[frame_order],
            self._stacks.rows.take(stack_order).lookup(frame_ranks),
            self._guids.keys[record_order],
            allocs,
            replace(mibs, columns=unmeasured | mibs.columns),
            calls,
            Ragged.from_lists(callees, np.uint64),
            _summed_accesses(self._data_access),
            names=self._names,
        )
        return profile, len(np.unique(allocs.values[disputed]))


def _summed_accesses(parts: list[tuple[DataAccess, int]]) -> DataAccess:
    counts: dict[str | int, int] = {}
    locations: dict[str | int, set[tuple[str, int]]] = {}
    for part, weight in parts:
        for symbol, count, places in part.sampled:
            counts[symbol] = min(counts.get(symbol, 0) + count * weight, U64_MAX)
            locations.setdefault(symbol, set()).update(places)
    return DataAccess(
        tuple(
            SampledData(symbol, counts[symbol], tuple(sorted(locations[symbol])))
            for symbol in sorted(counts, key=repr)
        ),
        tuple(sorted({name for part, _ in parts for name in part.cold_symbols} - counts.keys())),
        tuple(sorted({hash_ for part, _ in parts for hash_ in part.cold_hashes} - counts.keys())),
    )


def _number(index: RowIndex, *columns: Array) -> Index:
    rows = Ragged.from_matrix(np.column_stack(columns).astype(np.int32))
    return index.add(rows, hash_tuples(*columns))


def _sorting(keys: U64) -> tuple[Index, Index]:
    """The order that sorts the keys, and each key's place in it."""
    order = np.argsort(keys)
    return order, np.argsort(order).astype(np.int32)
