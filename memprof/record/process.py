"""Run a command to its end: pass on signals, keep to a duration, and ask for snapshots."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from memprof.base.notices import warn
from memprof.base.units import some_of
from memprof.errors import MemprofError
from memprof.record.descendants import (
    Descendant,
    adopting_orphans,
    children_of,
    living,
    send,
)
from memprof.record.folder import is_being_written, side_file_stamps
from memprof.record.signals import SignalInbox

GRACE_SECONDS = 10  # for a process to end after a signal
_SHELL_SECONDS = 1  # for a script to pass SIGTERM on
_ANSWER_SECONDS = 3  # for a process to begin a snapshot
_FIRST_PAUSE, _LONGEST_PAUSE = 0.001, 0.1  # seconds between two looks at the processes


@dataclass
class Observed:
    """What was seen of the command from outside. PIDs are as each process sees its own."""

    pid: int
    returncode: int | None = None  # negative for a signal
    binaries: set[str] = field(default_factory=set)
    running: set[int] = field(default_factory=set)  # at the last look
    timed_out: set[int] = field(default_factory=set)  # running when the duration was over
    has_namespaces: bool = False


class Supervisor:
    def __init__(self, folder: str, inbox: SignalInbox, save: Callable[[Observed], None]) -> None:
        self._folder, self._inbox, self._save = folder, inbox, save
        self._strangers = set(children_of(os.getpid()))
        self._pause = _FIRST_PAUSE
        self._processes: list[Descendant] = []
        self._unsent: set[int] = set()  # signals that only the command's first process got
        self._is_stopping = False

    def run(
        self, command: Sequence[str], environment: dict[str, str], duration: float | None
    ) -> Observed:
        """The program keeps this process's standard streams."""
        with adopting_orphans():
            self._child = _start(command, environment)
            self._seen = Observed(self._child.pid)
            if duration is None:
                self._wait_until(self._has_child_ended)
            elif not self._wait_until(self._have_all_ended, duration):
                self._end_by_duration()
            self._collect_survivors()
        return self._seen

    def _has_child_ended(self) -> bool:
        return self._seen.returncode is not None

    def _have_all_ended(self) -> bool:
        """A server may have left its first process behind."""
        return self._has_child_ended() and (self._is_stopping or not self._recording())

    def _recording(self) -> list[Descendant]:
        return [process for process in self._processes if process.is_recording]

    def _end_by_duration(self) -> None:
        self._seen.timed_out = self._seen.running or {self._child.pid}
        self._child.send_signal(signal.SIGTERM)
        is_script = self._child.pid not in (process.pid for process in self._recording())
        self._wait_until(self._has_child_ended, _SHELL_SECONDS if is_script else GRACE_SECONDS)
        send((each for each in self._processes if each.pid != self._child.pid), signal.SIGTERM)
        is_late = not is_script and not self._has_child_ended()
        if is_late or not self._wait_until(lambda: not self._processes, GRACE_SECONDS):
            self._ask_for_snapshots()
            warn(f"{_names(self._processes)}: killed, {GRACE_SECONDS} s after SIGTERM")
            send(self._processes, signal.SIGKILL)
            self._wait_until(lambda: not self._processes, GRACE_SECONDS)

    def _collect_survivors(self) -> None:
        if self._is_stopping:
            for number in self._unsent:
                send(self._recording(), number)
            self._wait_until(lambda: not self._recording(), GRACE_SECONDS)
        self._ask_for_snapshots()

    def _wait_until(self, is_done: Callable[[], bool], seconds: float = float("inf")) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            self._handle_signals()
            self._look()
            left = deadline - time.monotonic()
            if is_done() or left <= 0:
                return is_done()
            if self._child.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(min(self._pause, left))
            else:
                time.sleep(min(self._pause, left))
            self._pause = min(self._pause * 1.1, _LONGEST_PAUSE)

    def _handle_signals(self) -> None:
        for number, reached_group in self._inbox.take():
            if number == signal.SIGUSR1:
                self._look()
                self._ask_for_snapshots()
                self._save(self._seen)
                continue
            self._is_stopping = True
            if not reached_group or self._has_left_group():
                self._child.send_signal(number)
                self._unsent.add(number)

    def _has_left_group(self) -> bool:
        return self._child.returncode is None and os.getpgid(self._child.pid) != os.getpgrp()

    def _look(self) -> None:
        self._seen.returncode = self._child.poll()
        ours = set(children_of(os.getpid())) - self._strangers - {self._inbox.witness.pid}
        for orphan in ours - {self._child.pid}:
            with suppress(ChildProcessError):
                os.waitpid(orphan, os.WNOHANG)
        if self._seen.returncode is None:
            ours.add(self._child.pid)  # a kernel need not list children
        self._processes = list(living(ours))
        self._seen.running = {process.own_pid for process in self._processes}
        for process in self._processes:
            self._seen.binaries.update(process.binaries)
            self._seen.has_namespaces |= process.own_pid != process.pid

    def _ask_for_snapshots(self) -> None:
        before = side_file_stamps(self._folder)
        silent = self._recording()
        send(silent, signal.SIGURG)
        deadline = time.monotonic() + _ANSWER_SECONDS
        while silent and time.monotonic() < deadline:
            time.sleep(10 * _FIRST_PAUSE)
            self._look()
            answers = [pid for pid, _ in side_file_stamps(self._folder) - before]
            owed = [process.own_pid for process in silent]
            silent = [
                process
                for process in silent
                if process.own_pid in self._seen.running
                and answers.count(process.own_pid) < owed.count(process.own_pid)
            ]
            if is_being_written(self._folder, self._seen.running):
                deadline = time.monotonic() + _ANSWER_SECONDS
        if silent:
            warn(
                f"{_names(silent)}: gave no snapshot; it may be stopped, or may block or handle "
                "SIGURG itself"
            )


def _names(processes: list[Descendant]) -> str:
    return some_of([f"{process.name} (PID {process.pid})" for process in processes])


def _start(command: Sequence[str], environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        here = os.path.isfile(command[0]) and os.sep not in command[0]
        remedy = f"write it as ./{command[0]}" if here else "check the path and its permissions"
        raise MemprofError(
            f"cannot run it: {error.strerror}", path=command[0], remedy=remedy
        ) from error
