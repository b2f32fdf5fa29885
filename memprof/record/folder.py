"""What the processes have left in the directory of a recording.

The recorder writes `PID-TOKEN.rec` for each program, and notes. An instrumented program that runs
without it writes `process.PID`, which holds a raw profile or a message of its runtime.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from memprof.formats.readers import is_profile
from memprof.formats.recording.reader import is_recording
from memprof.model.commands import Coverage
from memprof.model.processes import Ending, EndingKind
from memprof.record.environment import RAW_PREFIX
from memprof.record.notes import Launch, ShellWait, Wait, read_notes
from memprof.schemas import recording as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.raw import HEADER, MAGIC_BYTES
from memprof.schemas.recording import Flag

_RECORDING = re.compile(r"([0-9]+)-[0-9]+\.rec")
_RAW_FILE = re.compile(rf"{RAW_PREFIX}\.(?:.*?\.)??([0-9]+)(\.[0-9]+)?")
_HEADER = dtype_of(schema.HEADER)
_TELLING_BYTES = 1 << 20


class Image(NamedTuple):
    """One recorded program in one process."""

    path: str
    time: int  # of its start: CLOCK_MONOTONIC, in ns
    pid: int
    parent: int
    name: str
    ending: Ending  # as far as the process knew it
    is_instrumented: bool
    coverage: Coverage
    has_sandboxed_children: bool


class Harvest(NamedTuple):
    images: list[Image]
    notes: list[Launch | Wait | ShellWait]
    raw_files: dict[int, list[str]]  # by PID
    failures: dict[int, Coverage]  # PIDs whose file is of no use, and why
    unreadable: list[str]
    is_full: bool  # the disk is
    reports: str  # what LLVM's runtime wrote instead of a profile, as after a fatal error


def harvest(folder: str) -> Harvest:
    """Read only the start of each file. The processes may still be running."""
    # The notes come first, so that a program has had time to create its file after its note.
    found = Harvest([], list(read_notes(folder)), {}, {}, [], _is_full(folder), "")
    paths = sorted(Path(folder).iterdir())
    for path in paths:
        if match := _RECORDING.fullmatch(path.name):
            _add_recording(found, path, int(match[1]))
    recorded = {image.pid for image in found.images if image.is_instrumented}
    reports = [
        _add_raw_file(found, path, int(match[1]), recorded)
        for path in paths
        if (match := _RAW_FILE.fullmatch(path.name))
    ]
    return found._replace(reports="".join(reports))


def _add_recording(found: Harvest, path: Path, pid: int) -> None:
    head = _head(path, _HEADER.itemsize)
    if head == b"":
        found.failures[pid] = "no room"
    elif head and len(head) == _HEADER.itemsize and is_recording(head):
        found.images.append(_image(str(path), np.frombuffer(head, _HEADER)[0]))
    elif head is None or any(head[: _HEADER["magic"].itemsize]):  # else it had only just begun
        found.failures[pid] = "unreadable"
        found.unreadable.append(str(path))


def _image(path: str, header: np.void) -> Image:
    flags = Flag(int(header["flags"]))
    coverage: Coverage = "own allocator" if Flag.HAS_OWN_ALLOCATOR in flags else "recorded"
    if flags & (Flag.RAN_OUT_OF_ROOM | Flag.WAS_STUCK):
        coverage = "stopped early"
    kind = dict(enumerate(schema.ENDING_KINDS)).get(int(header["ending_kind"]), "running")
    ending = Ending(cast(EndingKind, kind), int(header["ending_number"]))
    return Image(
        path,
        int(header["start_time"]),
        int(header["pid"]),
        int(header["parent_pid"]),
        os.fsdecode(header["name"].tobytes().partition(b"\0")[0]),
        Ending("unknown") if kind == "running" else ending,
        bool(flags & Flag.IS_INSTRUMENTED),
        coverage,
        Flag.FORKED_IN_SANDBOX in flags,
    )


def _add_raw_file(found: Harvest, path: Path, pid: int, recorded: set[int]) -> str:
    """Return the file's text if it holds a message."""
    head = _head(path, _TELLING_BYTES)
    is_cut = head is not None and _is_cut(head, path.stat().st_size)
    if head is not None and not is_cut and not is_profile(head):
        return head.decode(errors="replace")
    if pid in recorded:
        return ""
    if is_cut:
        found.failures[pid] = "no room"
        found.unreadable.extend([str(path)] if head else [])
    else:
        found.raw_files.setdefault(pid, []).append(str(path))
    return ""


def _head(path: Path, size: int) -> bytes | None:
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(size)
    except OSError:
        return None


def _is_cut(head: bytes, size: int) -> bool:
    """LLVM's runtime does not notice that the disk is full."""
    if len(head) < HEADER.sizeof():
        return bool(MAGIC_BYTES.startswith(head[: len(MAGIC_BYTES)]))
    return head.startswith(MAGIC_BYTES) and int(HEADER.parse(head).TotalSize) > size


def _is_full(folder: str) -> bool:
    disk = os.statvfs(folder)
    return bool((disk.f_blocks and not disk.f_bavail) or (disk.f_files and not disk.f_favail))
