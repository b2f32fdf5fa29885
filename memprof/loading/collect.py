"""Read files one after the other into one merge."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from memprof.errors import MemprofError, warn
from memprof.formats.detect import Kind, is_profile, kind_of, require_kind
from memprof.formats.raw_reader import DumpReader
from memprof.formats.source import BrokenStreamError, Source, read_source
from memprof.loading.inputs import Input
from memprof.loading.ledger import Ledger
from memprof.model.arrays import U64
from memprof.model.double_counting import Fingerprint, Process, fingerprint, sketch
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.index_heap import heap_of_index
from memprof.model.merge import Merger
from memprof.model.modules import mappings_of
from memprof.progress import progress

if TYPE_CHECKING:
    from memprof.formats.indexed.reader import IndexFile

Decoded: TypeAlias = "Iterator[Dump] | Heap | IndexFile | None"  # None: skipped for a fault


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
        self._examples: dict[bool, str] = {}  # a file that is an index, and one that is not

    def add_all(self, inputs: list[Input]) -> None:
        """Inputs whose folders have been expanded. At least one must give data."""
        with progress("merging", len(inputs), " files") as advance:
            for item in inputs:
                self.add(item)
                advance(1)
        self.ledger.require_data()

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
        self.add_decoded(item, self.decode(source))

    def decode(self, source: Source) -> Decoded:
        """Dumps are decoded only as they are asked for."""
        try:
            kind = require_kind(source)
            return self.dumps_of(source) if kind is Kind.RAW else _read_whole(source, kind)
        except MemprofError as error:
            self._fault(source.name, error)
            self.ledger.skipped += 1
            return None

    def add_decoded(self, item: Input, decoded: Decoded) -> None:
        if decoded is None:
            return
        if isinstance(decoded, Iterator):
            self.add_dumps(item, decoded)
            return
        self._require_one_kind(item, is_index=not isinstance(decoded, Heap))
        self.ledger.files += 1
        if isinstance(decoded, Heap):
            self._take_snapshot(item, decoded)
        else:
            self._take_index(item, decoded)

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
            self._require_one_kind(item, is_index=False)
            hashes = self._merger.add_dump(dump, item.weight)
            modules = [mapping.module for mapping in mappings_of(dump)]
            self.ledger.note_build(item.name, modules, is_merge=bool(dump.note))
            if item.folder:
                self.ledger.folder_kinds[item.folder].add(bool(dump.note))
            if dump.note:
                self._merger.add_runs(dump.note.runs * item.weight)
                self._take_dump(item, None, hashes, dump)
                self._end_run(None)
                continue
            layout, sizes = fingerprint(dump), sketch(dump, hashes, item.weight)
            earlier = processes.get(layout)
            if earlier and earlier.is_continued_by(dump, sizes):
                earlier.add(dump, sizes)
                self._take_dump(item, layout, hashes, dump)
                continue
            if earlier:
                self.ledger.doubt.add(layout, earlier)
                self._end_run(layout)
            processes[layout] = Process.of(item.name, dump, sizes)
            self._merger.add_runs(item.weight)
            self._take_dump(item, layout, hashes, dump)
        for layout, process in processes.items():
            self.ledger.doubt.add(layout, process)
            self._end_run(layout)

    def result(self) -> Collected:
        return Collected(self._merger.result(), self.ledger)

    # The merge that makes an index overrides these four.

    def _take_dump(self, item: Input, run: Hashable, hashes: U64, dump: Dump) -> None:
        """A dump has been merged. `run` is the same for all dumps of one process."""

    def _end_run(self, run: Hashable) -> None:
        """No further dump belongs to that process."""

    def _take_snapshot(self, item: Input, heap: Heap) -> None:
        self._merger.add_heap(heap, item.weight)
        self.ledger.note_build(item.name, list(heap.modules), is_merge=True)

    def _take_index(self, item: Input, file: "IndexFile") -> None:
        warn_of_counters(file)
        self._merger.add_heap(heap_of_index(file.profile), item.weight)

    def _require_one_kind(self, item: Input, is_index: bool) -> None:
        self._examples.setdefault(is_index, item.name)
        if len(self._examples) > 1:
            raise MemprofError(
                f"{self._examples[True]}: is an index, which holds no addresses, so its contexts "
                f"cannot be matched with those of {self._examples[False]}; make an index of the "
                "runs first, with `memprof merge RUNS -b PROGRAM -o runs.profdata`"
            )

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


def warn_of_counters(file: "IndexFile") -> None:
    if file.has_counters:
        warn(f"{file.name}: also holds PGO counters; only its heap profile is read")


def _read_whole(source: Source, kind: Kind) -> "Heap | IndexFile":
    if kind.is_index:
        from memprof.formats.indexed.reader import read_index

        return read_index(source)
    from memprof.formats.snapshot import read_snapshot

    return read_snapshot(source)
