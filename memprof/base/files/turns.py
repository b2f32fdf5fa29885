"""Commands that read a file and then replace it take turns, so that none undoes another's work."""

import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from memprof.base.notices import warn
from memprof.errors import MemprofError

WORK_FILE_PREFIX = ".memprof-"  # of locks and unfinished outputs, which are never inputs


class _Turn(NamedTuple):
    target: str
    state: tuple[int, ...]


_turn: ContextVar[_Turn | None] = ContextVar("turn", default=None)


@contextmanager
def turn_to_replace(path: str) -> Iterator[None]:
    """Wait until no other command has its turn at `path`. Where the system has no locks, nobody
    waits, and `require_same_as_at_turn` fails those who come second."""
    target = os.path.realpath(path)
    with ExitStack() as cleanup:
        with suppress(ImportError, OSError):
            cleanup.enter_context(_locked(target, path))
        cleanup.callback(_turn.reset, _turn.set(_Turn(target, _state(target))))
        yield


def require_same_as_at_turn(path: str) -> None:
    turn = _turn.get()
    if turn and turn.target == os.path.realpath(path) and turn.state != _state(turn.target):
        raise MemprofError(
            "not written, as another program changed it meanwhile, and that would be lost",
            path=path,
            remedy="run the command again",
        )


def _state(path: str) -> tuple[int, ...]:
    with suppress(FileNotFoundError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


@contextmanager
def _locked(target: str, shown: str) -> Iterator[None]:
    """The lock is a file of its own: the target may not exist yet, or be under `flock(1)`."""
    import fcntl

    folder, name = os.path.split(target)
    path = os.path.join(folder, f"{WORK_FILE_PREFIX}{zlib.crc32(os.fsencode(name)):08x}.lock")
    while True:
        with open(path, "ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                warn(f"{shown}: waiting for another command that writes it")
                fcntl.flock(lock, fcntl.LOCK_EX)
            except OSError:  # this file system has no locks
                os.unlink(path)
                raise
            if _state(path)[:1] != (os.fstat(lock.fileno()).st_ino,):
                continue  # its last holder has removed it
            try:
                yield
            finally:
                with suppress(OSError):
                    os.unlink(path)
            return
