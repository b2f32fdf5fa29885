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
    """A cheap bound on any sum of some of the values."""
    return int(values.max(initial=0)) * values.size


def sum_type(values: Array) -> type:
    """What holds any sum of the values: uint64, or in rare cases Python integers."""
    return np.uint64 if exact_sum(values) <= U64_MAX else object


def sum_by(groups: Index, values: Array, count: int) -> Array:
    """Exact sums per group."""
    dtype = sum_type(values)
    sums: Array = np.zeros(count, dtype)
    np.add.at(sums, groups, values.astype(dtype, copy=False))
    return sums


def first_positions(codes: Index, count: int) -> Index:
    """Where each of `count` codes first occurs; `len(codes)` for one that does not."""
    first = np.full(count, len(codes), np.int64)
    step = 1 << 16
    for start in range(0, len(codes), step):
        part = codes[start : start + step]
        np.minimum.at(first, part, np.arange(start, start + len(part)))
    return first


def grown(array: Array, size: int, fill: int = 0) -> Array:
    """`array` with room for at least `size` items. Doubling keeps appends linear in all."""
    if size <= len(array):
        return array
    larger = np.zeros(max(size, 2 * len(array)), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger
