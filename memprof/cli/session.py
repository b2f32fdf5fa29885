"""What every command shares: messages on stderr, exit codes, signals and text output."""

import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from memprof.base.files.atomic import ReaderLeftError, open_output
from memprof.base.files.mapped import require_unchanged_inputs, watching_inputs
from memprof.base.notices import Notice, listening
from memprof.base.units import printable
from memprof.errors import MemprofError, without_secrets

OUT_OF_MEMORY = "out of memory; give it fewer or smaller inputs, or raise the memory limit"

# What terminals, batch systems and resource limits end a job with.
_ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU", "SIGALRM", "SIGUSR1", "SIGUSR2")
_UNWINDING_SECONDS = 2


def say(message: str) -> None:
    """Print one line on stderr, without control characters or the secrets of URLs."""
    print(f"memprof: {printable(without_secrets(message))}", file=sys.stderr)


def write_text(text: str, path: str | None = None) -> None:
    """Write a result to `path`, or to standard output, whose reader may stop early."""
    with suppress(ReaderLeftError), open_output(path) as out:
        out.write(text.encode("utf-8", "backslashreplace"))


def write_json(document: object, path: str | None = None) -> None:
    write_text(json.dumps(document, indent=2, allow_nan=False) + "\n", path)


def write_all(writes: Iterable[Callable[[], None]]) -> bool:
    """Try every write, even after one has failed. Print the errors, and return whether none did."""
    are_written = True
    for write in writes:
        try:
            write()
        except MemprofError as error:
            require_unchanged_inputs()  # or the result itself is in doubt
            say(f"error: {error}")
            are_written = False
    return are_written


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
    """Call `command` and return its exit status. Its warnings and errors go to stderr."""
    try:
        with listening(printer), _ending_by_unwinding(), watching_inputs():
            status = command()
            sys.stdout.flush()
            return status
    except (MemprofError, OSError) as error:
        say(f"error: {error}")
        return 2
    except MemoryError:
        say(f"error: {OUT_OF_MEMORY}")
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except SystemExit as stop:
        return int(stop.code or 0)


@contextmanager
def _ending_by_unwinding() -> Iterator[None]:
    """Turn termination signals into SystemExit, so that temporary files are removed.

    A signal that is ignored, as under nohup, stays ignored.
    """
    deaf_until = 0.0

    def unwind(number: int, _: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:  # a closed terminal sends two, one after the other
            deaf_until = time.monotonic() + _UNWINDING_SECONDS
            sys.exit(128 + number)

    with ExitStack() as cleanup:
        if threading.current_thread() is threading.main_thread():
            for name in _ENDING_SIGNALS:
                number = getattr(signal, name, None)
                if number and signal.getsignal(number) == signal.SIG_DFL:
                    cleanup.callback(signal.signal, number, signal.signal(number, unwind))
        yield
