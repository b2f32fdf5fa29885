"""Output that is either written whole or not at all."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from memprof.errors import MemprofError, file_error


def output_name(path: str | os.PathLike[str] | None) -> str:
    """What messages call an output."""
    return "standard output" if path is None or path == "-" else os.fspath(path)


@contextmanager
def open_output(path: str | os.PathLike[str] | None) -> Iterator[BinaryIO]:
    """Open `path` for writing; None and "-" are standard output.

    A regular file is written under a temporary name and renamed at the end, so a full disk or
    Ctrl-C leaves the old file whole, and the path may also be an input.
    """
    try:
        if path is None or path == "-":
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
            with open(path, "wb") as stream:
                yield stream
        else:
            with _replacing(os.path.realpath(path)) as replacement:
                yield replacement
    except BrokenPipeError:
        raise
    except OSError as error:
        raise file_error(output_name(path), error, "write") from error


def require_writable(path: str) -> None:
    """Fail now, before work that could not be done again."""
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise MemprofError(
            "cannot write it", path=path, remedy="name a file in a folder that you may write to"
        )


@contextmanager
def _replacing(target: str) -> Iterator[BinaryIO]:
    temporary = os.path.join(os.path.dirname(target), f".memprof-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
