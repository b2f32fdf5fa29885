"""What a file holds, and what it costs to decode."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memprof.analysis.coverage import modules_by_size
from memprof.errors import warn
from memprof.formats.detect import Kind, kind_of
from memprof.formats.indexed.reader import IndexFile
from memprof.loading.collect import Collector
from memprof.loading.inputs import Input, describe
from memprof.loading.ledger import Ledger
from memprof.loading.naming import attach_binaries
from memprof.model.heap import Heap
from memprof.progress import progress
from memprof.schemas.releases import READERS, WRITERS
from memprof.symbols.binaries import Binaries


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start


def inventory(inputs: list[Input], binaries: Binaries, keep_going: bool) -> dict[str, Any]:
    """The document of `info --json`. Each file is decoded on its own."""
    clock, ledger, files = Stopwatch(), Ledger(), []
    with progress("reading", len(inputs), " files") as advance:
        for item in inputs:
            collector = Collector(keep_going)
            if entry := _entry(item, collector, binaries, clock):
                files.append(entry)
            ledger.update(collector.ledger)
            advance(1)
    ledger.require_data()
    binaries.check_used(describe(inputs))
    for remark in (*ledger.remarks(), *ledger.double_counting(sum(f["total_size"] for f in files))):
        warn(remark)
    ledger.report_faults()
    memory = sum(file["memory_bytes"] for file in files)
    return {"files": files, "seconds": clock.seconds, "memory_bytes": memory}


def _entry(
    item: Input, collector: Collector, binaries: Binaries, clock: Stopwatch
) -> dict[str, Any] | None:
    with clock.stage("read"):
        source = collector.open(item)
    if source is None:
        return None
    kind = kind_of(source.data)
    with clock.stage("decode"):
        decoded = collector.decode(source)
        if isinstance(decoded, Iterator):
            decoded = iter(list(decoded))
    with clock.stage("merge"):
        collector.add_decoded(item, decoded)
        heap, ledger = collector.result()
    if kind is None or not ledger.files:
        return None
    with clock.stage("summarize"):
        heap = attach_binaries(heap, binaries, with_names=False)
        is_index = isinstance(decoded, IndexFile)
        return {
            "path": item.name,
            "format": kind.value,
            **(
                _index_versions(decoded)
                if isinstance(decoded, IndexFile)
                else _raw_versions(heap, ledger, kind)
            ),
            "dumps": ledger.dumps,
            **_contents(heap),
            "modules": [] if is_index else modules_by_size(heap).records(),
        }


def _raw_versions(heap: Heap, ledger: Ledger, kind: Kind) -> dict[str, Any]:
    versions = sorted(ledger.versions) or [heap.version]
    readers = set.intersection(*(set(READERS[version]) for version in versions))
    return {
        "version": heap.version,
        "versions": versions,
        "written_by": sorted(number for version in versions for number in WRITERS[version]),
        "read_by": sorted(readers) if kind is Kind.RAW else [],
    }


def _index_versions(file: IndexFile) -> dict[str, Any]:
    """Its version is that of the MemProf section. YAML has none."""
    return {
        "version": file.format.version if file.format else None,
        "versions": [file.format.version] if file.format else [],
        "written_by": [],
        "read_by": list(file.readers),
    }


def _contents(heap: Heap) -> dict[str, Any]:
    return {
        "runs": heap.runs,
        "contexts": len(heap),
        "alloc_count": heap.mibs.total("alloc_count"),
        "total_size": heap.total_size,
        "has_histograms": bool(len(heap.mibs.histograms.values)),
        "memory_bytes": heap.nbytes,
    }
