"""Merge decoded files into one heap, and count their runs."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.loading.double_counting import Fingerprint, ProcessDumps, fingerprint, sketch
from memprof.loading.inputs import Input
from memprof.loading.reading import ProfileFile
from memprof.loading.reading_log import ReadingLog
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.merge import Merger
from memprof.model.modules import mappings_of

if TYPE_CHECKING:
    from memprof.formats.indexed.reader import IndexFile


class Watcher:
    """Callbacks for each input, for work that needs more than the sum of the inputs."""

    def see_dump(self, item: Input, dump: Dump) -> None:
        """A dump has been merged."""

    def take_index(self, item: Input, file: "IndexFile") -> bool:
        """An index was read. Return True to keep it out of the heap."""
        return False

    def end_file(self, file: ProfileFile) -> None:
        """All of the file has been merged."""


def collect(files: Iterable[ProfileFile], log: ReadingLog, watcher: Watcher | None = None) -> Heap:
    """Return the sum of the files. Anything noteworthy about them goes into `log`."""
    collector = _Collector(log, watcher or Watcher())
    for file in files:
        collector.add(file)
    return collector.result()


def warn_of_counters(file: "IndexFile") -> None:
    if file.has_counters:
        warn(f"{file.name}: also holds PGO counters; only its heap profile is read")


class _Collector:
    def __init__(self, log: ReadingLog, watcher: Watcher) -> None:
        self._log, self._watcher, self._merger = log, watcher, Merger()
        self._examples: dict[bool, str] = {}  # a file with addresses, and one without

    def add(self, file: ProfileFile) -> None:
        item, contents = file.item, file.contents
        if isinstance(contents, Heap):
            self._require_one_kind(item, has_addresses=True)
            self._merger.add_heap(contents, item.weight)
            self._log.note_build(item.name, list(contents.modules), is_merge=True)
        elif file.format.is_index:
            self._add_index(item, cast("IndexFile", contents))
        else:
            self._add_dumps(item, cast(Iterable[Dump], contents))
        self._watcher.end_file(file)

    def result(self) -> Heap:
        heap = self._merger.result()
        self._log.lacks_probe |= heap.origin.lacks_probe
        return heap

    def _add_index(self, item: Input, file: "IndexFile") -> None:
        from memprof.formats.indexed.as_heap import heap_of_index

        if not self._watcher.take_index(item, file):
            self._require_one_kind(item, has_addresses=False)
            warn_of_counters(file)
            self._merger.add_heap(heap_of_index(file.profile), item.weight)

    def _add_dumps(self, item: Input, dumps: Iterable[Dump]) -> None:
        """Merge the dumps of one file. Those of one process are one run."""
        processes: dict[Fingerprint, ProcessDumps] = {}
        for dump in dumps:
            self._require_one_kind(item, has_addresses=True)
            hashes = self._merger.add_dump(dump, item.weight)
            self._watcher.see_dump(item, dump)
            modules = [mapping.module for mapping in mappings_of(dump)]
            self._log.note_build(item.name, modules, is_merge=bool(dump.note))
            if item.folder:
                is_old_merge = bool(dump.note and not dump.note.identities)
                self._log.folder_kinds[item.folder].add(is_old_merge)
            if dump.note or dump.is_probed:  # neither repeats blocks of another dump
                self._merger.add_runs((dump.note.runs if dump.note else 1) * item.weight)
                continue
            layout, sizes = fingerprint(dump), sketch(dump, hashes, item.weight)
            earlier = processes.get(layout)
            if earlier and earlier.is_continued_by(dump, sizes):
                earlier.add(dump, sizes)
                continue
            if earlier:
                self._log.doubt.add(layout, earlier)
            processes[layout] = ProcessDumps.of(item.name, dump, sizes)
            self._merger.add_runs(item.weight)
        for layout, process in processes.items():
            self._log.doubt.add(layout, process)

    def _require_one_kind(self, item: Input, has_addresses: bool) -> None:
        self._examples.setdefault(has_addresses, item.name)
        if len(self._examples) > 1:
            raise MemprofError(
                "is an index, which holds no addresses, so its contexts cannot be matched with "
                f"those of {self._examples[True]}",
                path=self._examples[False],
                remedy="make an index of the runs first, with `memprof merge RUNS -b PROGRAM -o "
                "runs.profdata`",
            )
