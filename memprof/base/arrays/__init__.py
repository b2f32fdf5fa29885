"""Array types, and integer arithmetic that never goes through floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
U64 = NDArray[np.uint64]
Index = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

U64_MAX = 2**64 - 1


def exact_sum(values: Array) -> int:
    """The sum of unsigned integers, which may pass 2^64."""
    if upper_bound(values) <= U64_MAX:
        return int(values.sum(dtype=np.uint64))
    return int(values.astype(object).sum())


def upper_bound(values: Array) -> int:
    """Return a quick upper bound on the sum of any subset of the values."""
    return int(values.max(initial=0)) * values.size


def sum_type(values: Array) -> type:
    """Return a dtype in which sums of the values cannot overflow: uint64, or else `object`."""
    return np.uint64 if exact_sum(values) <= U64_MAX else object


def sum_by(groups: Index, values: Array, count: int) -> Array:
    """Return the exact sum of the values in each group."""
    dtype = sum_type(values)
    sums: Array = np.zeros(count, dtype)
    np.add.at(sums, groups, values.astype(dtype, copy=False))
    return sums


def first_positions(codes: Index, count: int) -> Index:
    """Return the first position of each of `count` codes, or `len(codes)` if absent."""
    first = np.full(count, len(codes), np.int64)
    step = 1 << 16
    for start in range(0, len(codes), step):
        part = codes[start : start + step]
        np.minimum.at(first, part, np.arange(start, start + len(part)))
    return first


def grown(array: Array, size: int, fill: int = 0) -> Array:
    """Return `array` with room for at least `size` items. Its capacity doubles as needed."""
    if size <= len(array):
        return array
    larger = np.zeros(max(size, 2 * len(array)), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger
