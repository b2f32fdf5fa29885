"""The encodings of a histogram count."""

from functools import cache

import numpy as np

from memprof.base.arrays import Array
from memprof.model.histograms import count_type
from memprof.schemas.raw import HistogramCell


def cell_dtype(cell: HistogramCell) -> np.dtype[np.unsignedinteger]:
    return np.dtype(f"<u{cell.type.sizeof()}")


def decode_cells(cells: Array, cell: HistogramCell) -> Array:
    if cell.mantissa_bits is None:
        return cells.astype(count_type(int(cells.max(initial=0))))
    return _counts_of_all_cells(cell.type.sizeof(), cell.mantissa_bits)[cells]


@cache
def _counts_of_all_cells(size: int, mantissa_bits: int) -> Array:
    cells = np.arange(256**size, dtype=np.uint64)
    counts: Array = (cells & (1 << mantissa_bits) - 1) << (cells >> mantissa_bits)
    return counts.astype(count_type(int(counts.max())))


def largest_count(cell: HistogramCell) -> int:
    widest = np.array([np.iinfo(cell_dtype(cell)).max], cell_dtype(cell))
    return int(decode_cells(widest, cell)[0])


def encode_cells(counts: Array, cell: HistogramCell) -> Array:
    """Encode counts, rounding to the nearest value. None may exceed `largest_count`."""
    if cell.mantissa_bits is None:
        return counts.astype(cell_dtype(cell))
    if counts.max(initial=0) < 1 << cell.mantissa_bits:
        return counts.astype(cell_dtype(cell))
    _, bit_lengths = np.frexp(counts)
    exponents = np.maximum(bit_lengths - cell.mantissa_bits, 0).astype(np.uint64)
    one, bits = np.uint64(1), np.uint64(cell.mantissa_bits)
    mantissas = (counts + (one << exponents >> one)) >> exponents
    carries = mantissas >> bits  # rounding up may need one more bit
    cells: Array = ((exponents + carries) << bits | mantissas >> carries).astype(cell_dtype(cell))
    return cells
