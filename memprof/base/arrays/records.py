"""Fixed records and C strings, read in place. Data that is not there raises `DamageError`."""

import re
import struct
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from construct import Struct
from numpy.typing import ArrayLike, NDArray

from memprof.base.arrays.ragged import read_spans
from memprof.schemas.dtypes import dtype_of

Data = bytes | memoryview

_C_STRING = re.compile(rb"[^\0]*\0")
_dtype_of = cache(dtype_of)


class DamageError(Exception):
    """Invalid bytes. The caller, which knows the file, turns it into a `MemprofError`."""


def size_of(layout: Struct) -> int:
    return _dtype_of(layout).itemsize


def read_table(layout: Struct, data: Data, offset: int = 0, count: int = -1) -> NDArray[np.void]:
    """A view of `count` records, or of as many as there are."""
    dtype = _dtype_of(layout)
    if count < 0:
        count = max(len(data) - offset, 0) // dtype.itemsize
    if offset + count * dtype.itemsize > len(data):
        raise DamageError(f"the records at offset {offset:#x} run past the end")
    return np.frombuffer(data, dtype, count, offset)


def read_record(layout: Struct, data: Data, offset: int = 0) -> dict[str, Any]:
    """Return one record as a dict. This is much faster than construct's `layout.parse`."""
    table = read_table(layout, data, offset, 1)
    return dict(zip(table.dtype.names or (), table.item(), strict=True))


def read_c_string(data: Data, offset: int) -> tuple[bytes, int]:
    """The bytes up to the next NUL, and the offset after it."""
    match = _C_STRING.match(data, offset) if 0 <= offset < len(data) else None
    if match is None:
        raise DamageError(f"the string at offset {offset:#x} runs past the end")
    return match.group()[:-1], match.end()


def text_at(data: Data, offset: int) -> str:
    """Return the NUL-terminated string at an offset."""
    return decode(read_c_string(data, offset)[0])


def decode(text: bytes) -> str:
    """Decode UTF-8. Invalid bytes become surrogate escapes, as in Python's paths."""
    return text.decode("utf-8", "surrogateescape")


def records_at(dtype: np.dtype[np.void], data: Data, offsets: ArrayLike) -> NDArray[np.void]:
    """A copy of the record at each byte offset. All must lie inside the data."""
    starts = np.asarray(offsets, np.intp)
    if not len(starts):
        return np.zeros(0, dtype)
    return read_spans(np.frombuffer(data, np.uint8), starts, dtype.itemsize).view(dtype)[:, 0]


def unpacker(layout: Struct, *names: str) -> Callable[[Data, int], tuple[Any, ...]]:
    """Return a fast function that reads some integer fields of one record."""
    codes = (
        member.subcon.fmtstr[1:] if member.name in names else f"{member.sizeof()}x"
        for member in layout.subcons
    )
    return struct.Struct("<" + "".join(codes)).unpack_from
