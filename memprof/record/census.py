"""List every program that a command has started, with its ending and whether it was recorded.

There are three sources: the file of each recorded program, the notes about exec, posix_spawn and
wait calls, and what `run` has seen itself. Their events are put in order of time for each PID.
"""

import os
import signal
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from memprof.model.commands import Coverage, StartedProcess
from memprof.model.processes import Ending
from memprof.record.environment import Settings
from memprof.record.folder import Harvest, Image
from memprof.record.notes import Launch, ShellWait, Wait
from memprof.record.process import Observed
from memprof.record.programs import inspect_program

_CRASHES = {
    *(signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL),
    *(signal.SIGABRT, signal.SIGTRAP, signal.SIGSYS),
}
_ANSWERS_TO_SIGTERM = (
    Ending("exit", 0),
    Ending("exit", 128 + signal.SIGTERM),
    Ending("signal", signal.SIGTERM),
    Ending("unknown"),
)
_LOADER_FAILED = Ending("exit", 127)
_STARTUP_NANOSECONDS = 10**9  # the loader may take this long before the recorder begins


@dataclass
class Entry:
    """One program in one process. It has no `image` if it left no file."""

    pid: int
    time: int
    name: str
    ending: Ending
    launch: Launch | None = None
    image: Image | None = None
    end_time: int | None = None  # when its parent collected its status
    coverage: Coverage = "recorded"

    @property
    def process(self) -> StartedProcess:
        return StartedProcess(self.pid, self.name, self.ending, self.coverage)


def ending_of(status: int) -> Ending:
    """From a status of waitpid."""
    if os.WIFEXITED(status):
        return Ending("exit", os.WEXITSTATUS(status))
    number = os.WTERMSIG(status)
    return Ending("crash" if number in _CRASHES else "signal", number)


def command_ending(seen: Observed) -> Ending:
    if seen.was_ended_by_duration:
        return Ending("duration")
    endings = (ending_of(each.status) for each in seen.reaped if each.pid == seen.pid)
    return next(endings, Ending("running"))


def take_census(found: Harvest, seen: Observed, program: str, settings: Settings) -> list[Entry]:
    """The entries in order of their start. `program` is the path of the one that `run` started."""
    events: list[Launch | Image | Wait] = [Launch(seen.start_time, seen.pid, program, True)]
    events += found.images
    events += (note for note in found.notes if not isinstance(note, ShellWait))
    events += (Wait(each.time, each.pid, each.status) for each in seen.reaped)
    by_pid = _entries_by_pid(sorted(events, key=lambda event: event.time))
    entries = sorted((e for each in by_pid.values() for e in each), key=lambda entry: entry.time)
    _add_shell_endings(entries, (note for note in found.notes if isinstance(note, ShellWait)))
    _add_endings_seen(by_pid, seen)
    _judge_coverage(entries, found, settings)
    entries += [
        Entry(entry.pid, entry.time, f"a child of {entry.name}", Ending(), coverage="sandbox")
        for entry in entries
        if entry.image and entry.image.has_sandboxed_children and entry.coverage == "recorded"
    ]
    for pid in sorted({*found.raw_files, *found.failures} - {entry.pid for entry in entries}):
        coverage = found.failures.get(pid, "recorded")
        entries.append(Entry(pid, 0, "a process", Ending("unknown"), coverage=coverage))
    return entries


