"""The one way in: files and binaries to heaps, with all that there is to say about them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memprof.base.files.mapped import watching_inputs
from memprof.base.notices import Notice, announce, collecting
from memprof.base.progress import progress
from memprof.loading.collect import Watcher, collect
from memprof.loading.inputs import describe
from memprof.loading.naming import attach_binaries
from memprof.loading.read_ahead import read_ahead
from memprof.loading.reading import ProfileFile, Reading, with_all_dumps
from memprof.loading.reading_log import BUILDS
from memprof.model.heap import Heap
from memprof.model.type_merge import BestTypes
from memprof.model.types import Statements
from memprof.symbols.binaries import Binaries


class Loaded(NamedTuple):
    heaps: list[Heap]  # one for each reading
    notices: list[Notice]

    @property
    def heap(self) -> Heap:
        return self.heaps[0]


@watching_inputs()
def load(
    *readings: Reading,
    binaries: Binaries | Callable[[Heap], Binaries] | None = None,
    with_names: bool = True,
    with_types: bool = False,
    statements: Statements | None = None,
    check_binaries: bool = True,
    watcher: Watcher | None = None,
    scheduler: str | None = None,
) -> Loaded:
    """Merge and name each reading. Nothing is printed: the caller announces the notices.

    The `binaries` may belong to any reading, or be a function that finds those of the first. With
    `check_binaries`, the wrong program is refused. `scheduler` is a Dask cluster to merge on.
    """
    with collecting() as notices:
        sums = [_summed(reading, watcher, scheduler) for reading in readings]
        found = binaries(sums[0]) if callable(binaries) else binaries
        heaps = sums
        if found is not None:
            heaps = [attach_binaries(heap, found, with_names) for heap in sums]
            if check_binaries:
                found.check_used(describe([item for each in readings for item in each.inputs]))
            if with_types:
                heaps = [attach_types(heap, found, statements) for heap in heaps]
        for reading, heap in zip(readings, heaps, strict=True):
            announce(reading.log.notices(heap.total_size))
    return Loaded(heaps, notices)


@watching_inputs()
def attach_types(heap: Heap, binaries: Binaries, statements: Statements | None = None) -> Heap:
    """For a heap that has its names. What a snapshot knows stays, unless the binaries know more."""
    from memprof.symbols.types import type_contexts

    if heap.origin.is_index:
        return heap
    best, rows = BestTypes(), np.arange(len(heap))
    for types in filter(None, (heap.types, type_contexts(heap, binaries, statements))):
        best.add(rows, types)
    return replace(heap, types=best.result(rows))


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start


def load_each(
    reading: Reading, binaries: Binaries, clock: Stopwatch
) -> Iterator[tuple[ProfileFile, Heap]]:
    """A heap without names for each file on its own. The notices are announced after the last."""
    total_size = 0
    with progress("reading", len(reading.inputs), " files") as advance:
        for item in reading.inputs:
            advance(1)
            with clock.stage("read"):
                source = reading.open(item)
            with clock.stage("decode"):
                file = reading.decode(item, source) if source else None
                file = with_all_dumps(file) if file else None
            if file is None or file.contents == []:
                continue
            with clock.stage("merge"):
                heap = attach_binaries(collect([file], reading.log), binaries, with_names=False)
            total_size += heap.total_size
            yield file, heap
    reading.log.require_data()
    binaries.check_used(reading.name)
    announce(notice for notice in reading.log.notices(total_size) if notice.kind != BUILDS)


def _summed(reading: Reading, watcher: Watcher | None, scheduler: str | None) -> Heap:
    if scheduler:
        from memprof.loading.cluster.merging import collect_on_cluster

        heap = collect_on_cluster(reading, scheduler)
    else:
        with read_ahead(reading) as files:
            heap = collect(files, reading.log, watcher)
    reading.log.require_data()
    return heap
