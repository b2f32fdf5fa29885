"""The processes that a command has started, as /proc shows them."""

import ctypes
import os
import re
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path
from typing import NamedTuple

from memprof.record.probe.build import LIBRARY_NAME

_SET_CHILD_SUBREAPER = 36
_CODE_MAPPING = re.compile(rb"^\S+ r-xp \S+ \S+ \S+ +(/.*)$", re.MULTILINE)


class Descendant(NamedTuple):
    pid: int
    own_pid: int  # as it sees itself, in its PID namespace
    name: str
    binaries: list[str]
    is_recording: bool  # it has the probe, which is at work


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """A process whose parent ends stays among our descendants, so that it can be found."""
    prctl = ctypes.CDLL(None).prctl
    prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        yield
    finally:
        prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))


def children_of(pid: int) -> Iterator[int]:
    for listing in glob(f"/proc/{pid}/task/*/children"):
        with suppress(OSError):  # that thread has ended
            yield from map(int, Path(listing).read_bytes().split())


def living(pids: Iterable[int]) -> Iterator[Descendant]:
    """These processes and all below them, without the probe's helpers."""
    for pid in pids:
        with suppress(OSError):  # it has ended
            if process := _look_at(pid):
                yield process
        yield from living(children_of(pid))


def send(processes: Iterable[Descendant], number: int) -> None:
    for process in processes:
        with suppress(OSError):
            os.kill(process.pid, number)


def _look_at(pid: int) -> Descendant | None:
    folder = Path(f"/proc/{pid}")
    lines = (folder / "status").read_text(errors="replace").splitlines()
    status = {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}
    exit_signal = (folder / "stat").read_bytes().rpartition(b")")[2].split()[35]
    has_ended = status["State"].startswith("Z") and status["Threads"] == "1"
    if has_ended or exit_signal == b"0":  # only a helper asks for no SIGCHLD
        return None
    binaries = []
    with suppress(PermissionError):
        binaries = list(map(os.fsdecode, _CODE_MAPPING.findall((folder / "maps").read_bytes())))
    is_listening = int(status["SigCgt"], 16) >> (signal.SIGURG - 1) & 1
    return Descendant(
        pid,
        int(status.get("NSpid", str(pid)).split()[-1]),
        status["Name"],
        binaries,
        bool(is_listening) and any(LIBRARY_NAME in path for path in binaries),
    )
