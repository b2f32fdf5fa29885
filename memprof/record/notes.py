"""Read the notes that recorded processes leave about the programs that they start and wait for.

A process that cannot be recorded, or that is killed, says nothing of itself, so its parent does.
A note is a symbolic link named `PID-TIME.KIND`, whose target is the text. recorder/file/notes.c
writes them: making a link needs no descriptor and no lock, and is atomic.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_NAME = re.compile(r"([0-9]+)-([0-9]+)\.(exec|bare|wait)")


class Launch(NamedTuple):
    """A program was started in this process, by exec or posix_spawn."""

    time: int  # CLOCK_MONOTONIC, in ns
    pid: int
    path: str
    has_environment: bool  # it was given the variables that preload the recorder


class Wait(NamedTuple):
    """A process has ended, and its parent has collected the status."""

    time: int
    pid: int
    status: int  # as waitpid gives it
    parent: int = 0


class ShellWait(NamedTuple):
    """`system` or `pclose` has returned this status. They do not tell the child's PID."""

    time: int
    parent: int
    status: int


def read_notes(folder: str) -> Iterator[Launch | Wait | ShellWait]:
    for match in filter(None, map(_NAME.fullmatch, os.listdir(folder))):
        pid, time, kind = int(match[1]), int(match[2]), match[3]
        with suppress(OSError, ValueError):  # the note of an exec that has failed is removed
            text = os.readlink(os.path.join(folder, match[0]))
            if kind in ("exec", "bare"):
                yield Launch(time, pid, text, has_environment=kind == "exec")
            else:
                status, parent = map(int, text.split())
                yield Wait(time, pid, status, parent) if pid else ShellWait(time, parent, status)
