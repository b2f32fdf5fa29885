"""Fixed-size records at arbitrary offsets of a buffer, through the layouts in the schemas."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from construct import Struct
from numpy.typing import ArrayLike, NDArray

from memprof.schemas.dtypes import dtype_of

Bytes = bytes | memoryview


def gatherer(layout: Struct) -> Callable[[Bytes, ArrayLike], NDArray[np.void]]:
    """A function that copies the records at some offsets, which must all lie inside the data."""
    dtype = dtype_of(layout)

    def gather(data: Bytes, offsets: ArrayLike) -> NDArray[np.void]:
        places = max(len(data) - dtype.itemsize + 1, 0)
        everywhere = np.ndarray(places, f"V{dtype.itemsize}", data, strides=(1,))
        return everywhere[np.asarray(offsets, np.intp)].view(dtype)

    return gather


def unpacker(layout: Struct, *names: str) -> Callable[[Bytes, int], tuple[Any, ...]]:
    """A quick reader of some integer fields of one record, for following a chain of sizes."""
    codes = (
        member.subcon.fmtstr[1:] if member.name in names else f"{member.sizeof()}x"
        for member in layout.subcons
    )
    return struct.Struct("<" + "".join(codes)).unpack_from
