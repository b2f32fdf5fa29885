"""Look from outside at the pages of the processes that do not look at their own.

A process looks when it allocates or frees. So it cannot while it sleeps, or only fills memory that
it already has, and it must not in a sandbox.
"""

import mmap
import os
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from memprof.base.files.source import Source
from memprof.errors import MemprofError
from memprof.formats.recording.looks import all_looks, choose_looks, read_full_look
from memprof.formats.recording.reader import Extent, Recording, read_recording
from memprof.model.residency import PAGE_SIZE, Look
from memprof.record.descendants import children_of, living
from memprof.record.survey import Surveyor, milliseconds_since_start
from memprof.schemas import resident as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.recording import HEADER, Kind

_HEADER = dtype_of(HEADER)
_RECORDING = re.compile(rb"^\S+ rw-s 0+ \S+ \S+ +(/.*/\d+-[^/\n]+\.rec)$", re.MULTILINE)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.2  # seconds between two rounds
_REST = 4  # after a round, wait this many times as long as it took
_IDLE = 20  # ms without an allocation or a free
_LEAST_CHANGE = 1 << 18


@dataclass
class _Looks:
    """The looks from outside at one process."""

    parts: list[memoryview] = field(default_factory=list)  # of LOOKS
    kept: list[memoryview] = field(default_factory=list)  # of LOOK_DETAILS


class _Sighting(NamedTuple):
    path: str  # of the recording
    rss: int
    checked_at: float  # when the whole recording was last read


def recording_path(pid: int) -> str | None:
    """Return the path of the recording that a process of `memprof run` is writing."""
    with suppress(OSError):
        if found := _RECORDING.search(Path(f"/proc/{pid}/maps").read_bytes()):
            return os.fsdecode(found[1])
    return None


def resident_bytes(pid: int) -> int:
    """Return the RSS of a process, or 0 if it cannot be read."""
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * PAGE_SIZE
    return 0


class OutsideLooks:
    def __init__(self, library: Path) -> None:
        self._surveyor = Surveyor(library)
        self._looks: dict[str, _Looks] = {}  # by the name of the recording
        self._sightings: dict[int, _Sighting] = {}  # by PID

    def work_until(self, has_ended: threading.Event) -> None:
        """Watch all processes below this one. Call it in a thread of its own, as a look at a huge
        process takes seconds."""
        pause, rest = _FIRST_PAUSE, 0.0
        while not has_ended.wait(rest):
            start = time.thread_time()
            pids = [process.pid for process in living(children_of(os.getpid()))]
            self._sightings = {pid: seen for pid in pids if (seen := self._sightings.get(pid))}
            for pid in pids:
                if not has_ended.is_set():
                    with suppress(OSError, ValueError, MemprofError):
                        self._consider(pid)
            pause = min(pause * 1.05, _LONGEST_PAUSE)
            rest = max(pause, _REST * (time.thread_time() - start))

    def look_now(self, pid: int) -> None:
        """Look at a process that goes on running, for a snapshot of it."""
        with suppress(OSError, ValueError, MemprofError):
            if path := recording_path(pid):
                self._look(pid, _as_it_is_now(path))

    def added_to(self, recording: Recording) -> Recording:
        """Return the recording with the looks that were made from outside."""
        looks = self._looks.get(os.path.basename(recording.path), _Looks())
        extents = dict(recording.extents)
        for kind, records in ((Kind.LOOKS, looks.parts), (Kind.LOOK_DETAILS, looks.kept)):
            extents[kind] = [*extents.get(kind, ()), *(Extent(0, each) for each in records)]
        return replace(recording, extents=extents)

    def _consider(self, pid: int) -> None:
        rss, now, before = resident_bytes(pid), time.monotonic(), self._sightings.get(pid)
        if before and now - before.checked_at < 1 and not _is_idle(_header_of(before.path)):
            self._sightings[pid] = before._replace(rss=rss)
        elif path := recording_path(pid):
            self._sightings[pid] = _Sighting(path, rss, now)
            recording = _as_it_is_now(path)
            is_steady = before is not None and abs(rss - before.rss) < _LEAST_CHANGE
            if _is_due(recording, all_looks(self.added_to(recording)), rss, is_steady):
                self._look(pid, recording)

    def _look(self, pid: int, recording: Recording) -> None:
        """Raises OSError if the process has ended, or may not be read."""
        details = self._surveyor.look(pid, recording)
        if recording_path(pid) != recording.path or _header_of(recording.path)["ending_kind"]:
            return  # it has called exec, or is ending
        looks = self._looks.setdefault(os.path.basename(recording.path), _Looks())
        every = [(read_full_look(recording, each), each) for each in (*looks.kept, details)]
        times = {kept.look.time for kept in choose_looks([look for look, _ in every])}
        looks.kept = [each for look, each in every if look.look.time in times]
        looks.parts.append(memoryview(bytes(details[: schema.LOOK.sizeof()])))


def _as_it_is_now(path: str) -> Recording:
    """The file is mapped and not copied, as only a few small tables of it are needed."""
    with open(path, "rb") as file:
        return read_recording(Source(path, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)))


def _header_of(path: str) -> np.void:
    (header,) = np.fromfile(path, _HEADER, 1)
    return cast(np.void, header)


def _is_idle(header: np.void) -> bool:
    return milliseconds_since_start(header) - int(header["last_time"]) >= _IDLE


def _is_due(recording: Recording, looks: list[Look], rss: int, is_steady: bool) -> bool:
    """Whether the looks so far no longer describe the process, and it will not make one itself."""
    now, last_call = milliseconds_since_start(recording.header), int(recording.header["last_time"])
    is_idle = _is_idle(recording.header)
    if not looks:
        return is_idle or now >= 1000
    latest, largest = looks[-1], max(look.rss + look.recorder for look in looks)
    change = max(largest // 100, _LEAST_CHANGE)
    if last_call <= latest.time and abs(rss - latest.rss - latest.recorder) < change:
        return False
    age, is_larger = now - latest.time, rss >= largest + change
    if not is_idle:
        return age >= max(1000, now // 8) * (1 if is_larger else 4)
    if is_steady:
        return is_larger or age >= now // 8
    return rss >= largest + max(largest // 10, change)
