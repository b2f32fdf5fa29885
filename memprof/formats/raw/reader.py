"""Find the dumps in a raw file, among whatever else the program wrote to it."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from memprof.base.files.source import Source
from memprof.errors import MemprofError
from memprof.formats.raw.file_part import FilePart
from memprof.formats.raw.sections import decode_dump
from memprof.model.dump import Dump
from memprof.schemas.raw import COUNT, HEADER, MAGIC_BYTES, RAW_FORMATS

_HEADER_SIZE = HEADER.sizeof()
# What follows the magic in any header: a small version, a size, and the first section's offset.
_HEADER_TAIL = re.compile(rb"(?s)[\x01-\x1f]\0{7}.{5}\0{3}" + COUNT.build(_HEADER_SIZE))


def refuse(error: MemprofError) -> None:
    """The default `on_damage`: stop at the first damaged dump."""
    raise error


class DumpReader:
    """Iterates over the dumps of one file.

    `on_damage` gets the error for each dump that cannot be read. If it returns, reading goes on
    with the next whole dump.
    """

    def __init__(self, source: Source, on_damage: Callable[[MemprofError], None] = refuse) -> None:
        self._data = source.data
        self._file = FilePart(source.name, 0, memoryview(source.data))
        self._on_damage = on_damage
        self.foreign_bytes = 0  # the program's own output, skipped so far

    def __iter__(self) -> Iterator[Dump]:
        at = 0
        while at < len(self._data):
            following = self._next_magic(at)
            try:
                if following > at:
                    self._pass_over(at, following)
                    at = following
                    continue
                dump, at = self._read_dump(at)
            except MemprofError as error:
                self._on_damage(error)
                at = self._next_magic(at + 1)
            else:
                yield dump

    def _next_magic(self, start: int) -> int:
        found = self._data.find(MAGIC_BYTES, start)
        return found if found >= 0 else len(self._data)

    def _pass_over(self, start: int, end: int) -> None:
        """Count bytes as the program's output, unless they are the remains of a dump."""
        if header := _HEADER_TAIL.search(self._data, start, end):
            at = max(start, header.start() - len(MAGIC_BYTES))
            raise self._file.damaged(at, "a dump's header has a wrong magic")
        for size in range(len(MAGIC_BYTES) - 1, 1 if end - start > 1 else 0, -1):
            if end - size >= start and self._data[end - size : end] == MAGIC_BYTES[:size]:
                raise self._cut(end - size, end, _HEADER_SIZE)
        self.foreign_bytes += end - start

    def _read_dump(self, start: int) -> tuple[Dump, int]:
        """The dump whose magic is at `start`, and where it ends."""
        if start + _HEADER_SIZE > len(self._data):
            raise self._cut(start, len(self._data), _HEADER_SIZE)
        header = HEADER.parse(self._data[start : start + _HEADER_SIZE])
        if header.Version not in RAW_FORMATS:
            raise self._unknown_version(start, header.Version)
        end = start + header.TotalSize
        if end != len(self._data) and self._data[end : end + len(MAGIC_BYTES)] != MAGIC_BYTES:
            # Either output follows, or this dump stops short, perhaps where another begins.
            stop = self._next_magic(start + 1)
            if stop < end:
                raise self._cut(start, stop, header.TotalSize)

        dump = self._file.part(start, end)
        edges = (header.SegmentOffset, header.MIBOffset, header.StackOffset, header.TotalSize)
        if edges[0] < _HEADER_SIZE or any(a + COUNT.sizeof() > b for a, b in pairwise(edges)):
            raise dump.damaged(
                0,
                f"the header's section offsets ({edges[0]}, {edges[1]}, {edges[2]}) do not lie "
                f"in order inside its dump of {header.TotalSize} bytes",
            )
        return decode_dump(header.Version, *(dump.part(*edge) for edge in pairwise(edges))), end

    def _cut(self, start: int, stop: int, size: int) -> MemprofError:
        return MemprofError(
            f"cut off at byte {stop}: the dump at byte {start} needs {size} bytes and has "
            f"{stop - start}, as when a process is killed while writing",
            path=self._file.file,
            offset=stop,
            remedy="record it again, or use --keep-going to read only the whole dumps",
        )

    def _unknown_version(self, start: int, version: int) -> MemprofError:
        at = start + len(MAGIC_BYTES)
        known = f"{min(RAW_FORMATS)} to {max(RAW_FORMATS)}"
        if not version:
            return self._file.damaged(at, f"raw version 0 is unknown (memprof reads {known})")
        return MemprofError(
            f"raw version {version} (at byte {at}) is newer than this memprof reads ({known})",
            path=self._file.file,
            offset=at,
            remedy="upgrade memprof, or record with an older clang",
        )
