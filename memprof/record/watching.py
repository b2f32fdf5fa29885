"""Read the present state of a running `memprof run`, without stopping or signalling anything."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from memprof.base.files.source import read_source
from memprof.errors import MemprofError
from memprof.formats.recording.as_dump import dump_of
from memprof.formats.recording.looks import read_full_look
from memprof.formats.recording.reader import Extent, Recording, read_recording, used_size
from memprof.loading.loader import attach_binaries
from memprof.loading.naming import recorded_paths
from memprof.model.heap import Heap
from memprof.model.merge import Merger
from memprof.record.descendants import living
from memprof.record.looks import recording_path, resident_bytes
from memprof.record.recorder.build import built_survey
from memprof.record.survey import Surveyor
from memprof.schemas.recording import Kind
from memprof.symbols.binaries import Binaries, sound_binaries


class RunningProcess(NamedTuple):
    pid: int
    name: str
    rss: int  # without the recorder's own memory


class Present(NamedTuple):
    heap: Heap  # its `live_size` and `mapped_size` are those of now
    processes: list[RunningProcess]  # largest first


class Watch:
    """Watches a process and all below it; with `patterns`, only those whose name matches one."""

    def __init__(self, pid: int, patterns: Sequence[str]) -> None:
        self._pid, self._patterns, self._surveyor = pid, patterns or ["*"], None
        if not os.path.isdir(f"/proc/{pid}"):
            raise MemprofError(f"no process has PID {pid}", remedy="give that of `memprof run`")
        with suppress(MemprofError, OSError), tempfile.TemporaryDirectory() as spare:
            self._surveyor = Surveyor(built_survey(spare))

    @property
    def is_running(self) -> bool:
        return bool(living([self._pid]))

    def present(self) -> Present | None:
        """Return what is live now, or None if no process is being recorded."""
        merger, processes, seen = Merger(), [], set()
        for process in living([self._pid]):
            with suppress(MemprofError):  # it has just ended
                # A child of vfork has its parent's memory, and so seems to have its file.
                if (path := recording_path(process.pid)) and path not in seen:
                    seen.add(path)
                    recording = read_recording(read_source(path, used_size=used_size))
                    if not any(fnmatchcase(recording.name, each) for each in self._patterns):
                        continue
                    recording, own = self._with_present_look(process.pid, recording)
                    merger.add_dump(dump_of(recording))
                    rss = max(resident_bytes(process.pid) - own, 0)
                    processes.append(RunningProcess(process.pid, recording.name, rss))
        if not processes:
            return None
        merger.add_runs(1)
        heap = merger.result()
        binaries = Binaries(candidates=[each.path for each in sound_binaries(recorded_paths(heap))])
        processes.sort(key=lambda process: -process.rss)
        return Present(attach_binaries(heap, binaries), processes)

    def _with_present_look(self, pid: int, recording: Recording) -> tuple[Recording, int]:
        """Keep only one look: a new one if the system lets us read the process, else its latest.
        Also returns the recorder's own resident bytes."""
        looks = [extent.records for extent in recording.extents.get(Kind.LOOK_DETAILS, ())]
        with suppress(OSError):
            if self._surveyor:
                looks = [self._surveyor.look(pid, recording, with_blocks=False)]
        if not looks:
            return recording, 0
        latest = max(looks, key=lambda each: read_full_look(recording, each).look.time)
        extents = recording.extents | {int(Kind.LOOK_DETAILS): [Extent(0, latest)]}
        return replace(recording, extents=extents), read_full_look(recording, latest).look.recorder