def _entries_by_pid(events: list[Launch | Image | Wait]) -> dict[int, list[Entry]]:
    by_pid: dict[int, list[Entry]] = defaultdict(list)
    is_static = cache(lambda path: inspect_program(path).is_static)
    for event in events:
        entries = by_pid[event.pid]
        last = entries[-1] if entries and entries[-1].end_time is None else None
        if isinstance(event, Wait):
            if last is None:  # a child that has left no file, as after vfork and a failed exec
                parent = by_pid.get(event.parent)
                entries.append(last := _new_entry(event, parent[-1].name if parent else "a child"))
            last.ending, last.end_time = ending_of(event.status), event.time
        elif isinstance(event, Launch):
            if last and last.ending.kind == "unknown":
                last.ending = Ending("exec")
            entries.append(_new_entry(event, os.path.basename(event.path)))
            entries[-1].launch = event
        else:
            awaited = last.launch if last and not last.image else None
            if last and awaited and is_static(awaited.path):
                last.ending = Ending("exec")
            if not awaited or is_static(awaited.path):
                entries.append(_new_entry(event, event.name))
            entries[-1].image, entries[-1].name = event, event.name
            entries[-1].ending = event.ending
    return by_pid


def _new_entry(event: Launch | Image | Wait, name: str) -> Entry:
    return Entry(event.pid, event.time, name, Ending("unknown"))


def _add_shell_endings(entries: list[Entry], waits: Iterable[ShellWait]) -> None:
    """Give the status of `system` or `pclose` to the caller's last child that has none yet."""
    children: dict[int, list[Entry]] = defaultdict(list)
    last_of_pid = {entry.pid: entry for entry in entries}
    for entry in entries:
        if entry.image and not entry.launch and last_of_pid[entry.pid].end_time is None:
            children[entry.image.parent].append(entry)
    for wait in sorted(waits):
        waiting, ending = children[wait.parent], ending_of(wait.status)
        for first in reversed(waiting):
            entry = last_of_pid[first.pid]
            if first.time < wait.time and entry.ending in (Ending("unknown"), ending):
                entry.ending, entry.end_time = ending, wait.time
                waiting.remove(first)
                break


def _add_endings_seen(by_pid: dict[int, list[Entry]], seen: Observed) -> None:
    def last_entries(processes: Iterable[tuple[int, int, str]]) -> list[Entry]:
        return [by_pid[own_pid][-1] for _, own_pid, _ in processes if by_pid.get(own_pid)]

    for entry in last_entries(seen.timed_out):
        if entry.ending in _ANSWERS_TO_SIGTERM:
            entry.ending = Ending("duration")
    for entry in last_entries(seen.killed):
        entry.ending = Ending("duration")
    for entry in last_entries(seen.running):
        if entry.ending.kind == "unknown":
            entry.ending = Ending("running")


def _judge_coverage(entries: list[Entry], found: Harvest, settings: Settings) -> None:
    inspect = cache(inspect_program)

    def is_instrumented(entry: Entry) -> bool:
        if entry.image:
            return entry.image.is_instrumented
        return entry.launch is not None and inspect(entry.launch.path).is_instrumented

    has_instrumented = bool(found.raw_files) or any(map(is_instrumented, entries))
    leaves_out = has_instrumented and not settings.counts_all
    for entry in entries:
        if entry.pid in found.raw_files and not entry.image and entry.ending.kind != "exec":
            continue
        if leaves_out and not is_instrumented(entry):
            entry.coverage = "not instrumented"
        elif entry.image:
            entry.coverage = entry.image.coverage
        elif entry.pid in found.failures:
            entry.coverage = found.failures[entry.pid]
        elif settings.is_plain:
            entry.coverage = "unknown"
        elif entry.launch and inspect(entry.launch.path).is_static:
            entry.coverage = "static"
        elif entry.launch and not entry.launch.has_environment:
            entry.coverage = "environment"
        elif found.is_full:
            entry.coverage = "no room"
        elif entry.launch and not _never_began(entry):
            entry.coverage = "unknown"


def _never_began(entry: Entry) -> bool:
    """Whether a program without a file has not got past the loader, and so allocated nothing."""
    is_young = (entry.end_time or time.monotonic_ns()) - entry.time < _STARTUP_NANOSECONDS
    is_cut_short = entry.ending.kind in ("signal", "running", "duration")
    return is_young and (is_cut_short or entry.ending == _LOADER_FAILED)
