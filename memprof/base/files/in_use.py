"""The files that the running command has mapped or is going to replace.

Files are opened deep inside the readers, far from the code that knows the outputs, so this one
piece of state is kept per thread instead of being passed through every call.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple, Protocol

FileState = tuple[int, ...]


class MappedInput(Protocol):
    path: str

    def has_changed(self) -> bool: ...

    def blank_if_cut(self) -> bool: ...


@dataclass
class Output:
    """A file that is going to be replaced."""

    path: str
    may_be_read: bool = False  # the new content includes the old, as in a merge
    expected_state: FileState | None = None  # if set, any other state stops the write
    was_read: bool = False

    def is_same_file(self, status: os.stat_result) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.stat(self.path), status)
        return False


class FilesInUse(NamedTuple):
    mapped: list[MappedInput] | None = None  # None while inputs are not watched
    outputs: tuple[Output, ...] = ()


_NO_FILES = FilesInUse()
_in_use: ContextVar[FilesInUse] = ContextVar("files_in_use", default=_NO_FILES)


def files_in_use() -> FilesInUse:
    return _in_use.get()


@contextmanager
def using(files: FilesInUse) -> Iterator[None]:
    """Make `files` what `files_in_use` returns inside the block."""
    token = _in_use.set(files)
    try:
        yield
    finally:
        _in_use.reset(token)


def file_state(path: str | os.PathLike[str]) -> FileState:
    """Return a value that changes when the file is written or replaced. Empty if it is missing."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
    return ()
