"""The steps from input files to a heap. Callers run the ones that they need, in this order:

1. `merge_inputs` reads and sums the files.
2. `attach_binaries` finds the binaries and names the frames.
3. `Binaries.check_used` refuses a binary that belongs to none of the profiles.
4. `attach_types` adds the type that each context allocates.
5. `Reading.notices` returns the warnings about the files, for the caller to announce.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from memprof.base.files.mapped import watching_inputs
from memprof.base.notices import announce
from memprof.base.progress import progress
from memprof.loading.collect import Watcher, collect
from memprof.loading.distinct_runs import distinct_runs, merged_once
from memprof.loading.naming import attach_binaries
from memprof.loading.read_ahead import read_ahead
from memprof.loading.reading import ProfileFile, Reading, with_all_dumps
from memprof.loading.reading_log import BUILDS
from memprof.model.heap import Heap
from memprof.model.type_merge import BestTypes
from memprof.model.types import Statements
from memprof.symbols.binaries import Binaries

__all__ = ["Stopwatch", "attach_binaries", "attach_types", "load_each", "merge_inputs"]


@watching_inputs()
def merge_inputs(reading: Reading, watcher: Watcher | None = None) -> Heap:
    """Return the sum of all the files. Only the frames that came from a snapshot have names."""

    def merge() -> Heap:
        with read_ahead(reading) as files:
            return collect(distinct_runs(files, reading), reading.log, watcher)

    return merged_once(reading, merge, can_restart=watcher is None)  # it cannot forget a file


@watching_inputs()
def attach_types(heap: Heap, binaries: Binaries, statements: Statements | None = None) -> Heap:
    """Return a named heap with its types. Those from a snapshot stay unless better are found."""
    from memprof.symbols.types import type_contexts

    if not heap.origin.has_addresses:
        return heap
    best, rows = BestTypes(), np.arange(len(heap))
    for types in filter(None, (heap.types, type_contexts(heap, binaries, statements))):
        best.add(rows, types)
    return replace(heap, types=best.result(rows))


class Stopwatch:
    """Adds up the wall time of each named stage."""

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
    """Yield a separate heap, without names, for each file. Warnings come after the last one."""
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
