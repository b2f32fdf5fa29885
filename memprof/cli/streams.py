"""Standard streams that may be closed, full, non-blocking or no longer read."""

import io
import os
import sys

TYPE_CHECKING = False  # `--help` imports this
if TYPE_CHECKING:
    from typing import Any, TextIO


class _Stream(io.FileIO):
    """Discards all writes after its first failure, which it raises unless it `is_optional`."""

    is_optional = False
    _has_failed = False

    def write(self, data: "Any") -> int:
        try:
            while not self._has_failed:
                if (written := super().write(data)) is not None:
                    return written
                import select

                select.select([], [self], [])  # whoever shares the pipe has made it non-blocking
        except OSError:
            self._has_failed = True
            if not self.is_optional:
                raise
        return memoryview(data).nbytes


class SafeStreams:
    """In this context, a message that cannot be written is dropped and the command goes on, while
    a result that cannot be written is an OSError. Streams that a caller redirected stay."""

    def __enter__(self) -> None:
        self._before = sys.stdout, sys.stderr
        _occupy_closed_descriptors()
        if sys.stdout is sys.__stdout__:
            sys.stdout = _reopened(1, sys.stdout, is_optional=False)
        if sys.stderr is sys.__stderr__:
            sys.stderr = _reopened(2, sys.stderr, is_optional=True)

    def __exit__(self, *_: object) -> None:
        sys.stderr.flush()
        sys.stdout, sys.stderr = self._before


def _occupy_closed_descriptors() -> None:
    """Open the null device on any closed standard descriptor.

    Otherwise the next file to be opened would get that number, and with it our output. Each is
    opened in the wrong direction, so that using it still fails.
    """
    for number, mode in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(number)
        except OSError:
            os.set_inheritable(os.open(os.devnull, mode), True)


def _reopened(number: int, old: "TextIO | None", is_optional: bool) -> "TextIO":
    if old:
        old.flush()
        if os.name == "nt" and old.isatty():  # a console takes text, not bytes
            return old
    raw = _Stream(number, "wb", closefd=False)
    raw.is_optional = is_optional
    encoding = old.encoding if old else "utf-8"
    return io.TextIOWrapper(
        io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=is_optional
    )
