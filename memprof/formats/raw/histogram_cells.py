"""The encodings of a histogram count."""

import numpy as np

from memprof.base.arrays import U64, Array
from memprof.schemas.raw import HistogramCell


def cell_dtype(cell: HistogramCell) -> np.dtype[np.unsignedinteger]:
    return np.dtype(f"<u{cell.type.sizeof()}")


def decode_cells(cells: Array, cell: HistogramCell) -> U64:
    counts = cells.astype(np.uint64)
    if cell.mantissa_bits is None:
        return counts
    bits = np.uint64(cell.mantissa_bits)
    decoded: U64 = (counts & np.uint64((1 << cell.mantissa_bits) - 1)) << (counts >> bits)
    return decoded


def largest_count(cell: HistogramCell) -> int:
    widest = np.array([np.iinfo(cell_dtype(cell)).max], cell_dtype(cell))
    return int(decode_cells(widest, cell)[0])


def encode_cells(counts: U64, cell: HistogramCell) -> Array:
    """The nearest cells. No count may pass `largest_count`."""
    if cell.mantissa_bits is None:
        return counts.astype(cell_dtype(cell))
    _, bit_lengths = np.frexp(counts)
    exponents = np.maximum(bit_lengths - cell.mantissa_bits, 0).astype(np.uint64)
    one, bits = np.uint64(1), np.uint64(cell.mantissa_bits)
    mantissas = (counts + (one << exponents >> one)) >> exponents
    carries = mantissas >> bits  # rounding up may need one more bit
    cells: Array = ((exponents + carries) << bits | mantissas >> carries).astype(cell_dtype(cell))
    return cells
