"""What the processes have left in the folder of a recording.

The probe names its files `PID-TOKEN.KIND`: `raw`, `raw.probe`, or a note. A process without the
probe leaves the runtime's own file, which holds a profile or a message.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memprof.base.files.source import read_source
from memprof.formats.readers import is_profile
from memprof.record.environment import RUNTIME_PREFIX
from memprof.schemas.raw import HEADER, MAGIC_BYTES

# Why a process has no profile, or only an earlier one. The first that applies is the cause.
FULL, UNWRITABLE, STUCK, SILENT, BEGAN = LOSSES = ("full", "unwritable", "stuck", "silent", "began")

_PROBE_FILE = re.compile(r"((\d+)-\d+)\.(.+)")
_LONGEST_DUMP_SECONDS = 600  # the probe gives up then


class LostProcess(NamedTuple):
    pid: int
    name: str
    cause: str  # one of LOSSES


class Harvest(NamedTuple):
    profiles: list[str]
    lost: list[LostProcess]
    refusals: list[str]  # why the probe stood down
    reports: str  # what the runtime wrote instead of a profile, as after a fatal error


def harvest(folder: str) -> Harvest:
    profiles, lost, refusals, reports = [], [], [], ""
    processes: dict[tuple[str, int], dict[str, Path]] = {}
    for path, stem, pid, kind in _probe_files(folder):
        processes.setdefault((stem, pid), {})[kind] = path
    for (_, pid), files in processes.items():
        if "raw" in files:
            profiles.append(str(files["raw"]))
        if "refused" in files:
            refusals.append(_text(files["refused"]))
        causes = (FULL, UNWRITABLE) if "raw" in files else LOSSES
        if cause := next((cause for cause in causes if cause in files), None):
            lost.append(LostProcess(pid, _text(files[cause]), cause))
    for path in sorted(Path(folder).glob(f"{RUNTIME_PREFIX}.*")):
        data = read_source(path).data
        if _is_cut(data[: HEADER.sizeof()], len(data)):
            lost.append(LostProcess(int(re.findall(r"\d+", path.name)[-1]), "", FULL))
        elif is_profile(data):
            profiles.append(str(path))
        else:
            reports += data[:].decode(errors="replace")
    return Harvest(profiles, lost, sorted(set(refusals)), reports)


def side_file_stamps(folder: str) -> set[tuple[int, tuple[int, int]]]:
    """A PID, and what changes with each snapshot of it."""
    stamps = set()
    for path, _, pid, kind in _probe_files(folder):
        if kind == "raw.probe":
            status = path.stat()
            stamps.add((pid, (status.st_ino, status.st_mtime_ns)))
    return stamps


def is_being_written(folder: str, running: set[int]) -> bool:
    for path, _, pid, kind in _probe_files(folder):
        with suppress(FileNotFoundError):
            is_draft = kind.endswith(".draft") and pid in running
            if is_draft and time.time() - path.stat().st_mtime < _LONGEST_DUMP_SECONDS:
                return True
    return False


def has_no_room(folder: str) -> bool:
    disk = os.statvfs(folder)
    return bool((disk.f_blocks and not disk.f_bavail) or (disk.f_files and not disk.f_favail))


def _probe_files(folder: str) -> Iterator[tuple[Path, str, int, str]]:
    for name in sorted(os.listdir(folder)):
        if match := _PROBE_FILE.fullmatch(name):
            yield Path(folder, name), match[1], int(match[2]), match[3]


def _text(note: Path) -> str:
    return note.read_text(errors="replace")


def _is_cut(head: bytes, size: int) -> bool:
    """The runtime does not notice that the disk is full."""
    if len(head) < HEADER.sizeof():
        return bool(MAGIC_BYTES.startswith(head[: len(MAGIC_BYTES)]))
    return head.startswith(MAGIC_BYTES) and int(HEADER.parse(head).TotalSize) > size
