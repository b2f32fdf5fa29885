"""Unaligned reads in bulk, each checked against the file's length."""

import io
from typing import Any

import numpy as np
from construct import Construct, ConstructError, Struct

from memprof.base.arrays import Array, Index
from memprof.base.arrays.ragged import Ragged
from memprof.base.arrays.records import records_at
from memprof.base.files.source import Buffer
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.indexed import WORD

WORD_BYTES: int = WORD.sizeof()


class DamagedIndexError(Exception):
    """Invalid bytes in an index. The reader adds the file's name and the remedy."""


def require(sound: object, fault: str) -> None:
    if not np.all(sound):  # type: ignore[call-overload]
        raise DamagedIndexError(fault)


class FileBytes:
    """The bytes of a file. `what` names the part that is read, for the message."""

    def __init__(self, data: Buffer) -> None:
        self.size = len(data)
        self.bytes = np.frombuffer(data, np.uint8)
        self._stream = io.BytesIO(data) if isinstance(data, bytes) else data

    def parse(self, layout: Construct, offset: int, what: str) -> tuple[Any, int]:
        """One value, and the offset after it."""
        self.require_inside(offset, what)
        self._stream.seek(offset)
        try:
            return layout.parse_stream(self._stream), self._stream.tell()
        except (ConstructError, OverflowError) as error:
            raise self._past_the_end(what) from error

    def table(self, layout: Struct, start: int, count: int, what: str) -> Array:
        """`count` records, back to back."""
        self.require_inside(start + count * layout.sizeof(), what)
        return np.frombuffer(self.bytes, dtype_of(layout), count, start)

    def region(self, layout: Struct, start: int, end: int, what: str) -> Array:
        """The records that fill the bytes between two offsets."""
        count, rest = divmod(end - start, layout.sizeof())
        require(count >= 0 and not rest, f"its {what} does not hold a whole number of entries")
        return self.table(layout, start, count, what)

    def at(self, dtype: np.dtype[np.void], offsets: Index, what: str) -> Array:
        """The record at each offset."""
        if len(offsets):
            self.require_inside(int(offsets.max()) + dtype.itemsize, what)
        return records_at(dtype, self.bytes.data, offsets)

    def words(self, starts: Index, counts: Index) -> Ragged:
        """A row of words at each start. The caller has checked that they lie inside."""
        gathered = Ragged.gather(self.bytes, starts, counts * WORD_BYTES)
        return Ragged.from_lengths(gathered.values.view("<u8"), counts)

    def bounded(self, numbers: Array, what: str) -> Index:
        """Check that offsets, sizes or counts are too small to overflow, and return them."""
        self.require_inside(int(numbers.max(initial=0)), what)
        return numbers.astype(np.int64)

    def require_inside(self, end: int, what: str) -> None:
        if end > self.size:
            raise self._past_the_end(what)

    def _past_the_end(self, what: str) -> DamagedIndexError:
        return DamagedIndexError(f"its {what} runs past the end, at byte {self.size}")


def byte_rows(records: Array) -> Ragged:
    """The bytes of each item of an array, as a row."""
    flat = np.ascontiguousarray(records).view(np.uint8)
    return Ragged(flat, np.arange(len(records) + 1) * records.itemsize)


def counted(counts: Index) -> Ragged:
    """Return each count as a row of eight little-endian bytes."""
    return byte_rows(counts.astype("<u8"))
