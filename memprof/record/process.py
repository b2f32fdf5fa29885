"""Run a command to its end: pass on signals, stop when it stops, and keep to a duration."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from memprof.base.notices import warn
from memprof.base.units import some_of
from memprof.errors import MemprofError
from memprof.record.descendants import Descendant, adopting_orphans, children_of, living, send
from memprof.record.signals import (
    ENDING_REQUESTS,
    JOB_CONTROL_STOPS,
    Received,
    SignalInbox,
    raise_by_default,
    signals_of,
)

GRACE_SECONDS = 10  # for a process to end after a signal
# Ends a process that has ignored SIGTERM. Programs leave this signal alone, so an instrumented
# one saves its access counts first, which SIGKILL would not allow.
LAST_SIGNAL = signal.SIGSTKFLT

_SCRIPT_SECONDS = 1  # for a script to pass SIGTERM on
_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 0.25  # seconds between two looks at the processes


class Reaped(NamedTuple):
    pid: int
    status: int  # as waitpid gives it
    time: int  # CLOCK_MONOTONIC, in ns


@dataclass
class Observed:
    """What `run` has seen of the command from outside."""

    pid: int = 0  # of its first process
    start_time: int = 0  # CLOCK_MONOTONIC, in ns
    returncode: int | None = None  # of the first process; negative for a signal
    reaped: list[Reaped] = field(default_factory=list)  # that process, and adopted orphans
    running: list[Descendant] = field(default_factory=list)  # at the last look
    timed_out: list[Descendant] = field(default_factory=list)  # running when the duration was over
    killed: list[Descendant] = field(default_factory=list)  # those of them that ignored SIGTERM
    binaries: set[str] = field(default_factory=set)  # seen in the processes, under `--plain`

    @property
    def was_ended_by_duration(self) -> bool:
        """Whether the first process ended as it does when `--duration` tells it to."""
        if self.pid in (process.pid for process in self.killed):
            return True
        is_orderly = self.returncode in (0, -signal.SIGTERM, 128 + signal.SIGTERM)
        return is_orderly and self.pid in (process.pid for process in self.timed_out)


Watcher = Callable[[Observed], None]


class Supervisor:
    """`save` is called on SIGUSR1. The `watchers` are called after each look at the processes:
    often at first, and later four times a second. `before_ending` is called when the duration is
    over."""

    def __init__(
        self,
        inbox: SignalInbox,
        save: Watcher,
        watchers: Sequence[Watcher] = (),
        before_ending: Watcher | None = None,
    ) -> None:
        self._inbox, self._save, self._watchers = inbox, save, watchers
        self._before_ending = before_ending
        self._strangers = set(children_of(os.getpid()))
        self._seen = Observed()
        self._pause = _FIRST_PAUSE
        self._ending_requests: list[Received] = []
        self._got_last_request = True  # the first process did, as it had not ended yet
        self._was_told_to_stop = False

    def run(
        self,
        command: Sequence[str],
        environment: dict[bytes, bytes],
        duration: float | None,
        on_start: Callable[[], None],
    ) -> Observed:
        """The program keeps this process's streams, process group and signal settings."""
        with adopting_orphans():
            self._seen.start_time = time.monotonic_ns()
            self._child = _start(command, environment, self._inbox)
            self._seen.pid = self._child.pid
            self._inbox.watch_group()
            on_start()
            if duration is None:
                self._wait_until(self._has_child_ended)
            elif not self._wait_until(self._has_command_ended, duration):
                self._end_by_duration()
            self._end_survivors()
            self._look()
        return self._seen

    def _has_child_ended(self) -> bool:
        return self._seen.returncode is not None

    def _have_all_ended(self) -> bool:
        return self._has_child_ended() and not self._children()

    def _has_command_ended(self) -> bool:
        """A daemon outlives its first process."""
        return self._have_all_ended() or (self._has_child_ended() and bool(self._ending_requests))

    def _end_by_duration(self) -> None:
        seen = self._seen
        self._look()
        if self._before_ending:
            self._before_ending(seen)
        seen.timed_out = seen.running
        send((each for each in seen.running if each.pid == seen.pid), signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        self._wait_until(self._has_child_ended, _SCRIPT_SECONDS)
        self._look()
        others = [each for each in seen.running if each.pid != seen.pid]
        seen.timed_out = list(dict.fromkeys(seen.timed_out + others))
        send(others, signal.SIGTERM)
        if self._wait_until(self._have_all_ended, deadline - time.monotonic()):
            return
        self._look()
        seen.killed = seen.running
        names = some_of([f"{process.name} (PID {process.pid})" for process in seen.killed])
        warn(f"{names}: killed, {GRACE_SECONDS} s after SIGTERM")
        for number in (LAST_SIGNAL, signal.SIGKILL):
            send(seen.running, number)
            self._wait_until(self._have_all_ended, GRACE_SECONDS / 5)
            self._look()

    def _end_survivors(self) -> None:
        """A script that dies of a signal does not pass it on to the server that it has started."""
        if not self._ending_requests or self._seen.timed_out:
            return
        requests, (number, reached_group, _) = len(self._ending_requests), self._ending_requests[-1]
        told = self._children()  # `_handle` has passed it to them, if the first process had ended
        if self._got_last_request:
            if self._seen.returncode not in (-number, 128 + number):
                return
            if reached_group:
                told = set(filter(_is_in_our_group, told))
            else:
                send(living(told), number)
        told = {pid for pid in told if number not in signals_of(pid, "SigIgn")}
        self._wait_until(
            lambda: not told & self._children() or len(self._ending_requests) > requests,
            GRACE_SECONDS,
        )

    def _wait_until(self, is_done: Callable[[], bool], seconds: float = float("inf")) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            self._reap()
            left = deadline - time.monotonic()
            if is_done() or left <= 0:
                self._handle(self._inbox.take(0))
                return is_done()
            self._handle(self._inbox.take(min(self._pause, left)))
            self._pause = min(self._pause * 1.25, _LONGEST_PAUSE)
            if self._watchers:
                self._look()
                for watcher in self._watchers:
                    watcher(self._seen)

    def _handle(self, signals: list[Received]) -> None:
        for received in signals:
            number = received.number
            if number == signal.SIGUSR1:
                self._look()
                self._save(self._seen)
                continue
            is_alive = not self._has_child_ended()
            if number in ENDING_REQUESTS:
                self._ending_requests.append(received)
                self._got_last_request = is_alive
            for pid in [self._seen.pid] if is_alive else self._children():
                if not (received.reached_group and _is_in_our_group(pid)):
                    received.pass_to(pid)
            if number in JOB_CONTROL_STOPS and not is_alive:
                raise_by_default(number)
            elif number in JOB_CONTROL_STOPS or number == signal.SIGCONT:
                self._was_told_to_stop = number != signal.SIGCONT

    def _children(self) -> set[int]:
        """The first process and the orphans, until they are reaped."""
        pids = set(children_of(os.getpid())) - self._strangers - {self._inbox.witness_pid}
        return pids if self._has_child_ended() else pids | {self._seen.pid}

    def _reap(self) -> None:
        for pid in self._children():
            with suppress(ChildProcessError):
                is_first = pid == self._seen.pid and not self._has_child_ended()
                found, status = os.waitpid(pid, os.WNOHANG | (os.WUNTRACED if is_first else 0))
                if found and os.WIFSTOPPED(status):
                    self._stop_too(os.WSTOPSIG(status))
                elif found:
                    self._seen.reaped.append(Reaped(pid, status, time.monotonic_ns()))
                    if is_first:
                        self._child.returncode = os.waitstatus_to_exitcode(status)
                        self._seen.returncode = self._child.returncode

    def _stop_too(self, number: int) -> None:
        """The shell watches `run` and not the program, so `run` must stop for it to take over.
        But whoever stops the program by its PID will continue only the program."""
        self._handle(self._inbox.take(0))
        if self._was_told_to_stop or (number in JOB_CONTROL_STOPS and _has_terminal()):
            self._was_told_to_stop = False
            raise_by_default(number)

    def _look(self) -> None:
        self._seen.running = living(self._children())


def _is_in_our_group(pid: int) -> bool:
    with suppress(OSError):
        return os.getpgid(pid) == os.getpgrp()
    return False


def _has_terminal() -> bool:
    with suppress(OSError):
        os.close(os.open(os.ctermid(), os.O_RDONLY | os.O_NONBLOCK))
        return True
    return False


def _start(
    command: Sequence[str], environment: dict[bytes, bytes], inbox: SignalInbox
) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            command, env=environment, close_fds=False, preexec_fn=inbox.restore_in_child
        )
    except OSError as error:
        here = os.path.isfile(command[0]) and os.sep not in command[0]
        remedy = f"write it as ./{command[0]}" if here else "check the path and its permissions"
        raise MemprofError(
            f"cannot run it: {error.strerror}", path=command[0], remedy=remedy
        ) from error
