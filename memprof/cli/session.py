"""What every command shares: messages on stderr, exit codes, signals and text output."""

import json
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memprof.errors import MemprofError, MemprofWarning
from memprof.formats.atomic import open_output
from memprof.units import printable


def say(message: str) -> None:
    """One line on stderr."""
    print(f"memprof: {printable(message)}", file=sys.stderr)


def write_text(text: str, path: str | None = None) -> None:
    """Write a result to `path`, or to standard output. If the reader leaves early, the command
    goes on, so that a failed check still exits with 1."""
    try:
        with open_output(path) as out:
            out.write(text.encode("utf-8", "backslashreplace"))
    except BrokenPipeError:
        _forget_stdout()


def write_json(document: object, path: str | None = None) -> None:
    write_text(json.dumps(document, indent=2, allow_nan=False) + "\n", path)


def run_guarded(command: Callable[[], int]) -> int:
    """Call `command`, printing its warnings and turning what input can cause into a status."""
    try:
        with _warnings_on_stderr(), _terminate_by_unwinding():
            return command()
    except MemprofError as error:
        say(f"error: {error}")
        return 2
    except MemoryError:
        say("error: out of memory; give it fewer or smaller inputs, or raise the memory limit")
        return 2
    except BrokenPipeError:
        _forget_stdout()
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except SystemExit as stop:
        return int(stop.code or 0)


def _forget_stdout() -> None:
    """The reader has all it wants (`| head`). Give the flush at exit somewhere to go."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _warnings_on_stderr() -> Iterator[None]:
    said: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            say(f"warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", MemprofWarning)
        warnings.showwarning = show
        yield


@contextmanager
def _terminate_by_unwinding() -> Iterator[None]:
    """Let SIGTERM remove temporary files, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
