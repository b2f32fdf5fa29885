"""Add up access histograms, with few copies, because one can have millions of cells."""

from collections.abc import Sequence

import numpy as np

from memprof.base.arrays import U64_MAX, Index, exact_sum
from memprof.base.arrays.ragged import Ragged
from memprof.model.measures import overflow

_LONG_ROW = 1 << 12  # cells; such a row is added as one slice

Part = tuple[Index, Ragged]  # rows, and a histogram to add to each


def count_type(largest: int) -> type[np.unsignedinteger]:
    """Return the counts as uint32 if a sum of two of them fits that, and else as uint64."""
    return np.uint32 if largest < 2**31 else np.uint64


def weighted(histograms: Ragged, weight: int) -> Ragged:
    if weight == 1:
        return histograms
    if int(histograms.values.max()) * weight > U64_MAX:
        raise overflow("a histogram count")
    return Ragged(histograms.values.astype(np.uint64) * np.uint64(weight), histograms.offsets)


def summed(parts: Sequence[Part], rows: int) -> Ragged:
    """Add histograms cell by cell from offset 0. A sum is as long as its longest part."""
    lengths = np.zeros(rows, np.int64)
    for targets, part in parts:
        np.maximum.at(lengths, targets, part.lengths)
    bound = sum(exact_sum(part.reduce(np.maximum, 0)) for _, part in parts)
    dtype = count_type(bound) if bound <= U64_MAX else object
    sums = Ragged.from_lengths(np.zeros(lengths.sum(), dtype), lengths)
    for targets, part in parts:
        is_long = part.lengths >= _LONG_ROW
        for row in np.flatnonzero(is_long).tolist():
            cells = sums[targets[row]][: part.lengths[row]]
            np.add(cells, part[row], out=cells, dtype=dtype, casting="unsafe")
        short = part.take(~is_long) if is_long.any() else part
        places = np.repeat(sums.starts[targets[~is_long]], short.lengths)
        np.add.at(sums.values, places + short.position_of_values(), short.values.astype(dtype))
    if dtype is not object:
        return sums
    if sums.values.max() > U64_MAX:
        raise overflow("a histogram count")
    return Ragged(sums.values.astype(np.uint64), sums.offsets)
