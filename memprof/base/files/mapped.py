"""Files that are mapped into memory, which other programs may truncate or rewrite.

Reading a file instead would be safe, but slower and needs memory for all of it, and locks do not
stop other programs. Touching a mapped page past the new end of a file raises SIGBUS. So a handler
maps zeros over such a file, the work goes on to its next check, and that raises `MemprofError`.
"""

import ctypes
import mmap
import os
import signal
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from memprof.base.files.in_use import MappedInput, files_in_use, using
from memprof.errors import MemprofError

_MAP_FIXED = 0x10  # on Linux, macOS and the BSDs
_SIGACTION_BYTES = 256  # more than any system's `struct sigaction`, which is only saved here


class _MappedFile:
    def __init__(self, path: str, status: os.stat_result, mapping: mmap.mmap) -> None:
        import numpy as np

        self.path, self._status = path, status
        self._address = np.frombuffer(mapping, np.uint8).ctypes.data
        self._mapping = weakref.ref(mapping, self._released)
        self._is_in_use = True
        self._has_changed = False
        self._blanked_by: set[int] = set()  # threads; several may fault on it at once

    def has_changed(self) -> bool:
        """Whether the file was modified while mapped. Renaming another over it is harmless."""
        if self._is_in_use and not self._has_changed:
            with suppress(OSError):
                then, now = self._status, os.stat(self.path)
                self._has_changed = os.path.samestat(then, now) and (
                    (then.st_size, then.st_mtime_ns) != (now.st_size, now.st_mtime_ns)
                )
        return self._has_changed

    def blank_if_cut(self) -> bool:
        """Map zeros over the file if it was truncated. Return whether that may end the fault."""
        mapping = self._mapping()
        if mapping is None or mapping.closed or threading.get_ident() in self._blanked_by:
            return False
        if mapping.size() >= len(mapping) and not self.has_changed():
            return False
        self._has_changed = True
        self._blanked_by.add(threading.get_ident())
        libc = ctypes.CDLL(None)
        libc.mmap.restype = ctypes.c_void_p
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED
        place = ctypes.c_void_p(self._address), ctypes.c_size_t(len(mapping))
        return bool(libc.mmap(*place, mmap.PROT_READ, flags, -1, ctypes.c_long(0)) == self._address)

    def _released(self, _: object) -> None:
        self.has_changed()
        self._is_in_use = False


class _BusErrorHandler:
    """A C-level SIGBUS handler. Those of Python's `signal` module run too late for a fault."""

    def __init__(self) -> None:
        self._watches: dict[int, list[MappedInput]] = {}
        self._lock = threading.Lock()
        self._libc = ctypes.CDLL(None)
        self._previous = ctypes.create_string_buffer(_SIGACTION_BYTES)
        self._callback = ctypes.CFUNCTYPE(None, ctypes.c_int)(self._handle)

    @contextmanager
    def covering(self, files: list[MappedInput]) -> Iterator[None]:
        """Handle SIGBUS for these files inside the block."""
        with self._lock:
            if not self._watches:
                self._libc.sigaction(signal.SIGBUS, None, self._previous)
                self._libc.signal(signal.SIGBUS, self._callback)
            self._watches[id(files)] = files
        try:
            yield
        finally:
            with self._lock:
                del self._watches[id(files)]
                if not self._watches:
                    self._libc.sigaction(signal.SIGBUS, self._previous, None)

    def _handle(self, number: int) -> None:
        files = [file for watch in list(self._watches.values()) for file in watch]
        if [file for file in files if file.blank_if_cut()]:
            return
        # The mapping is not ours. It may be of the same file, as libipt maps binaries itself.
        for path in {file.path for file in files if file.has_changed()}:
            with suppress(OSError):
                os.write(2, os.fsencode(f"memprof: error: {_changed(path)}\n"))
        self._libc.sigaction(number, self._previous, None)
        signal.raise_signal(number)


# Windows has no SIGBUS, and does not let a mapped file be truncated.
_HANDLER = _BusErrorHandler() if hasattr(signal, "SIGBUS") else None


def map_file(stream: IO[bytes], path: str) -> mmap.mmap:
    """Map the whole of an open, non-empty file, and watch it for changes."""
    status = os.fstat(stream.fileno())
    try:
        mapping = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    except ValueError as error:  # it is empty by now
        raise _changed(path) from error
    if (files := files_in_use().mapped) is not None:
        files.append(_MappedFile(path, status, mapping))
    return mapping


def require_unchanged_inputs() -> None:
    """Raise if a mapped file has changed. Call it before a result is saved or shown."""
    for file in files_in_use().mapped or ():
        if file.has_changed():
            raise _changed(file.path)


@contextmanager
def watching_inputs() -> Iterator[None]:
    """Raise if a file that is mapped inside the block changes while it is in use.

    That error replaces any other, because the change may have caused it.
    """
    with ExitStack() as cleanup:
        if files_in_use().mapped is None:
            files: list[MappedInput] = []
            cleanup.enter_context(using(files_in_use()._replace(mapped=files)))
            if _HANDLER:
                cleanup.enter_context(_HANDLER.covering(files))
        try:
            yield
        except Exception:
            require_unchanged_inputs()
            raise
        require_unchanged_inputs()


def _changed(path: str) -> MemprofError:
    return MemprofError(
        "was cut short or rewritten while it was read",
        path=path,
        remedy="try again when no program is writing to it",
    )
