"""Where `run` saves its snapshot."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import BinaryIO

from memprof.base.files.atomic import open_output
from memprof.base.files.locks import WORK_FILE_PREFIX
from memprof.errors import file_error

_SUFFIX = ".parquet"


class Output:
    """The file that `-o` names is replaced. Under the default name, an earlier recording is kept:
    `app.memprof.parquet` becomes `app.memprof.1.parquet`, the next one 2, and so on."""

    def __init__(self, named: str | None, program: str) -> None:
        self.path = named or f"{os.path.basename(program)}.memprof{_SUFFIX}"
        self.earlier: str | None = None  # the new name of the recording that was there
        self._keeps_earlier = not named
        self._own: tuple[int, int] | None = None  # identifies the snapshot that this run has saved

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if not self._keeps_earlier or (self._own and self._own == _identity(self.path)):
            with open_output(self.path) as out:
                yield out
            self._own = _identity(self.path)
            return
        draft = f"{WORK_FILE_PREFIX}{os.urandom(6).hex()}{_SUFFIX}"
        try:
            with open_output(draft) as out:
                yield out
            self._own = _identity(draft)
            self._publish(draft)
        except OSError as error:
            raise file_error(self.path, error, "write") from error
        finally:
            with suppress(OSError):
                os.unlink(draft)

    def _publish(self, draft: str) -> None:
        """Other runs may be saving under this name. Unlike a rename, a link replaces nothing."""
        while True:
            self._set_earlier_aside()
            try:
                return os.link(draft, self.path)
            except FileExistsError:
                continue
            except OSError:  # this file system has no links
                return os.replace(draft, self.path)

    def _set_earlier_aside(self) -> None:
        if not os.path.lexists(self.path):
            return
        stem = self.path.removesuffix(_SUFFIX)
        earlier = re.compile(rf"{re.escape(stem)}\.([0-9]+){re.escape(_SUFFIX)}")
        last = max((int(m[1]) for m in map(earlier.fullmatch, os.listdir()) if m), default=0)
        for name in (f"{stem}.{number}{_SUFFIX}" for number in count(last + 1)):
            with suppress(FileExistsError), open(name, "xb"):
                break
        try:
            os.replace(self.path, name)
            self.earlier = name
        except OSError as error:
            os.unlink(name)
            if not isinstance(error, FileNotFoundError):  # another run was quicker
                raise


def _identity(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_ino, status.st_mtime_ns
    return None
