"""A command never replaces a file that it reads, however it came to that file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from memprof.errors import MemprofError


class _Output:
    def __init__(self, path: str) -> None:
        self.path, self.status, self.was_read = path, os.stat(path), False


_outputs: ContextVar[tuple[_Output, ...]] = ContextVar("outputs", default=())


@contextmanager
def about_to_replace(paths: Iterable[str]) -> Iterator[None]:
    """Meanwhile, it is an error to read one of these files, by whatever name."""
    token = _outputs.set(tuple(map(_Output, filter(os.path.isfile, paths))))
    try:
        yield
    finally:
        _outputs.reset(token)


def is_an_output(path: str) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(each.status, os.stat(path)) for each in _outputs.get())
    return False


def require_not_an_output(status: os.stat_result) -> None:
    """Call this with each file that is opened for reading."""
    for output in _outputs.get():
        if os.path.samestat(output.status, status):
            output.was_read = True
            raise would_be_lost(output.path)


def require_no_output_was_read() -> None:
    """For the writer, as a reader may have passed over the error."""
    for output in _outputs.get():
        if output.was_read:
            raise would_be_lost(output.path)


def would_be_lost(path: str) -> MemprofError:
    return MemprofError(
        "is an input too, and would be lost", path=path, remedy="name another output"
    )
