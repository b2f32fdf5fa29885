"""A lock for commands that read a file and then replace it, so that none loses another's work."""

import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from memprof.base.files.in_use import file_state
from memprof.base.notices import warn

WORK_FILE_PREFIX = ".memprof-"  # names of locks and temporary files, which are never inputs


@contextmanager
def locked_for_update(path: str) -> Iterator[None]:
    """Wait until no other command holds the lock on `path`, and hold it inside the block.

    Where the system has no locks, nobody waits, and `Output.expected_state` makes the second writer
    fail.
    """
    with ExitStack() as cleanup:
        with suppress(ImportError, OSError):
            cleanup.enter_context(_locked(os.path.realpath(path), path))
        yield


@contextmanager
def _locked(target: str, shown: str) -> Iterator[None]:
    """Lock a separate file, because the target may not exist yet, or be under `flock(1)`."""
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
            if file_state(path)[1:2] != (os.fstat(lock.fileno()).st_ino,):
                continue  # the previous holder has removed this lock file
            try:
                yield
            finally:
                with suppress(OSError):
                    os.unlink(path)
            return
