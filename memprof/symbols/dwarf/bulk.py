"""DWARF's primitive encodings, read at many offsets at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays import U64, Index
from memprof.symbols.dwarf.encoding import MAX_LEB_BYTES

Bytes = NDArray[np.uint8]

# What a byte adds to a LEB128 number. The last byte of a signed one also carries the sign.
_DIGITS = np.arange(256, dtype=np.uint64) & np.uint64(0x7F)
_SIGNED_DIGITS = np.concatenate((np.arange(64), np.arange(-64, 0), np.arange(128))).astype(
    np.uint64
)


def read_lebs(data: Bytes, starts: Index, signed: bool = False) -> tuple[U64, Index]:
    """The numbers at these offsets, modulo 2**64, and the offsets after them.

    Past the end of the data, its last byte repeats.
    """
    table = _SIGNED_DIGITS if signed else _DIGITS
    digits = data.take(starts, mode="clip")
    values = table.take(digits)
    ends, going = starts + 1, (digits >= 0x80).nonzero()[0]
    for place in range(1, MAX_LEB_BYTES):
        if not len(going):
            break
        digits = data.take(ends[going], mode="clip")
        values[going] |= table.take(digits) << 7 * place
        ends[going] += 1
        going = going[digits >= 0x80]
    return values, ends


def read_integers(data: Bytes, starts: Index, width: int) -> U64:
    """The unsigned integers of 1, 2, 4 or 8 bytes at these offsets, which must lie inside."""
    count = max(len(data) - width + 1, 0)
    overlapping: NDArray[Any] = np.ndarray((count,), f"<u{width}", data, strides=(1,))
    return overlapping[starts].astype(np.uint64)
