"""Count each run once, however many of the inputs hold it."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from memprof.base.arrays import Array
from memprof.loading.inputs import Input
from memprof.loading.reading import ProfileFile, Reading
from memprof.loading.reading_log import ReadingLog
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.identities import RunIdentity
from memprof.model.processes import RecordedProcess
from memprof.schemas.mib import MEASURED_FIELDS

if TYPE_CHECKING:  # it is imported only when an index is read
    from memprof.formats.indexed.reader import IndexFile

# Merged files store these hashes, so they must never change. Hashing all of a dump would cost as
# much as merging it. Its load addresses alone tell most runs apart, and these parts the rest.
_HEAD_STACKS = 64
_HEAD_ROWS = 512
_WHOLE_COLUMNS = ("total_size", "total_access_count", "total_lifetime", "dealloc_timestamp")


def merged_once(reading: Reading, merge: Callable[[], Heap], can_restart: bool = True) -> Heap:
    """Return `merge()`, which must pass the reading's files through `distinct_runs`.

    A run cannot be taken out of a sum. So if a later input turns out to include earlier ones, the
    merge starts again without them.
    """
    heap = merge()
    if reading.log.runs.overlap and can_restart and all(map(_can_be_reread, reading.inputs)):
        reading.inputs, left_out = reading.log.runs.without_repeats(reading.inputs)
        reading.log = ReadingLog()
        del heap
        heap = merge()
        reading.log.runs.repeats += left_out
    reading.log.require_data()
    reading.log.runs.require_no_overlap()
    if reading.double_counting == "refuse":
        reading.log.require_no_double_counting(heap.total_size)
    return replace(heap, origin=heap.origin._replace(identities=reading.log.runs.identities()))


def distinct_runs(files: Iterable[ProfileFile], reading: Reading) -> Iterator[ProfileFile]:
    """Yield the files without the snapshots, indexes and dumps whose runs have come before."""

    def is_new(item: Input, identities: Sequence[RunIdentity]) -> bool:
        runs = [run._replace(weight=run.weight * item.weight) for run in identities]
        if reading.double_counting == "allow":
            reading.log.runs.add(item.name, runs)
            return True
        return reading.log.runs.admit(item, runs)

    def new_dumps(item: Input, dumps: Iterable[Dump]) -> Iterator[Dump]:
        return (dump for dump in dumps if is_new(item, _of_dump(dump)))

    for file in files:
        item, contents = file.item, file.contents
        if isinstance(contents, Heap):
            if is_new(item, _of_heap(contents)):
                origin = contents.origin._replace(identities=())  # the ledger has them now
                yield file._replace(contents=replace(contents, origin=origin))
        elif not file.format.is_index:
            yield file._replace(contents=new_dumps(item, cast(Iterable[Dump], contents)))
        elif is_new(item, _of_index(cast("IndexFile", contents))):
            yield file


def _can_be_reread(item: Input) -> bool:
    is_path = isinstance(item.origin, str | os.PathLike) and item.origin != "-"
    return is_path and bool(item.folder or os.path.isfile(item.name) or item.is_url)


def _of_dump(dump: Dump) -> Sequence[RunIdentity]:
    if dump.note:
        known = dump.note.identities or _of_old_merge(dump.processes, dump.is_probed)
        if known:
            return known
    if dump.token:
        last_time = max((int(p.times.max(initial=0)) for p in dump.processes), default=0)
        progress = (last_time + int(dump.columns["alloc_count"].sum())) % 2**64
        return [RunIdentity(dump.token, progress=progress)]
    first = dump.pc_stacks.take(np.arange(min(len(dump.pc_stacks), _HEAD_STACKS)))
    facts = dump.version, dump.note and dump.note.runs, list(map(tuple, dump.segments))
    figures = _figures(dump.columns, dump.histograms.values)
    return [_hashed(facts, figures, *(pcs for _, pcs in first.blocks()))]


def _of_heap(heap: Heap) -> Sequence[RunIdentity]:
    origin = heap.origin
    if known := origin.identities or _of_old_merge(heap.processes, not origin.lacks_probe):
        return known
    return [_hashed(heap.runs, _figures(heap.mibs.columns, heap.mibs.histograms.values), heap.ids)]


def _of_old_merge(processes: Sequence[RecordedProcess], lists_all: bool) -> list[RunIdentity]:
    """A file from before version 3 has no identities, but its timelines can stand in for them."""
    timelines = (_hashed((p.pid, p.name), p.times, p.live_sizes, p.rss) for p in processes)
    return list(timelines) if lists_all else []


def _of_index(file: "IndexFile") -> list[RunIdentity]:
    profile = file.profile
    lists = (profile.stacks, profile.alloc_sites, profile.call_sites, profile.callees)
    figures = _sums([*profile.mibs.columns.values(), *(each.values for each in lists)])
    counters = file.has_counters and os.path.realpath(file.name)  # which are not compared
    facts = (figures, profile.data_access, counters)
    return [_hashed(facts, profile.guids, profile.frame_hashes())]


def _figures(columns: dict[str, Array], histogram_cells: Array) -> Array:
    """Return the first values of LLVM's columns, and checksums of all values of a few."""
    heads = [columns[f.column][:_HEAD_ROWS] for f in MEASURED_FIELDS if f.column in columns]
    sums = np.array(_sums(columns[name] for name in _WHOLE_COLUMNS), np.uint64)
    parts = [*heads, histogram_cells[:_HEAD_ROWS], sums]
    return np.concatenate(parts, dtype=np.uint64, casting="unsafe")


def _sums(arrays: Iterable[Array]) -> list[int]:
    """Return a checksum of each array, which also depends on the order of its values."""
    sums, factors = [], np.zeros(0, np.uint64)
    for array in arrays:
        if len(factors) != len(array):
            factors = np.arange(1, 2 * len(array), 2, dtype=np.uint64)
            factors *= factors * np.uint64(0x9E3779B97F4A7C15)
        sums.append(int(np.dot(array.astype(np.uint64, copy=False), factors)))
    return sums


def _hashed(facts: object, *arrays: Array) -> RunIdentity:
    digest = hashlib.blake2b(repr(facts).encode(), digest_size=8)
    for array in arrays:
        digest.update(array.tobytes())
    return RunIdentity(int.from_bytes(digest.digest(), "little"))
