"""The running processes of a command, as /proc shows them."""

import ctypes
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path
from typing import NamedTuple

_SET_CHILD_SUBREAPER = 36
_CODE_MAPPING = re.compile(rb"^\S+ r-xp \S+ \S+ \S+ +(/.*)$", re.MULTILINE)


class Descendant(NamedTuple):
    pid: int
    own_pid: int  # as it sees itself, in its PID namespace
    name: str

    def binaries(self) -> list[str]:
        """The files whose code it has mapped."""
        with suppress(OSError):
            maps = Path(f"/proc/{self.pid}/maps").read_bytes()
            return list(map(os.fsdecode, _CODE_MAPPING.findall(maps)))
        return []


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """Make a process whose parent ends our child, so that we can find it and learn its ending."""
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


def living(pids: Iterable[int]) -> list[Descendant]:
    """These processes and all below them, without those that have ended."""
    found, waiting = [], list(pids)
    while waiting:
        pid = waiting.pop()
        if process := look_at(pid):
            found.append(process)
        waiting += children_of(pid)
    return found


def send(processes: Iterable[Descendant], number: int) -> None:
    for process in processes:
        with suppress(OSError):
            os.kill(process.pid, number)


def look_at(pid: int) -> Descendant | None:
    """None if it has ended."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except OSError:
        return None
    status = {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}
    if status["State"].startswith(("Z", "X")) and status["Threads"] in ("0", "1"):
        return None
    return Descendant(pid, int(status.get("NSpid", str(pid)).split()[-1]), status["Name"])
