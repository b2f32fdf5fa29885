"""Receive every signal that is sent to `run`, so that it can be passed on to the program.

The signals are blocked and taken with `sigtimedwait`. No handler runs, so none of them can
interrupt `run` and lose the recording.
"""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

JOB_CONTROL_STOPS = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
ENDING_REQUESTS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}

_ALL = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
_INTERRUPTIONS = {signal.SIGINT, signal.SIGTERM}
_SI_QUEUE = -1
# `timeout` and systemd signal the first process, and the others a moment later.
_DELIVERY_SECONDS = 0.02


class Received(NamedTuple):
    number: int
    reached_group: bool  # as Ctrl-C does; the program has then got it already
    value: int | None = None  # if it was sent with sigqueue

    def pass_to(self, pid: int) -> None:
        if self.value is None:
            with suppress(OSError):  # it has ended
                os.kill(pid, self.number)
        else:
            ctypes.CDLL(None).sigqueue(pid, self.number, ctypes.c_long(self.value))


class SignalInbox(ExitStack):
    """Enter it before any thread is started: a thread that does not block a signal would get it."""

    def __enter__(self) -> "SignalInbox":
        self.was_interrupted = False  # by Ctrl-C, while the profile was being saved
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ALL)
        self.callback(signal.pthread_sigmask, signal.SIG_SETMASK, self._mask)
        # While SIGCHLD is ignored, the kernel discards the exit status of each child.
        self._ignored_children = signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN
        if self._ignored_children:
            self.callback(
                signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            )
        self._witness: subprocess.Popen[bytes] | None = None
        self.callback(_pending)
        self.callback(self._dismiss_witness)
        return self

    @property
    def witness_pid(self) -> int | None:
        return self._witness.pid if self._witness else None

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Let signals end `run` as usual, for slow work before the program starts."""
        signal.pthread_sigmask(signal.SIG_SETMASK, {*self._mask, signal.SIGUSR1})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, _ALL)

    def restore_in_child(self) -> None:
        """Give a forked child the blocked and ignored signals that `run` was started with."""
        if self._ignored_children:
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def watch_group(self) -> None:
        """Start a new witness. A signal does not say whether it went to the whole group, so
        this idle member of the group blocks all signals, and /proc shows which ones it got."""
        old, self._witness = self._witness, None
        with suppress(OSError):  # without it, a signal to the group reaches the program twice
            self._witness = subprocess.Popen(
                [shutil.which("cat", path=os.defpath) or "cat"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.environ.get("PATH", "")},
            )
        _dismiss(old)

    def take(self, seconds: float) -> list[Received]:
        """Wait that long for a signal, and return all that came. SIGCHLD only ends the wait."""
        first = signal.sigtimedwait(_ALL, seconds)
        signals = _from_others([first, *_pending()] if first else [])
        if not signals:
            return []
        if {each.si_signo for each in signals} - self._witnessed():
            time.sleep(_DELIVERY_SECONDS)
        witnessed = self._witnessed()
        if witnessed:
            self.watch_group()
        # The witness is signalled before `run` is, so the copy for `run` may only just have come.
        signals += _from_others(_pending(witnessed))
        return [
            Received(
                each.si_signo,
                each.si_signo in witnessed,
                each.si_status if each.si_code == _SI_QUEUE else None,  # they share a union
            )
            for each in signals
        ]

    def begin_saving(self) -> None:
        """From now on Ctrl-Z works as usual, and it takes two of Ctrl-C or SIGTERM to end `run`."""
        self._dismiss_witness()
        _pending()
        received: set[int] = set()

        def note(number: int, _: object) -> None:
            if number in received:
                raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
            received.add(number)
            self.was_interrupted |= number == signal.SIGINT

        for number in _INTERRUPTIONS:
            if signal.getsignal(number) != signal.SIG_IGN:
                self.callback(signal.signal, number, signal.signal(number, note))
        signal.pthread_sigmask(
            signal.SIG_UNBLOCK, (_INTERRUPTIONS | JOB_CONTROL_STOPS) - self._mask
        )

    def _witnessed(self) -> set[int]:
        return signals_of(self._witness.pid, "ShdPnd") if self._witness else set()

    def _dismiss_witness(self) -> None:
        _dismiss(self._witness)
        self._witness = None


def signals_of(pid: int, key: str) -> set[int]:
    """The signals in a line of a process's status, such as SigIgn. Empty if it has ended."""
    with suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text(errors="replace")
        bits = int(re.findall(rf"(?m)^{key}:\s*(\w+)", status)[0], 16)
        return {number for number in _ALL if bits >> (number - 1) & 1}
    return set()


def raise_by_default(number: int) -> None:
    """Take a signal's default action: stop until SIGCONT, or end this process."""
    if number == signal.SIGSTOP:
        os.kill(os.getpid(), number)
        return
    handler = signal.signal(number, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {number})
    os.kill(os.getpid(), number)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    signal.signal(number, handler)


def _pending(numbers: set[int] | set[signal.Signals] = _ALL) -> list[signal.struct_siginfo]:
    """Take the signals that are waiting."""
    return list(iter(lambda: signal.sigtimedwait(numbers, 0), None))


def _from_others(signals: list[signal.struct_siginfo]) -> list[signal.struct_siginfo]:
    """Leave out what `run` has caused itself, such as SIGPIPE from a closed stderr."""
    return [s for s in signals if s.si_signo != signal.SIGCHLD and s.si_pid != os.getpid()]


def _dismiss(witness: "subprocess.Popen[bytes] | None") -> None:
    if witness:
        witness.kill()
        witness.communicate()
