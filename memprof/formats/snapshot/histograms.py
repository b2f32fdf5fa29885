"""A snapshot's columns of histogram counts.

Parquet decodes a list with two levels for each value, which for the histogram of a huge block
triples the memory. So such a one is stored as bytes, in a column that is there only then.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from memprof.base.arrays import Array
from memprof.base.arrays.arrow import from_lists, to_lists, whole
from memprof.base.arrays.ragged import Ragged, copy_spans
from memprof.model.histograms import count_type
from memprof.schemas.snapshot import HISTOGRAM_COLUMN, LONG_HISTOGRAM_COLUMN

LONG_HISTOGRAM = 1 << 20  # cells
_MOST_BYTES = 1 << 30  # well within what one Parquet page holds


def histogram_arrays(histograms: Ragged) -> dict[str, Any]:
    """Return the Arrow columns that hold the histograms, by name."""
    counts = histograms.values
    counts = counts.astype(count_type(int(counts.max(initial=0))), copy=False)
    is_long = histograms.lengths >= LONG_HISTOGRAM
    if not is_long.any() or counts.nbytes > _MOST_BYTES:
        return {HISTOGRAM_COLUMN: to_lists(Ragged(counts, histograms.offsets))}
    short = Ragged.gather(counts, histograms.starts, histograms.lengths * ~is_long)
    rows = [_as_bytes(histograms[row]) for row in np.flatnonzero(is_long).tolist()]
    sizes = np.zeros(len(histograms) + 1, np.int32)
    sizes[1:][is_long] = list(map(len, rows))
    buffers = [None, pa.py_buffer(np.cumsum(sizes, dtype=np.int32)), pa.py_buffer(b"".join(rows))]
    long = pa.Array.from_buffers(pa.binary(), len(histograms), buffers)
    return {HISTOGRAM_COLUMN: to_lists(short), LONG_HISTOGRAM_COLUMN: long}


def histograms_of(table: Any) -> Ragged:
    """Return the histograms in a snapshot's table. Raises ValueError if they are damaged."""
    lists = table[HISTOGRAM_COLUMN]
    if lists.type not in (pa.list_(pa.uint32()), pa.list_(pa.uint64())):
        raise ValueError("its histograms are not a snapshot's")
    dtype: type[np.generic] = np.uint32 if lists.type.value_type == pa.uint32() else np.uint64
    short = from_lists(whole(lists), dtype)
    if LONG_HISTOGRAM_COLUMN not in table.column_names or not len(table):
        return short
    as_bytes = whole(table[LONG_HISTOGRAM_COLUMN])
    if as_bytes.type != pa.binary():
        raise ValueError("its histograms are not a snapshot's")
    _, edges, data = as_bytes.buffers()
    offsets = np.frombuffer(edges, np.int32, len(table) + 1, 4 * as_bytes.offset)
    long = {
        row: _from_bytes(memoryview(data)[offsets[row] : offsets[row + 1]])
        for row in np.flatnonzero(np.diff(offsets)).tolist()
    }
    if short.lengths[list(long)].any() or any(
        c.itemsize > short.values.itemsize for c in long.values()
    ):
        raise ValueError("a long histogram does not fit its row")
    lengths = short.lengths.copy()
    lengths[list(long)] = list(map(len, long.values()))
    joined = Ragged.from_lengths(np.empty(lengths.sum(), dtype), lengths)
    copy_spans(short.values, short.starts, joined.values, joined.starts, short.lengths)
    for row, counts in long.items():
        joined[row][:] = counts
    return joined


def _as_bytes(counts: Array) -> bytes:
    """The width of a count, and the counts."""
    narrow = counts.astype(np.min_scalar_type(counts.max()).newbyteorder("<"))
    return b"".join([bytes([narrow.itemsize]), narrow.data])


def _from_bytes(data: memoryview) -> Array:
    if data[0] not in (1, 2, 4, 8):
        raise ValueError(f"a long histogram has counts of {data[0]} bytes")
    return np.frombuffer(data[1:], f"<u{data[0]}")
