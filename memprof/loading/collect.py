"""Read files one after the other into one merge."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from memprof.errors import MemprofError
from memprof.formats.detect import Kind, is_profile, kind_of, require_kind
from memprof.formats.raw_reader import DumpReader
from memprof.formats.source import BrokenStreamError, Source, read_source
from memprof.loading.inputs import Input
from memprof.loading.ledger import Ledger
from memprof.model.double_counting import Fingerprint, Process, fingerprint, sketch
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.merge import Merger
from memprof.model.modules import mappings_of


class Collected(NamedTuple):
    heap: Heap
    ledger: Ledger


def open_local(item: Input) -> Source:
    if item.is_url:
        raise MemprofError(
            f"{item.name}: URLs are read by a cluster's workers; download it first, or use "
            "`memprof merge --scheduler local`"
        )
    return read_source(item.origin, is_profile)


class Collector:
    """With `keep_going`, what cannot be read goes to the ledger instead of being raised."""

    def __init__(
        self, keep_going: bool = False, opener: Callable[[Input], Source] = open_local
    ) -> None:
        self.ledger = Ledger()
        self._merger = Merger()
        self._keep_going = keep_going
        self._opener = opener

    def add(self, item: Input) -> None:
        if source := self.open(item):
            self.add_source(item, source)

    def open(self, item: Input) -> Source | None:
        """The bytes of a profile. None if it was passed over, or skipped for a fault."""
        if item.folder and not item.is_url and not os.path.isfile(item.name):
            self.ledger.passed_over.append((item.folder, item.name))
            return None
        source, fault = self._try_to_open(item)
        if item.folder:
            if source and kind_of(source.data) is not Kind.RAW:
                self.ledger.passed_over.append((item.folder, item.name))
                return None
            self.ledger.folder_kinds.setdefault(item.folder, set())
        if fault:
            self._fault(item.name, fault)
            if not source or kind_of(source.data) is not Kind.RAW:
                self.ledger.skipped += 1
                return None
        return source

    def add_source(self, item: Input, source: Source) -> None:
        try:
            kind = require_kind(source)
            heap = None if kind is Kind.RAW else _read_heap(source, kind)
        except MemprofError as error:
            self._fault(item.name, error)
            self.ledger.skipped += 1
            return
        if heap is None:
            self.add_dumps(item, self.dumps_of(source))
        else:
            self._merger.add_heap(heap, item.weight)
            self.ledger.files += 1
            self.ledger.note_build(item.name, list(heap.modules), is_merge=True)

    def dumps_of(self, source: Source) -> Iterator[Dump]:
        """The whole dumps of a raw file, which are entered in the ledger."""
        ledger, before = self.ledger, self.ledger.dumps
        reader = DumpReader(source, lambda error: self._fault(source.name, error))
        for dump in reader:
            ledger.dumps += 1
            ledger.versions.add(dump.version)
            if len(dump.stacks) > len(dump.stack_of_mib):
                ledger.spare_stacks.append(source.name)
            yield dump
        ledger.files += ledger.dumps > before
        ledger.skipped += ledger.dumps == before
        if reader.foreign_bytes:
            ledger.noisy.append((source.name, reader.foreign_bytes))

    def add_dumps(self, item: Input, dumps: Iterable[Dump]) -> None:
        """Merge the dumps of one file. Those of one process are one run."""
        processes: dict[Fingerprint, Process] = {}
        for dump in dumps:
            hashes = self._merger.add_dump(dump, item.weight)
            modules = [mapping.module for mapping in mappings_of(dump)]
            self.ledger.note_build(item.name, modules, is_merge=bool(dump.note))
            if item.folder:
                self.ledger.folder_kinds[item.folder].add(bool(dump.note))
            if dump.note:
                self._merger.add_runs(dump.note.runs * item.weight)
                continue
            layout, sizes = fingerprint(dump), sketch(dump, hashes, item.weight)
            earlier = processes.get(layout)
            if earlier and earlier.is_continued_by(dump, sizes):
                earlier.add(dump, sizes)
                continue
            if earlier:
                self.ledger.doubt.add(layout, earlier)
            processes[layout] = Process.of(item.name, dump, sizes)
            self._merger.add_runs(item.weight)
        for layout, process in processes.items():
            self.ledger.doubt.add(layout, process)

    def result(self) -> Collected:
        return Collected(self._merger.result(), self.ledger)

    def _try_to_open(self, item: Input) -> tuple[Source | None, MemprofError | None]:
        try:
            return self._opener(item), None
        except BrokenStreamError as error:
            return error.salvaged, error
        except MemprofError as error:
            return None, error

    def _fault(self, name: str, error: MemprofError) -> None:
        if not self._keep_going:
            raise error
        self.ledger.faults.append((name, str(error)))


def _read_heap(source: Source, kind: Kind) -> Heap:
    if kind is not Kind.SNAPSHOT:
        raise MemprofError(
            f"{source.name}: is an {kind.value} profile; name the raw profile that it was made from"
        )
    from memprof.formats.snapshot import read_snapshot

    return read_snapshot(source)
