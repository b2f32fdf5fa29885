"""Write an output completely or not at all. All files that memprof writes go through here."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO

from memprof.base.files.locks import WORK_FILE_PREFIX
from memprof.base.files.mapped import require_unchanged_inputs
from memprof.base.files.overwriting import (
    is_elf_file,
    require_no_binary,
    require_not_read_only,
    require_nothing_lost,
)
from memprof.errors import MemprofError, file_error

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")
_MAX_LINKS = 40


class ReaderLeftError(MemprofError):
    """The reader of standard output has closed the pipe, as `| head` does."""


def output_name(path: str | os.PathLike[str] | None) -> str:
    """Return the name that messages use for an output."""
    return "standard output" if path is None or path == "-" else os.fspath(path)


def is_standard_output(path: str | os.PathLike[str] | None) -> bool:
    return path is None or path == "-" or _own_descriptor(os.fspath(path)) == 1


def is_replaced(path: str) -> bool:
    """Whether writing to `path` replaces a regular file, instead of adding to a stream."""
    if path == "-" or _as_descriptor(path):
        return False
    return os.path.isfile(path) or not os.path.exists(path)


@contextmanager
def open_output(path: str | os.PathLike[str] | None) -> Iterator[BinaryIO]:
    """Open `path` for writing; None and "-" are standard output.

    A regular file is written under a temporary name and renamed at the end, so a full disk or
    Ctrl-C leaves the old file whole. A read-only file, a binary and an input are never replaced.
    """
    name = "-" if path is None else os.fspath(path)
    require_unchanged_inputs()
    try:
        if is_standard_output(name):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif is_replaced(name):
            require_not_read_only(name)
            with replacing(name, partial(_require_replaceable, name)) as replacement:
                yield replacement
        else:
            with _open_stream(name) as stream:
                yield stream
    except BrokenPipeError as error:
        kind = ReaderLeftError if is_standard_output(name) else MemprofError
        raise kind(
            "the reading end of the pipe was closed early",
            path=output_name(name),
            remedy="write to a file",
        ) from error
    except OSError as error:
        raise file_error(output_name(name), error, "write") from error


def require_writable(path: str) -> None:
    """Raise if `path` cannot be written, so that a command fails before it does its work."""
    folder = os.path.dirname(os.path.realpath(path))
    is_folder = os.path.isdir(path) or path.endswith(os.sep)
    if is_folder or (
        is_replaced(path) and not (os.path.isdir(folder) and os.access(folder, os.W_OK))
    ):
        raise MemprofError(
            "cannot write it", path=path, remedy="name a file in a writable directory"
        )
    if is_replaced(path):
        require_not_read_only(path)


def _as_descriptor(path: str) -> re.Match[str] | None:
    """Match a path such as /dev/stdout, which names an open file and must not be replaced."""
    for _ in range(_MAX_LINKS):
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
        if (match := _DESCRIPTOR.fullmatch(path)) or not os.path.islink(path):
            return match
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return None


def _own_descriptor(path: str) -> int | None:
    match = _as_descriptor(path)
    if match and match["process"] in (None, os.path.basename(os.path.realpath("/proc/self"))):
        return int(match["number"])
    return None


def _open_stream(path: str) -> BinaryIO:
    number = _own_descriptor(path)
    return open(path, "ab") if number is None else open(number, "wb", closefd=False)


def _require_replaceable(path: str, replacement: str) -> None:
    require_unchanged_inputs()
    require_nothing_lost(path)
    if not is_elf_file(replacement):  # `memprof probe` may replace its own library
        require_no_binary(path)


@contextmanager
def replacing(
    path: str | os.PathLike[str], check: Callable[[str], object] | None = None, sync: bool = True
) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` once it is complete and on the disk.

    `check` gets the temporary file's path just before the rename, and may raise to prevent it.
    Only caches call this directly, and one with checksums needs no `sync`. A file that the user
    names goes through `open_output`.
    """
    target = os.path.realpath(path)
    name = f"{WORK_FILE_PREFIX}{os.urandom(6).hex()}.tmp"
    temporary = os.path.join(os.path.dirname(target), name)
    try:
        with open(temporary, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        if check:
            check(temporary)
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
