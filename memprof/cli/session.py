"""What every command shares: messages on stderr, exit codes, signals and text output."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memprof.base.files.atomic import open_output
from memprof.base.notices import Notice, listening
from memprof.base.units import printable
from memprof.errors import MemprofError

OUT_OF_MEMORY = "out of memory; give it fewer or smaller inputs, or raise the memory limit"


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


class NoticePrinter:
    """Prints each notice once, and the minor ones only if it is verbose."""

    def __init__(self) -> None:
        self.is_verbose = False
        self._said: set[str] = set()

    def __call__(self, notice: Notice) -> None:
        if notice.message not in self._said and (self.is_verbose or not notice.is_minor):
            self._said.add(notice.message)
            say(f"warning: {notice.message}")


def run_guarded(command: Callable[[], int], printer: NoticePrinter) -> int:
    """Call `command`, printing its warnings and turning what input can cause into a status."""
    try:
        with listening(printer), _terminate_by_unwinding():
            return command()
    except MemprofError as error:
        say(f"error: {error}")
        return 2
    except MemoryError:
        say(f"error: {OUT_OF_MEMORY}")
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
