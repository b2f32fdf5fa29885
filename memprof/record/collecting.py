"""Merge the files of a command's processes into one heap with names."""

import os
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from memprof.base.files.source import Source
from memprof.base.notices import announce, muted
from memprof.errors import MemprofError
from memprof.formats.recording.reader import Recording
from memprof.loading.inputs import Input
from memprof.loading.loader import attach_binaries, attach_types, merge_inputs
from memprof.loading.reading import ProfileFile, Reading
from memprof.loading.reading_log import BUILDS
from memprof.model.commands import RecordedCommand
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.merge import merge_heaps
from memprof.model.origin import HeapOrigin
from memprof.record.census import Entry, command_ending, take_census
from memprof.record.discovery import discover
from memprof.record.environment import Settings
from memprof.record.folder import Harvest
from memprof.record.live_accesses import with_live_accesses
from memprof.record.looks import OutsideLooks
from memprof.record.process import Observed
from memprof.schemas.raw import RAW_FORMATS
from memprof.symbols.binaries import UNVERIFIED


class Collected(NamedTuple):
    heap: Heap  # `origin.commands` has the command, with all its processes
    unreadable: list[str]
    entries: list[Entry]


class _CommandReading(Reading):
    """Completes each recording with what its process could not know: how and when it ended."""

    def __init__(
        self, entries: Iterable[Entry], raw_files: Iterable[str], looks: OutsideLooks | None
    ) -> None:
        self._looks = looks
        self.entries = {entry.image.path: entry for entry in entries if entry.image}
        paths = [*self.entries, *raw_files]
        super().__init__(list(map(Input, paths)), keep_going=True, double_counting="warn")

    def _recorded(self, item: Input, source: Source, recording: Recording) -> ProfileFile:
        if (entry := self.entries.get(item.name)) is None:
            return super()._recorded(item, source, recording)
        header, is_running = recording.header, entry.ending.kind == "running"
        end_time = time.monotonic_ns() if is_running else entry.end_time
        if end_time and recording.ending.kind == "running":
            lasted = (end_time - int(header["start_time"])) // 10**6
            header["last_time"] = max(int(header["last_time"]), lasted)
        if is_running:
            recording = with_live_accesses(recording, entry.pid)
        recording = self._looks.added_to(recording) if self._looks else recording
        file = super()._recorded(item, source, recording)
        (dump,) = cast(list[Dump], file.contents)
        processes = tuple(replace(process, ending=entry.ending) for process in dump.processes)
        return file._replace(contents=[replace(dump, processes=processes)])


def collect_command(
    command: Sequence[str],
    found: Harvest,
    seen: Observed,
    settings: Settings,
    looks: OutsideLooks | None,
) -> Collected:
    """The heap is empty if no process could be recorded."""
    program = shutil.which(command[0]) or command[0]
    entries = take_census(found, seen, program, settings)
    counted = (entry for entry in entries if entry.coverage != "not instrumented")
    reading = _CommandReading(
        counted, (p for paths in found.raw_files.values() for p in paths), looks
    )
    heap = _named_heap(reading, command, seen)
    unreadable = [name for name, _ in reading.log.faults]
    for entry in filter(None, map(reading.entries.get, unreadable)):
        entry.coverage = "unreadable"
    processes = tuple(entry.process for entry in entries)
    summary = RecordedCommand(os.path.basename(program), seen.pid, command_ending(seen), processes)
    origin = heap.origin._replace(runs=1, commands=(summary,))
    return Collected(replace(heap, origin=origin), found.unreadable + unreadable, entries)


def _named_heap(reading: Reading, command: Sequence[str], seen: Observed) -> Heap:
    try:
        heap = merge_inputs(reading) if reading.inputs else None
    except MemprofError:
        if reading.log.files or not reading.log.faults:
            raise
        announce(reading.log.notices(0))
        heap = None
    if heap is None:
        return replace(merge_heaps(), origin=HeapOrigin(max(RAW_FORMATS)))
    # One command may well start several programs. And the recorder knows the path of each binary,
    # so one without a build id is still the right one.
    with muted(BUILDS, *([] if heap.origin.lacks_probe else [UNVERIFIED])):
        binaries = discover(heap, command, seen.binaries)
        heap = attach_binaries(heap, binaries)
        heap = attach_types(heap, binaries)
        announce(reading.notices(heap))
    return heap
