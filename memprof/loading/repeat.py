"""Inputs that can be read a second time, for work that needs each run and not their sum."""

import os
from contextlib import suppress

from memprof.base.files.source import Source
from memprof.loading.inputs import Input
from memprof.loading.reading import Reading, open_local


class Repeatable:
    """Keeps what came through a stream, and of a file only where it was and how it looked."""

    def __init__(self, inputs: list[Input], keep_going: bool, binaries: list[str]) -> None:
        self._inputs, self._keep_going = inputs, keep_going
        self._stamps = {item: _stamp(item) for item in (*inputs, *map(Input, binaries))}
        self._streams: dict[Input, Source] = {}

    def reading(self) -> Reading:
        return Reading(self._inputs, self._keep_going, self._open)

    @property
    def is_unchanged(self) -> bool:
        return all(stamp == _stamp(item) for item, stamp in self._stamps.items())

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """Open files do not travel with a pickled profile."""
        return type(None), ()

    def _open(self, item: Input) -> Source:
        if self._stamps.get(item, True):  # one that is not known is a side file
            return open_local(item)
        if item not in self._streams:
            self._streams[item] = open_local(item)
        return self._streams[item]


def _stamp(item: Input) -> tuple[int, ...]:
    """Empty for what is no regular file."""
    with suppress(OSError, ValueError):
        if isinstance(item.origin, str | os.PathLike) and os.path.isfile(item.origin):
            status = os.stat(item.origin)
            return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
    return ()
