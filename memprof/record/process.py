"""Run an instrumented program, and collect the profiles of all its processes."""

import os
import re
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path
from typing import NamedTuple

from memprof.base.files.source import read_source
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.formats.readers import is_profile

DEEP_OPTIONS = "malloc_context_size=255:fast_unwind_on_malloc=0"

_TAKEN_OVER = re.compile(r"(?:^|[\s:,])(log_path|print_text)=")
_CODE_MAPPING = re.compile(rb"^\S+ r-xp \S+ \S+ \S+ +(/.*)$", re.MULTILINE)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.001, 0.25  # seconds between two looks at the processes


class Recording(NamedTuple):
    status: int  # as a shell reports it
    profiles: list[str]
    mapped: list[str]  # the binaries that the processes were seen to have loaded
    reports: str  # what the runtime wrote instead of a profile, as after a crash


def record(command: Sequence[str], folder: str, fast: bool) -> Recording:
    """The program keeps this process's standard streams. Its profiles go to the empty `folder`."""
    status, mapped = _run(command, {**os.environ, "MEMPROF_OPTIONS": _options(folder, fast)})
    profiles, reports = [], ""
    for path in sorted(os.path.join(folder, name) for name in os.listdir(folder)):
        data = read_source(path).data
        if is_profile(data):
            profiles.append(path)
        else:
            reports += data[:].decode(errors="replace")
    return Recording(status, profiles, sorted(mapped), reports)


def _options(folder: str, fast: bool) -> str:
    """Of an option that is given twice the later counts, so the user's come after our defaults."""
    own = os.environ.get("MEMPROF_OPTIONS", "")
    if taken := _TAKEN_OVER.findall(own):
        warn(f"MEMPROF_OPTIONS: {', '.join(taken)} is not used, as `run` collects the profiles")
    quote = "'" if '"' in folder else '"'
    needed = f"log_path={quote}{folder}/process{quote}:print_text=0"
    return ":".join(filter(None, ("" if fast else DEEP_OPTIONS, own, needed)))


def _run(command: Sequence[str], environment: dict[str, str]) -> tuple[int, set[str]]:
    try:
        child = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        here = os.path.isfile(command[0]) and os.sep not in command[0]
        remedy = f"write it as ./{command[0]}" if here else "check the path and its permissions"
        raise MemprofError(
            f"cannot run it: {error.strerror}", path=command[0], remedy=remedy
        ) from error
    mapped: set[str] = set()
    pause = _FIRST_PAUSE
    with _signals_left_to(child):
        while child.returncode is None:
            mapped.update(_mapped_by(str(child.pid)))
            with suppress(subprocess.TimeoutExpired):
                child.wait(pause)
            pause = min(pause * 1.05, _LONGEST_PAUSE)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode, mapped


@contextmanager
def _signals_left_to(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    """The terminal sends Ctrl-C to the program too, which may still write a profile."""
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    terminate = signal.signal(signal.SIGTERM, lambda number, _: child.send_signal(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGTERM, terminate)


def _mapped_by(pid: str) -> Iterator[str]:
    """The code files of a process and its descendants. A profile holds no paths."""
    with suppress(OSError):  # it has ended
        yield from map(os.fsdecode, _CODE_MAPPING.findall(Path(f"/proc/{pid}/maps").read_bytes()))
        for listing in glob(f"/proc/{pid}/task/*/children"):
            for descendant in Path(listing).read_text().split():
                yield from _mapped_by(descendant)
